-- Pairs of episodes of which the first begins with a step of the second.
SELECT DISTINCT e.key, e.task_key, s.episode, s.task_key
FROM file.episodes e JOIN file.steps s ON s.mark = e.first_mark AND s.episode <> e.key
