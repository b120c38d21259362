-- The errors of the chosen episodes. A long one is read at both ends.
SELECT left(action, 20000) AS action, tool,
    CASE WHEN length(observation) > 12000 THEN left(observation, 6000) || chr(10) || right(observation, 6000)
        ELSE observation END AS observation,
    list(episode) AS episodes
FROM file.steps
WHERE error AND episode IN (SELECT key FROM chosen)
GROUP BY ALL
ORDER BY ALL
