SELECT task, scope, count(*) AS episodes,
    count(*) FILTER (success) AS successes,
    count(*) FILTER (NOT success) AS failures,
    count(*) FILTER (success IS NULL) AS unknown,
    sum(steps)::BIGINT AS steps,
    min(goal) AS goal
FROM file.episodes
WHERE ($task IS NULL OR (task_key = md5_number_lower($task::VARCHAR) AND task = $task))
    AND ($scope IS NULL OR scope = $scope)
GROUP BY scope, task
ORDER BY scope, try_cast(task AS BIGINT), task
