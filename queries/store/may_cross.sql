-- Whether any episode is of format 1, and whether any task is redacted.
SELECT bool_or(legacy), bool_or(contains(task, '[redacted]'))
FROM (SELECT legacy, task FROM staged_episodes UNION ALL SELECT legacy, task FROM file.episodes)
