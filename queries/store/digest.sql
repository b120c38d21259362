SELECT task_key, digest FROM file.episodes WHERE task_key = md5_number_lower($task::VARCHAR) AND key = $key
