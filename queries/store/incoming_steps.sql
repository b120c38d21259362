SELECT * REPLACE (nullif(mark, 0) AS mark) FROM incoming
