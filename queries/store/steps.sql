SELECT episode, action, tool, observation, reward, NULL AS progress, error, message, id
FROM file.steps
WHERE episode IN (SELECT key FROM chosen) AND task_key IN (SELECT task_key FROM chosen)
ORDER BY episode, step
