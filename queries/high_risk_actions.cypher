// The $k actions with the most evidence of harm, in $task or everywhere.
// default task = ""
// default k = 20
// default scope = ""
MATCH (a:Action)
WHERE a.risk > 0 AND a.name <> 'respond' AND $task IN ['', a.task] AND $scope IN ['', a.scope]
RETURN a.scope AS scope, a.task AS task, a.name AS action, a.tool AS tool, a.risk AS risk, a.q_neg AS q_neg,
    a.tries AS tries, a.errors AS errors, a.falls AS falls, a.harms AS harms, a.successes AS successes, a.failures AS failures
ORDER BY risk DESC, tries DESC, task, action LIMIT $k
