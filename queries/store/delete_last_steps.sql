DELETE FROM file.steps WHERE task_key = $task_key AND episode = $key AND step > $kept
