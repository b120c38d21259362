SELECT DISTINCT unnest(map_keys(tags)) AS name FROM file.episodes
WHERE $scope::VARCHAR IS NULL OR scope = $scope
ORDER BY name
