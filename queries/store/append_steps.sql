INSERT INTO file.steps
SELECT $episode, $task, unnest($step), unnest($action), unnest($tool), unnest($observation), unnest($reward),
    unnest($error), unnest($message), md5_number_lower($task::VARCHAR), $scope, unnest($id),
    nullif(unnest($mark::UBIGINT[]), 0)
