// The $k most used patterns: actions with slots for an episode's own values.
// default scope = ""
// default k = 20
MATCH (p:Pattern)
WHERE p.is_whole AND p.uses > 0 AND $scope IN ['', p.scope]
RETURN p.scope AS scope, p.name AS pattern, p.uses AS uses, p.errors AS errors, p.q_pos AS q_pos, p.q_neg AS q_neg
ORDER BY uses DESC, pattern LIMIT $k
