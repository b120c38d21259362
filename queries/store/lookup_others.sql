-- Changes when the episodes of the other tasks do.
SELECT count(*), bit_xor(stamp) FROM file.episodes WHERE task_key <> md5_number_lower($task::VARCHAR)
