-- Each chosen episode with its measures, oldest first. Its label is its tag $by, or with no $by its week.
SELECT key, task_key,
    CASE WHEN $by::VARCHAR IS NULL THEN strftime(ran_at, '%G-W%V') ELSE tags[$by] END AS label,
    hash(scope, task) AS task,
    coalesce(success::DOUBLE, 'nan') AS success,
    steps::DOUBLE AS steps,
    coalesce(input_tokens + output_tokens, input_tokens, output_tokens, 'nan'::DOUBLE) AS tokens
FROM file.episodes
WHERE ($scope::VARCHAR IS NULL OR scope = $scope) AND ($since::TIMESTAMP IS NULL OR ran_at >= $since)
    AND list_has_all([[tag.key, tag.value] FOR tag IN map_entries(tags)], $tags::VARCHAR[][])
ORDER BY ran_at, key
