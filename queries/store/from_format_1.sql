-- Shows the file that is attached as `format_1` in today's format, as the database `file`.
ATTACH ':memory:' AS file;
CREATE VIEW file.settings AS FROM format_1.main.settings;
CREATE VIEW file.episodes AS
SELECT * REPLACE (CASE WHEN abs(score) > 1e100 AND NOT isnan(score) THEN sign(score) * 1e100 ELSE score END AS score),
    'default' AS scope, NULL::VARCHAR AS project, stored_at AS ran_at, MAP {}::MAP(VARCHAR, VARCHAR) AS tags,
    NULL::BIGINT AS input_tokens, NULL::BIGINT AS output_tokens, 0 AS inherited, NULL::UBIGINT AS parent,
    hash(key, stored_at) AS stamp, key AS digest, NULL::UBIGINT AS first_mark, 0 AS redactions,
    -- The store made ids of 16 digits from the content, and the readers of 10. Ten decimal digits are likelier a user's.
    source = 'live' OR NOT regexp_full_match(id, '([0-9a-f]{16}|[0-9a-f]{10})(~[0-9]+)*')
        OR regexp_full_match(id, '[0-9]{10}(~[0-9]+)*') AS named,
    true AS legacy,
    NULL::VARCHAR AS details
FROM format_1.main.episodes;
CREATE VIEW file.steps AS
SELECT * REPLACE (CASE WHEN abs(reward) > 1e100 AND NOT isnan(reward) THEN sign(reward) * 1e100 ELSE reward END AS reward),
    'default' AS scope, NULL::VARCHAR AS id, NULL::UBIGINT AS mark
FROM format_1.main.steps;
CREATE TABLE file.notes (
    scope VARCHAR, id VARCHAR, text VARCHAR, tool VARCHAR, muted BOOLEAN, removed BOOLEAN, written_at TIMESTAMP
);
