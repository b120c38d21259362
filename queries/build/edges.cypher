MATCH (s:Situation)-[move:LEADS_TO]->(t:Situation) RETURN collect(move.id), collect(s.id), collect(t.id)
