// Actions after which no gain was ever within reach, in tasks that other episodes solved.
// default task = ""
// default k = 20
// default scope = ""
MATCH (t:Task), (a:Action)
WHERE a.task = t.name AND t.successes > 0 AND a.q_pos <= 0 AND a.q_neg < 0 AND a.successes = 0 AND a.failures > 0
    AND a.scope = t.scope AND $task IN ['', t.name] AND $scope IN ['', t.scope]
RETURN a.task AS task, a.name AS action, a.failures AS failures, a.errors AS errors, a.q_neg AS q_neg
ORDER BY failures DESC, task, action LIMIT $k
