WITH episodes AS (FROM file.episodes WHERE $scope::VARCHAR IS NULL OR scope = $scope),
    steps AS NOT MATERIALIZED (FROM file.steps WHERE $scope::VARCHAR IS NULL OR scope = $scope)
SELECT count(*) AS episodes,
    count(DISTINCT (scope, task)) AS tasks,
    (SELECT count(*) FROM steps) AS steps,
    (SELECT count(*) FROM steps WHERE message IS NULL) AS tool_calls,
    (SELECT count(*) FROM steps WHERE error) AS errors,
    count(*) FILTER (success) AS successes,
    count(*) FILTER (NOT success) AS failures,
    count(*) FILTER (success IS NULL) AS unknown,
    count(DISTINCT scope) AS scopes
FROM episodes
