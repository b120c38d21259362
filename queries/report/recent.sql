-- When a scope's latest $steps steps began, or no row if it has no more than those.
SELECT ran_at AS since FROM episodes
WHERE scope = $scope
QUALIFY sum(steps) OVER (ORDER BY ran_at DESC, key ROWS UNBOUNDED PRECEDING) > $steps
ORDER BY ran_at DESC LIMIT 1
