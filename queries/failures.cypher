// Every kind of error, the commonest first, whether or not it makes a lesson.
// default scope = ""
// default tool = ""
// default k = 50
MATCH (f:Failure)
WHERE f.errors > 0 AND $scope IN ['', f.scope] AND $tool IN ['', f.tool]
RETURN f.scope AS scope, f.lesson AS id, f.tool AS tool, f.error AS error, f.errors AS errors, f.episodes AS episodes,
    f.condition AS condition, f.fix AS fix, f.is_lesson AS is_lesson
ORDER BY errors DESC, id LIMIT $k
