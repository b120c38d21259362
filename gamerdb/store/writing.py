"""Changing an attached memory file, inside the caller's transaction."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from duckdb import Statement
from msgspec.structs import replace

from gamerdb.records import Step
from gamerdb.redaction.syntax import MARK
from gamerdb.store import forks, identity, reading
from gamerdb.store.engine import PURGE_DUE, Connection, sql
from gamerdb.store.entries import Entry
from gamerdb.store.likeness import hides
from gamerdb.store.matching import Slot
from gamerdb.store.reading import Places
from gamerdb.store.rows import Columns, Rows, lone_key, namesake_key, to_rows

_EPISODES_PER_BATCH = 200
_ONLY_STAGED = ("log", "from_memory", "written")
_statements: dict[str, Statement] = {}


def append(connection: Connection, rows: Rows) -> None:
    """Store one episode that is known to be new. For so few rows, parameters are quicker than a table of arrays."""
    head = {name: values.item(0) for name, values in rows.episodes.items() if name not in _ONLY_STAGED}
    connection.execute(parsed(connection, "append_episode"), {n: None if v != v else v for n, v in head.items()})
    if len(rows.steps["row"]):
        steps = {name: values.tolist() for name, values in rows.steps.items() if name != "row"}
        owner = {"episode": head["key"], "task": head["task"], "scope": head["scope"]}
        connection.execute(parsed(connection, "append_steps"), steps | owner)


def apply(connection: Connection, slots: Sequence[Slot], places: Places) -> list[int]:
    """Bring the file to the state of the slots. Returns the keys of the episodes that may share a beginning."""
    heads, rewritten, removed = [], [], {}
    for slot, entry in zip(slots, _keyed(slots), strict=True):
        old = slot.stored
        if old and _same_step_rows(entry, old):
            if entry != old:
                heads.append(entry)
            continue
        if old and len(slots) == 1 and _has_only_grown(connection, entry, old, places):
            revise(connection, entry, old, {key: task for key, task in places.items() if key == old.key})
            return [entry.key or 0] if any(step.id for step in entry.run.steps) else []
        rewritten.append(entry)
        if old and old.key is not None:
            removed[old.key] = places[old.key]
    if any(slot.stored and _hides_more(slot.entry, slot.stored) for slot in slots):
        store_settings(connection, {PURGE_DUE: True})
    replace_heads(connection, heads, places)
    orphans = dependants(connection, removed)
    rewritten += reading.entries(connection, orphans)
    _delete(connection, removed | orphans)
    return insert_whole(connection, rewritten)


def revise(connection: Connection, entry: Entry, old: Entry, place: Places) -> Rows:
    """Put an episode in the place of its earlier state, which is no fork and has none. The steps of both stay."""
    ((key, task_key),) = place.items()
    rows, where = to_rows([entry], None), {"key": key, "task_key": task_key}
    kept = steps_in_common(entry.run.steps, old.run.steps) if rows.episodes["key"].item(0) == key else 0
    connection.execute(parsed(connection, "delete_episode"), where)
    if kept < len(old.run.steps):
        connection.execute(parsed(connection, "delete_last_steps"), where | {"kept": kept})
    append(connection, rows._replace(steps={name: values[kept:] for name, values in rows.steps.items()}))
    return rows


def steps_in_common(one: Sequence[Step], other: Sequence[Step]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a is not b and a != b), min(len(one), len(other)))


def insert_whole(connection: Connection, entries: Sequence[Entry]) -> list[int]:
    """Store entries with all their steps. Returns the keys of those that may share a beginning."""
    _store(connection, [replace(entry, fork=None) for entry in entries])
    return [entry.key or 0 for entry in entries if any(step.id for step in entry.run.steps)]


def replace_heads(connection: Connection, entries: Sequence[Entry], places: Places) -> None:
    """Store anew episodes whose rows in `steps` stay as they are."""
    _delete(connection, {entry.key or 0: places[entry.key or 0] for entry in entries}, steps=False)
    _store(connection, entries, steps=False)


def dependants(connection: Connection, places: Places) -> Places:
    """The episodes that would lose their beginnings with these."""
    return forks.descendants(connection.execute(sql("parents")).fetchall(), places) if places else {}


def share_beginnings(connection: Connection, keys: Sequence[int]) -> None:
    """Leave one copy of every beginning that these episodes share with others."""
    if not keys:
        return
    links = [link for name in ("relatives", "parents") for link in connection.execute(sql(name)).fetchall()]
    for places in _grouped(forks.families(links, keys)):
        family = reading.entries(connection, places)
        found = forks.forks_in(family)
        changed = [replace(entry, fork=found.get(entry.key)) for entry in family if entry.fork != found.get(entry.key)]
        _delete(connection, {entry.key or 0: places[entry.key or 0] for entry in changed})
        _store(connection, changed)


def store_settings(connection: Connection, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        connection.execute("DELETE FROM file.settings WHERE name = $1", [name])
        connection.execute("INSERT INTO file.settings VALUES ($1, $2)", [name, json.dumps(value)])


def _grouped(families: Iterable[Places]) -> Iterable[Places]:
    group: Places = {}
    for family in families:
        group |= family
        if len(group) >= _EPISODES_PER_BATCH:
            yield group
            group = {}
    if group:
        yield group


def _keyed(slots: Sequence[Slot]) -> list[Entry]:
    """The entries with their keys, which follow from the runs and not from the order in which they came."""
    lone = [lone_key(slot.entry.run) for slot in slots]
    namesakes = Counter(lone)
    taken: set[int | None] = set()
    entries = []
    for slot, key in zip(slots, lone, strict=True):
        entry, number = slot.entry, 0
        if slot.stored and entry.legacy and _same_step_rows(entry, slot.stored):
            key = entry.key or key
        elif namesakes[key] > 1:
            while (key := namesake_key(entry.run, identity.logged(entry.run), number)) in taken:
                number += 1
        taken.add(key)
        entries.append(entry if key == entry.key else replace(entry, key=key))
    return entries


def _same_step_rows(entry: Entry, stored: Entry) -> bool:
    new, old = entry.run, stored.run
    return (entry.key, new.task, new.scope, new.steps) == (stored.key, old.task, old.scope, old.steps)


def _has_only_grown(connection: Connection, entry: Entry, stored: Entry, places: Places) -> bool:
    """Whether the rows of its first steps can stay. Their marks follow from the scope, the project and the time."""
    new, old = entry.run, stored.run
    is_in_place = (entry.key, new.task, new.scope, new.project) == (stored.key, old.task, old.scope, old.project)
    if not is_in_place or new.time != old.time or entry.fork or stored.fork or _hides_more(entry, stored):
        return False
    return not dependants(connection, {key: task for key, task in places.items() if key == stored.key})


def _hides_more(entry: Entry, stored: Entry) -> bool:
    """Whether the file's free space would keep a secret that the episode no longer shows."""
    if entry is stored:
        return False
    if stored.legacy:
        return (MARK in repr(entry.run) and entry.run.steps != stored.run.steps) or _hides_in_head(entry, stored)
    texts = ("action", "observation", "message")
    steps = zip(entry.run.steps, stored.run.steps, strict=False)
    in_steps = (hides(getattr(new, name), getattr(old, name)) for new, old in steps if new != old for name in texts)
    return _hides_in_head(entry, stored) or any(in_steps)


