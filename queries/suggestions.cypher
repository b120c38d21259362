// What to do after $after: the $k actions with the highest Q+. Under situated, the best and those that led to success.
// default after = ""
// default scope = ""
// default k = 3
MATCH (last:Start:Action {task: $task, name: $after})-[:REACHES]->(s:Situation) WHERE $scope IN ['', last.scope]
MATCH (s)-[took:TOOK]->(a:Action)
WHERE s.by_paper
    OR (took.q_pos > 0 AND took.q_neg >= -0.5 AND (took.q_pos >= 0.9995 * took.q_best OR took.successes > 0))
RETURN a.name AS action, took.q_pos AS q_pos, took.tries AS tries, took.successes AS successes, took.id AS choice
ORDER BY q_pos DESC, action LIMIT $k
