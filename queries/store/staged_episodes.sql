SELECT log, from_memory, written,
    row, task, id, goal, observation, success, score, truncated, judged, scope, project, epoch_us(ran_at), tags,
    input_tokens, output_tokens, source, epoch_us(stored_at), via, inherited, parent, redactions, named, legacy, details
FROM staged_episodes
WHERE row IN (SELECT key FROM chosen)
ORDER BY row
