MATCH (p:Pattern)-[e:`THEN`]->(q:Pattern) RETURN collect(e.id), collect(p.number), collect(q.number)
