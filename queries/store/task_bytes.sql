-- Each task's rows, and its bytes in each column that can be long. Python fills in the query.
SELECT task_key, count(*),
    coalesce(sum(strlen(COLUMNS('^(task|goal|action|observation|message|source|details)$'))), 0)::BIGINT
FROM ({rows})
GROUP BY task_key
ORDER BY task_key
