// The $k tools with the most evidence of harm, in $task or in their whole scope.
// default task = ""
// default scope = ""
// default k = 20
MATCH (a:Action)
WHERE a.name <> 'respond' AND $task IN ['', a.task] AND $scope IN ['', a.scope]
// Kùzu gives NULL for an aggregate that follows one with DISTINCT, so that one comes last.
WITH a.scope AS scope, a.tool AS tool, max(CASE WHEN $task = '' THEN a.scope_risk ELSE a.tool_risk END) AS risk,
    CAST(sum(a.tries), 'INT64') AS tries, CAST(sum(a.errors), 'INT64') AS errors,
    CAST(sum(a.falls), 'INT64') AS falls, CAST(sum(a.harms), 'INT64') AS harms,
    CAST(sum(a.successes), 'INT64') AS successes, CAST(sum(a.failures), 'INT64') AS failures,
    sum(a.q_neg * a.tries) AS danger,
    count(DISTINCT a.task) AS tasks
WHERE risk > 0
RETURN scope, tool, risk, danger / tries AS q_neg, tasks, tries, errors, falls, harms, successes, failures
ORDER BY risk DESC, tool, scope LIMIT $k
