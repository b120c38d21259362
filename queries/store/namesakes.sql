-- The episodes that a live record with this task and id could be of. Live runs that began at other times are not.
SELECT key, task_key
FROM file.episodes
WHERE task_key = md5_number_lower($task::VARCHAR) AND id = $id
    AND (ran_at = stored_at OR source <> 'live' OR $time::BIGINT IS NULL OR ran_at = make_timestamp($time::BIGINT)
        OR steps + inherited < $longer_than AND (success IS NULL OR judged IS NOT NULL))
