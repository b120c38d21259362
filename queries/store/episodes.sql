SELECT key, task, id, goal, observation, success, score, truncated, judged, scope, project, epoch_us(ran_at), tags,
    input_tokens, output_tokens, source, epoch_us(stored_at), via, inherited, parent, redactions, named, legacy, details
FROM file.episodes
WHERE key IN (SELECT key FROM chosen) AND task_key IN (SELECT task_key FROM chosen)
ORDER BY task, ran_at, id, key
