-- The latest errors of each tool in turn, $k in all. A long one is read at both ends.
WITH latest AS (
    SELECT s.episode, s.step, e.id, e.project,
        row_number() OVER (PARTITION BY s.tool ORDER BY e.ran_at DESC, e.key, s.step) AS rank
    FROM steps s JOIN episodes e ON e.key = s.episode
    WHERE s.error AND s.action <> 'respond' AND s.scope = $scope
        AND (len($tasks::VARCHAR[]) = 0 OR list_contains($tasks::VARCHAR[], s.task))
    ORDER BY rank, s.tool LIMIT $k
)
SELECT task, latest.id AS episode, step, project, tool, left(action, 20000) AS action,
    CASE WHEN length(observation) > 12000 THEN left(observation, 6000) || chr(10) || right(observation, 6000)
        ELSE coalesce(observation, '') END AS observation
FROM latest JOIN steps USING (episode, step)
WHERE error
ORDER BY tool, rank
