// What goes wrong and what puts it right: what people added, then what would have saved the most, and slips last.
// default scope = ""
MATCH (f:Failure)
WHERE f.is_lesson AND NOT f.is_muted AND $scope IN ['', f.scope]
RETURN f.scope AS scope, f.lesson AS id, f.text AS text, f.episodes AS episodes, f.wasted AS wasted,
    f.is_minor AS is_minor, f.worth AS worth
ORDER BY is_minor, worth DESC, id
