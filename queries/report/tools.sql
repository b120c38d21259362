-- The calls and errors of $k tools: those with the most errors, then other $harmful ones, then the most used.
SELECT tool, count(*) AS calls, count(*) FILTER (error) AS errors
FROM steps
WHERE scope = $scope AND (len($tasks::VARCHAR[]) = 0 OR list_contains($tasks::VARCHAR[], task)) AND action <> 'respond'
GROUP BY tool
ORDER BY errors DESC, list_contains($harmful::VARCHAR[], tool) DESC, calls DESC, tool LIMIT $k
