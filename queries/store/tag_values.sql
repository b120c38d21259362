SELECT DISTINCT tags[$name] FROM file.episodes
WHERE map_contains(tags, $name) AND ($scope::VARCHAR IS NULL OR scope = $scope)
