-- Every fork and the episode that holds its beginning.
SELECT e.key, e.task_key, p.key, p.task_key FROM file.episodes e JOIN file.episodes p ON p.key = e.parent
