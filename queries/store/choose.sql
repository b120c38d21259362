-- The episodes that meet every condition that is given. $tags are pairs of a name and a value.
SELECT key, task_key, task, steps
FROM file.episodes
WHERE ($task::VARCHAR IS NULL OR task = $task)
    AND ($id::VARCHAR IS NULL OR id = $id OR printf('%016x', key) = $id)
    AND ($sources::VARCHAR[] IS NULL OR source IN (SELECT unnest($sources)) OR via IN (SELECT unnest($sources)))
    AND ($before::TIMESTAMP IS NULL OR ran_at < $before)
    AND ($scope::VARCHAR IS NULL OR scope = $scope)
    AND list_has_all([[tag.key, tag.value] FOR tag IN map_entries(tags)], $tags::VARCHAR[][])
