-- What a scope's episodes can be compared by: tags with 2 to $most_values values, and weeks if there are several.
WITH labels AS (
    SELECT unnest(map_keys(tags)) AS name, unnest(map_values(tags)) AS label FROM episodes WHERE scope = $scope
    UNION ALL
    SELECT 'week', strftime(ran_at, '%G-W%V') FROM episodes WHERE scope = $scope
)
SELECT name FROM labels
GROUP BY name
HAVING count(DISTINCT label) > 1 AND (name = 'week' OR count(DISTINCT label) <= $most_values)
ORDER BY name <> 'advised', name = 'week', count(*) DESC, name LIMIT $k
