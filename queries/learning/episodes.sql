-- The episodes of one task, of several or of a range, but for the one whose key is $without.
SELECT scope, task, key, steps, truncated, inherited > 0 AS is_fork, coalesce(goal, '') AS goal,
    CASE success WHEN true THEN 1 WHEN false THEN -1 ELSE 0 END::TINYINT AS outcome,
    coalesce(score, success::DOUBLE, 0) AS score,
    CASE WHEN length(observation) > 2000 THEN left(observation, 2000) || ' ' || md5(observation)
        ELSE coalesce(observation, '') END AS observation
FROM file.episodes
WHERE ($task IS NULL OR (task_key = md5_number_lower($task::VARCHAR) AND task = $task AND scope = $scope))
    AND ($tasks::VARCHAR[] IS NULL OR (scope = $scope AND list_contains($tasks::VARCHAR[], task)))
    AND task_key BETWEEN $first::UBIGINT AND $last::UBIGINT AND key IS DISTINCT FROM $without
ORDER BY scope, task, ran_at, key
