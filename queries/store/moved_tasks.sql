-- The tasks of format 1's episodes whose log or id now comes with other tasks only, and those other tasks.
WITH everything AS (
    SELECT true AS is_new, task_key, source, id, legacy FROM staged_episodes SEMI JOIN fresh USING (row)
    UNION ALL
    SELECT false, task_key, source, id, legacy FROM file.episodes ANTI JOIN staged_episodes USING (digest)
), origins AS (
    SELECT 'log' AS kind, parse_filename(source) AS name, * FROM everything WHERE source NOT IN ('<python>', 'stdin', 'live')
    UNION ALL
    SELECT 'id', id, * FROM everything WHERE length(id) >= 12
), tasks AS (
    SELECT kind, name, task_key, bool_or(is_new) AS is_new, bool_and(legacy) AS only_legacy FROM origins GROUP BY ALL
)
SELECT DISTINCT task_key FROM tasks
WINDOW origin AS (PARTITION BY kind, name)
QUALIFY bool_or(is_new) OVER origin AND bool_or(only_legacy) OVER origin AND NOT bool_and(only_legacy) OVER origin
