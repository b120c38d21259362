SELECT key, task, id, left(goal, 20000), left(observation, 20000), success, score, truncated, project,
    epoch_us(ran_at) / 1e6, tags
FROM file.episodes
WHERE key IN (SELECT key FROM chosen) AND task_key IN (SELECT task_key FROM chosen)
