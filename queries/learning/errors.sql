-- What the errors of some tools said, the commonest first.
SELECT scope, task, tool, action,
    CASE WHEN length(observation) > 12000 THEN left(observation, 6000) || chr(10) || right(observation, 6000)
        ELSE coalesce(observation, '') END AS observation,
    count(*) AS errors
FROM file.steps
WHERE error AND tool IN (SELECT unnest($tools)) AND ($scope = '' OR scope = $scope)
    AND (len($tasks::VARCHAR[]) = 0 OR task IN (SELECT unnest($tasks::VARCHAR[])))
GROUP BY ALL
ORDER BY errors DESC, task, action, observation LIMIT 5000
