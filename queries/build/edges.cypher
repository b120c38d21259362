// Python fills in the number of the first situation to read.
MATCH (s:Situation)-[move:LEADS_TO]->(t:Situation) WHERE s.id >= {first}
RETURN collect(move.id), collect(s.id), collect(t.id)
