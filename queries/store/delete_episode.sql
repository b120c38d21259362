DELETE FROM file.episodes WHERE task_key = $task_key AND key = $key
