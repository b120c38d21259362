-- How many rows break each rule of the format.
WITH found AS (
    SELECT episode AS key, count(*) AS steps, min(task) AS task, min(task) = max(task) AS one_task,
        min(scope) AS scope, min(scope) = max(scope) AS one_scope,
        min(step) = 1 AND max(step) = count(*) AND sum(step) = count(*) * (count(*) + 1) // 2 AS numbered
    FROM file.steps GROUP BY episode
), checked AS (
    SELECT e.*, f, e.steps <> coalesce(f.steps, 0) OR NOT f.numbered
        OR e.inherited > 0 AND coalesce(e.parent, 0) NOT IN (SELECT key FROM file.episodes) AS is_incomplete
    FROM file.episodes e FULL JOIN found f ON f.key = e.key
)
SELECT count(key) - count(DISTINCT key) AS "Episodes stored twice",
    count(*) FILTER (is_incomplete) AS "Episodes with missing or extra steps",
    coalesce(sum(f.steps) FILTER (key IS NULL), 0) AS "Steps of no episode",
    count(*) FILTER (task <> f.task OR NOT f.one_task OR task_key <> md5_number_lower(task))
        + (SELECT count(*) FROM file.steps WHERE task_key <> md5_number_lower(task)) AS "Rows under the wrong task",
    count(*) FILTER (scope <> f.scope OR NOT f.one_scope) AS "Episodes with steps in another scope",
    count(*) FILTER (NOT isfinite(score) OR NOT isfinite(judged))
        + (SELECT count(*) FROM file.steps WHERE NOT isfinite(reward)) AS "Numbers that are not finite",
    min(printf('%016x', key)) FILTER (is_incomplete) AS incomplete
FROM checked
