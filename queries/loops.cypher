// Actions that agents repeat, and pairs that they go back and forth between.
// default task = ""
// default k = 20
// default scope = ""
MATCH (a:Action)-[there:NEXT]->(b:Action)-[back:NEXT]->(a)
WHERE a.id <= b.id AND $task IN ['', a.task] AND $scope IN ['', a.scope]
    AND a.name <> 'respond' AND b.name <> 'respond'
RETURN a.task AS task, a.name AS action, b.name AS partner,
    CASE WHEN there.count < back.count THEN there.count ELSE back.count END AS rounds
ORDER BY rounds DESC, task, action, partner LIMIT $k
