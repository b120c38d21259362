// What not to do after $after: the $k actions with the lowest Q-. Under situated, those that mostly did harm.
// default after = ""
// default scope = ""
// default k = 3
MATCH (last:Start:Action {task: $task, name: $after})-[:REACHES]->(s:Situation) WHERE $scope IN ['', last.scope]
MATCH (s)-[took:TOOK]->(a:Action)
WHERE s.by_paper OR took.q_neg < -0.5
RETURN a.name AS action, took.q_neg AS q_neg, took.tries AS tries, took.errors AS errors, took.id AS choice
ORDER BY q_neg, action LIMIT $k
