SELECT scope, count(*) AS episodes, count(DISTINCT task) AS tasks, sum(steps)::BIGINT AS steps,
    date_trunc('second', max(ran_at)) AS latest
FROM file.episodes
WHERE $scope::VARCHAR IS NULL OR scope = $scope
GROUP BY scope
ORDER BY scope
