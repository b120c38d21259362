DELETE FROM file.episodes WHERE key IN (SELECT key FROM chosen) AND task_key IN (SELECT task_key FROM chosen)
