// Every edge of $task's graph. Those from its start have "" as their source.
// default scope = ""
MATCH (a:Start:Action {task: $task})-[e:FIRST|NEXT]->(b:Action) WHERE $scope IN ['', a.scope]
RETURN a.name AS source, b.name AS target, e.count AS count
ORDER BY source, target
