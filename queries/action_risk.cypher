// The values and the record of one action.
// default scope = ""
MATCH (a:Action {task: $task, name: $action}) WHERE $scope IN ['', a.scope]
RETURN a.q_pos AS q_pos, a.q_neg AS q_neg, a.risk AS risk,
    a.tries AS tries, a.errors AS errors, a.successes AS successes
