SELECT scope, id, text, tool, muted, removed, epoch_us(written_at) / 1e6
FROM file.notes
WHERE $scope::VARCHAR IS NULL OR scope = $scope
ORDER BY scope, written_at, id
