DELETE FROM file.steps WHERE episode IN (SELECT key FROM chosen) AND task_key IN (SELECT task_key FROM chosen)
