// What was tried after $after with nothing gained, where nothing is known to do better.
// default after = ""
// default scope = ""
// default k = 3
MATCH (last:Start:Action {task: $task, name: $after})-[:REACHES]->(s:Situation) WHERE $scope IN ['', last.scope]
MATCH (s)-[took:TOOK]->(a:Action)
WHERE took.q_best = 0 AND took.q_neg >= -0.5 AND took.fruitless > 0 AND a.name <> 'respond'
RETURN a.name AS action, took.q_pos AS q_pos, took.tries AS tries, took.id AS choice
ORDER BY tries DESC, action LIMIT $k
