// Which call follows which, the most trodden by good episodes first. `gamerdb show` strings them together.
// default scope = ""
MATCH (p:Pattern)-[e:`THEN`]->(q:Pattern)
WHERE q.tool <> 'respond' AND e.merit > 0 AND $scope IN ['', p.scope]
RETURN p.scope AS scope, p.name AS source, q.name AS target, q.tool AS tool, e.count AS count, e.merit AS merit
ORDER BY merit DESC, source, target
