-- The calls and errors of $k tools: the $risky ones, then those with the most errors.
SELECT tool, count(*) AS calls, count(*) FILTER (error) AS errors
FROM steps
WHERE scope = $scope AND (len($tasks::VARCHAR[]) = 0 OR list_contains($tasks::VARCHAR[], task)) AND action <> 'respond'
GROUP BY tool
ORDER BY list_contains($risky::VARCHAR[], tool) DESC, errors DESC, calls DESC, tool LIMIT $k
