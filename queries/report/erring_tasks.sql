-- The $k tasks in which one action errored most often.
SELECT task FROM (
    SELECT task, count(*) AS errors FROM steps
    WHERE error AND scope = $scope AND (len($tasks::VARCHAR[]) = 0 OR list_contains($tasks::VARCHAR[], task))
    GROUP BY task, hash(action)
)
GROUP BY task
ORDER BY max(errors) DESC, task LIMIT $k
