-- The arrays of `rows.py` as rows of `episodes`. An array of integers has no NULL, so it holds 0 or -1.
SELECT * REPLACE (
        make_timestamp(stored_at) AS stored_at, make_timestamp(ran_at) AS ran_at,
        tags::JSON::MAP(VARCHAR, VARCHAR) AS tags, nullif(parent, 0) AS parent, nullif(first_mark, 0) AS first_mark,
        nullif(input_tokens, -1) AS input_tokens, nullif(output_tokens, -1) AS output_tokens
    ),
    md5_number_lower(task) AS task_key
FROM incoming
