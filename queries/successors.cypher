// The actions that directly followed $after in $task, or that began an episode.
// default after = ""
// default scope = ""
MATCH (a:Start:Action {task: $task, name: $after})-[e:FIRST|NEXT]->(b:Action) WHERE $scope IN ['', a.scope]
RETURN b.name AS action, e.count AS count, b.q_pos AS q_pos, b.q_neg AS q_neg
ORDER BY count DESC, action
