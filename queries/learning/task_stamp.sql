-- Changes when the task's episodes do, apart from the stored part of the episode $running, whose key comes first.
SELECT max(key) FILTER (is_running), count(*) FILTER (NOT is_running), bit_xor(stamp) FILTER (NOT is_running)
FROM (
    SELECT key, stamp, id = $running AND success IS NULL AS is_running
    FROM file.episodes
    WHERE task_key = md5_number_lower($task::VARCHAR) AND scope = $scope
)
