-- Their steps, in no order: sorting numbers afterwards is quicker than sorting rows.
SELECT episode, step, action, tool, reward, error,
    CASE WHEN error AND length(observation) > 2000 THEN left(observation, 1000) || chr(10) || right(observation, 999)
        WHEN length(observation) > 2000 THEN left(observation, 2000) || ' ' || md5(observation)
        ELSE coalesce(observation, '') END AS observation
FROM file.steps
WHERE ($task IS NULL OR (task_key = md5_number_lower($task::VARCHAR) AND task = $task AND scope = $scope))
    AND ($tasks::VARCHAR[] IS NULL OR (scope = $scope AND list_contains($tasks::VARCHAR[], task)))
    AND task_key BETWEEN $first::UBIGINT AND $last::UBIGINT AND episode IS DISTINCT FROM $without
