// Every action of $task, the most promising first.
// default scope = ""
MATCH (a:Action {task: $task}) WHERE $scope IN ['', a.scope]
RETURN a.name AS action, a.tool AS tool, a.q_pos AS q_pos, a.q_neg AS q_neg, a.risk AS risk,
    a.tries AS tries, a.errors AS errors, a.successes AS successes
ORDER BY q_pos DESC, action
