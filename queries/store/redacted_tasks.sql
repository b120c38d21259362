-- The new and the stored tasks, as far as one could be another with a part redacted.
WITH new AS (SELECT DISTINCT task, task_key FROM staged_episodes SEMI JOIN fresh USING (row))
SELECT *, true FROM new
UNION ALL
SELECT DISTINCT task, task_key, false FROM file.episodes
WHERE contains(task, '[redacted]') OR EXISTS (FROM new WHERE contains(task, '[redacted]'))
