-- What a scope, or one $task of it, holds: exactly, apart from live episodes, and as far as it had come at $known
-- (microseconds). The stored part of the episode $running is left out, and its key comes last.
SELECT coalesce(bit_xor(stamp) FILTER (counts), 0),
    coalesce(bit_xor(stamp) FILTER (counts AND source <> 'live'), 0),
    coalesce(bit_xor(key) FILTER (counts), 0),
    coalesce(max(epoch_us(stored_at)) FILTER (counts), 0),
    coalesce(sum(steps + (success IS NOT NULL)::INTEGER) FILTER (counts), 0),
    coalesce(bit_xor(key) FILTER (counts AND epoch_us(stored_at) <= $known), 0),
    max(key) FILTER (NOT counts)
FROM (
    SELECT *, NOT coalesce(id = $running AND success IS NULL, false) AS counts
    FROM file.episodes
    WHERE scope = $scope AND ($task IS NULL OR task_key = md5_number_lower($task::VARCHAR))
)
