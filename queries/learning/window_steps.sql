-- A long result is read whole if it is JSON, at both ends if it is an error, and otherwise at its start.
SELECT episode, left(action, 20000), tool,
    CASE WHEN strlen(observation) <= 3000 THEN observation
        WHEN error AND length(observation) > 12000 THEN left(observation, 6000) || chr(10) || right(observation, 6000)
        WHEN error OR observation[1] IN ('{', '[') THEN left(observation, 20001)
        ELSE left(observation, 3000) END,
    reward, NULL AS progress, error, left(message, 4000)
FROM file.steps
WHERE episode IN (SELECT key FROM chosen) AND task_key IN (SELECT task_key FROM chosen) AND step <= $longest
ORDER BY episode, step
