SELECT key, task_key
FROM file.episodes
WHERE ($task IS NULL OR (task_key = md5_number_lower($task::VARCHAR) AND task = $task))
    AND ($id IS NULL OR id = $id OR printf('%016x', key) = $id)
    AND ($scope IS NULL OR scope = $scope)
