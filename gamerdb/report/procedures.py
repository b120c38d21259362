"""A scope's usual procedures, and the graph of patterns that they run through."""

from itertools import pairwise

from gamerdb.learning.scope.knowledge import START
from gamerdb.memory import Memory
from gamerdb.report.texts import Row, address, for_page

_WAYS = 4
_MOST_PATTERNS = 12
_OTHER_EDGES = 7
_PATTERNS_COUNTED = 1000


def describe_procedures(memory: Memory) -> Row:
    """Patterns are known by their place, and the start is -1."""
    ways, start = memory.procedures(_WAYS), str(START)
    rows = {(row["source"], row["target"]): row for row in memory.run_query("procedures")}
    edges = dict.fromkeys(pair for way in ways for pair in pairwise([start, *way["patterns"]]))
    names = dict.fromkeys([start, *(target for _, target in edges)])
    tools = {target: row["tool"] for (_, target), row in rows.items()}
    room = len(edges) + _OTHER_EDGES if ways else 0
    for source, target in rows:
        is_new_tool = len(names) <= _MOST_PATTERNS and tools[target] not in map(tools.get, names)
        if len(edges) < room and source in names and (target in names or is_new_tool):
            edges[source, target] = names[target] = None
    places = {name: place for place, name in enumerate(names, -1)}
    records = {row["pattern"]: row for row in memory.run_query("patterns", {"k": _PATTERNS_COUNTED})}
    return {
        "patterns": [
            {"text": for_page(name), "tool": address(tools.get(name, ""))}
            | {column: records.get(name, {}).get(column) for column in ("uses", "errors")}
            for name in names
            if name != start
        ],
        "edges": [[places[a], places[b], rows[a, b]["count"]] for a, b in edges if (a, b) in rows],
        "ways": [
            {"id": address("\n".join(["", *way["patterns"]])), "uses": way["uses"]}
            | {"route": [places[name] for name in way["patterns"]]}
            for way in ways
        ],
    }
