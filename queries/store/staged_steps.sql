SELECT row, action, tool, observation, reward, NULL AS progress, error, message, id
FROM staged_steps
WHERE row IN (SELECT key FROM chosen)
ORDER BY row, step
