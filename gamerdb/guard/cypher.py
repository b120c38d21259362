"""Which Cypher a user may run. A read-only database still reads and writes files, so its words are checked."""

import re
from itertools import accumulate

from gamerdb.errors import QueryError
from gamerdb.graph.engine import engine_name

_STARTS = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL")
_FUNCTIONS = ("show_tables", "table_info", "show_connection", "show_functions", "db_version")
# After these words "call" is the name of a variable.
_KEYWORDS = {*_STARTS, "WHERE", "AND", "OR", "XOR", "IN", "CONTAINS", "WHEN", "THEN", "ELSE", "SKIP", "LIMIT"}
_CLAUSES = {*_STARTS, "WHERE", "ORDER", "SKIP", "LIMIT", "UNION"}
_AGGREGATES = ("COUNT", "SUM", "AVG", "MIN", "MAX", "COLLECT")
_DEEPEST_NESTING = 50

_QUOTED_OR_COMMENT = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`|(?P<comment>//[^\r\n]*+|/\*.*?\*/)|(?P<open>['"`]|/\*)""",
    re.DOTALL,
)
# The edge's name is a keyword too, which the engine would want quoted.
_THEN = re.compile(rf"([:|]\s*)THEN\b|{_QUOTED_OR_COMMENT.pattern}", re.DOTALL)
# Only ASCII makes words, so that no kind of space can hide two of them as one.
_TOKEN = re.compile(r"[A-Za-z_]\w*|[!-~]", re.ASCII)


def checked(query: str) -> str:
    """The query without its comments, whose ends the engine might see elsewhere than this check does."""
    query = _QUOTED_OR_COMMENT.sub(_without_comment, query).strip().rstrip("; \t\r\n")
    tokens = _TOKEN.findall(_QUOTED_OR_COMMENT.sub("?", query))
    words = [token.upper() for token in tokens]
    if not words:
        raise QueryError("The query is empty.")
    if ";" in words:
        raise QueryError("Give one query at a time.")
    depths = list(accumulate((word in "([{") - (word in ")]}") for word in words))
    if max(depths) > _DEEPEST_NESTING:
        raise QueryError(f"The query nests brackets more than {_DEEPEST_NESTING} deep.")
    for word, second, third in zip(words, [*words[1:], ""], [*words[2:], "", ""], strict=False):
        # The engine needs no space after a number, as in 1e1LOAD.
        if word.endswith("LOAD") and (second == "FROM" or (second, third) == ("WITH", "HEADERS")):
            raise QueryError("A query cannot read files.")
        is_call = re.fullmatch(r"(?:E\d+)?CALL", word) and (second == "?" or second.isidentifier())
        if is_call and third in ("(", "=") and second not in _KEYWORDS and second.lower() not in _FUNCTIONS:
            raise QueryError(f"A query can CALL only: {', '.join(_FUNCTIONS)}.")
    first, *rest = words[1:] if words[0] in ("EXPLAIN", "PROFILE") and words[1:] else words
    if first not in _STARTS or (first == "CALL" and rest[1:2] != ["("]):
        raise QueryError(f"Queries are read-only, and begin with one of: {', '.join(_STARTS)}.")
    if engine_name() == "kuzu" and _groups_after_distinct(words, depths):
        raise QueryError(
            "Kùzu gives wrong values for aggregates that follow a DISTINCT one in a grouped result. "
            "Put the DISTINCT aggregates last, as in: RETURN a.tool, count(*), count(DISTINCT a.task)"
        )
    return _THEN.sub(lambda match: f"{match[1]}`THEN`" if match[1] else match[0], query)


def _groups_after_distinct(words: list[str], depths: list[int]) -> bool:
    # Each clause becomes a line, and each of its items a word of "d" for DISTINCT aggregates and "a" for others.
    shape = []
    for index, (word, depth) in enumerate(zip(words, depths, strict=True)):
        if not depth and word in _CLAUSES and words[index - 1] not in ("STARTS", "ENDS", "."):
            shape.append("\n")
        elif not depth and word == ",":
            shape.append(",")
        elif word in _AGGREGATES and words[index + 1 : index + 2] == ["("]:
            shape.append("d" if words[index + 2 : index + 3] == ["DISTINCT"] else "a")
    return any("a" in line.partition("d")[2] and "" in line.split(",") for line in "".join(shape).split("\n"))


def _without_comment(match: re.Match[str]) -> str:
    if match["open"]:
        raise QueryError(f"The query has a {match['open']} that is never closed.")
    return " " if match["comment"] else match[0]
