SELECT * REPLACE (nullif(mark, 0) AS mark), md5_number_lower(task) AS task_key FROM incoming
ORDER BY task_key, episode, step
