-- The steps of the best episode of $task, or of every task: the highest score, then the fewest steps.
-- default task = ""
-- default scope = ""
WITH best AS (
    SELECT e.task, e.key
    FROM episodes e JOIN steps s ON s.episode = e.key
    WHERE $task IN ('', e.task) AND $scope IN ('', e.scope)
    GROUP BY e.scope, e.task, e.key, e.score, e.success
    QUALIFY row_number() OVER (
        PARTITION BY e.scope, e.task
        ORDER BY greatest(coalesce(e.score, e.success::DOUBLE), sum(s.reward)) DESC, count(*), list(s.action ORDER BY s.step)
    ) = 1
)
SELECT s.task, s.step, s.action, s.reward, s.error
FROM steps s JOIN best ON s.episode = best.key
ORDER BY s.task, s.step
