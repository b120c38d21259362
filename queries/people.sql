-- For each scope, the episodes outside a coding project that have a `user` tag or in which a person took part.
-- default scope = ""
WITH conversations AS (
    SELECT episode FROM steps GROUP BY episode
    HAVING bool_or(action = 'respond' AND observation <> '') AND bool_and(action = 'respond' OR ends_with(action, ')'))
)
SELECT scope, count(*) AS episodes
FROM episodes
WHERE $scope IN ('', scope) AND project IS NULL
    AND (tags['user'] IS NOT NULL OR key IN (SELECT episode FROM conversations))
GROUP BY scope
ORDER BY scope
