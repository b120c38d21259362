-- A view takes no parameters, so Python fills in the list of files.
CREATE OR REPLACE TEMP VIEW staged_steps AS
SELECT * REPLACE (nullif(mark, 0) AS mark) FROM (
    FROM held_steps UNION ALL BY NAME FROM read_parquet([{files}], hive_partitioning = false, union_by_name = true)
)
