-- For each of the first $k attempts: the tasks that judged one, those that it solved, and those it solved first.
WITH attempts AS (
    SELECT task, success, row_number() OVER (PARTITION BY task ORDER BY ran_at, length(id), id, key) AS attempt
    FROM episodes
    WHERE scope = $scope AND (len($tasks::VARCHAR[]) = 0 OR list_contains($tasks::VARCHAR[], task))
), marked AS (
    SELECT *, min(attempt) FILTER (success) OVER (PARTITION BY task) AS first_success FROM attempts
)
SELECT attempt, count(success) AS judged, count(*) FILTER (success) AS successes,
    count(*) FILTER (attempt = first_success) AS first_successes
FROM marked
WHERE attempt <= $k
GROUP BY attempt
ORDER BY attempt
