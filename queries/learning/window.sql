-- A scope's $latest steps, and $best more from the best episodes of each goal in turn. Oldest first.
WITH own AS (
    SELECT key, task_key, ran_at, least(steps, $longest) AS size,
        row_number() OVER (PARTITION BY task_key, hash(goal) ORDER BY success IS true DESC, score DESC, ran_at DESC, key) AS rank
    FROM file.episodes
    WHERE scope = $scope AND steps > 0
), placed AS (
    SELECT key, task_key, ran_at,
        sum(size) OVER (ORDER BY ran_at DESC, key ROWS UNBOUNDED PRECEDING) AS by_time,
        sum(size) OVER (ORDER BY rank, ran_at DESC, key ROWS UNBOUNDED PRECEDING) AS by_rank
    FROM own
)
SELECT key, task_key, by_time <= $best OR by_rank <= $best AS for_patterns
FROM placed
WHERE by_time <= $latest OR by_rank <= $best
ORDER BY ran_at, key DESC
