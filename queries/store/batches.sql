-- The episodes of $tasks, or of all, in runs of about $size steps. Long text counts as several steps.
WITH texts AS (
    SELECT episode AS key, sum(strlen(action) + coalesce(strlen(observation), 0)) AS bytes FROM file.steps GROUP BY ALL
), placed AS (
    SELECT key, task_key, sum(greatest(steps + 1, (bytes + coalesce(strlen(observation), 0)) // 512))
        OVER (ORDER BY task_key, key ROWS UNBOUNDED PRECEDING) // $size AS batch
    FROM file.episodes LEFT JOIN texts USING (key)
    WHERE ($tasks::VARCHAR[] IS NULL OR list_contains($tasks::VARCHAR[], task)) AND ($scope::VARCHAR IS NULL OR scope = $scope)
)
SELECT list(key), list(task_key) FROM placed GROUP BY batch ORDER BY batch