def _hides_in_head(entry: Entry, stored: Entry) -> bool:
    new, old = entry.run, stored.run
    pairs = [(getattr(new, name), getattr(old, name)) for name in ("task", "id", "goal", "observation")]
    return any(hides(*pair) for pair in [*pairs, *((new.tags.get(name), old.tags[name]) for name in old.tags)])


def _store(connection: Connection, entries: Sequence[Entry], *, steps: bool = True) -> None:
    if not entries:
        return
    rows = to_rows(entries, None)
    if not steps:
        rows = rows._replace(steps={name: values[:0] for name, values in rows.steps.items()})
    if len(entries) == 1:
        append(connection, rows)
        return
    episodes = {name: values for name, values in rows.episodes.items() if name not in _ONLY_STAGED}
    insert(connection, "file.episodes", "incoming_episodes", episodes, "ORDER BY task_key, key")
    owners = rows.steps.pop("row")
    columns = {"episode": episodes["key"][owners], "task": episodes["task"][owners], "scope": episodes["scope"][owners]}
    insert(connection, "file.steps", "incoming_own_steps", rows.steps | columns)


def insert(connection: Connection, table: str, query: str, columns: Columns, order: str = "") -> None:
    if any(map(len, columns.values())):
        connection.register("incoming", columns)
        connection.execute(f"INSERT INTO {table} BY NAME {sql(query)} {order}")
        connection.unregister("incoming")


def _delete(connection: Connection, places: Places, *, steps: bool = True) -> None:
    if places:
        with reading.choosing(connection, places):
            if steps:
                connection.execute(sql("delete_steps"))
            connection.execute(sql("delete_episodes"))


def parsed(connection: Connection, name: str) -> Statement:
    if name not in _statements:
        (_statements[name],) = connection.extract_statements(sql(name))
    return _statements[name]
