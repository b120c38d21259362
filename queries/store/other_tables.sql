-- The names of the tables that a user has added to a file.
SELECT table_name
FROM system.main.duckdb_tables()
WHERE database_name = $database AND NOT list_contains($ours, table_name)
ORDER BY ALL
