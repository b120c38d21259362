// The likeliest next calls on a new task, given the $facts that hold, with more weight on those that lead to success.
// An episode gives $actions: each pattern with its own values, "" if it is not whole, and "-" if it cannot be filled.
// default scope = ""
// default facts = ["an episode begins"]
// default actions = [""]
MATCH (f:Fact)-[speaks:SPEAKS_FOR]->(p:Pattern)
WHERE f.name IN $facts AND $scope IN ['', f.scope]
WITH p.scope AS scope, CASE WHEN size($actions) > 1 THEN $actions[p.number + 1] ELSE p.name END AS spelt,
    p.id AS id, p.q_pos AS q_pos, p.q_neg AS q_neg, p.uses AS uses, sum(speaks.weight) AS log_odds
WHERE spelt <> '-'
RETURN CASE WHEN q_neg < -0.5 THEN '' ELSE spelt END AS action, sum(pow(2.718281828, log_odds) * (0.1 + q_pos)) AS odds,
    max(q_pos) AS q_pos, max(uses) AS uses, scope
ORDER BY odds DESC, action
