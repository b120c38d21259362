"""Giving each new record its episode, without comparing every record with every other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from gamerdb.redaction import Redactor
from gamerdb.store import identity
from gamerdb.store.entries import Entry
from gamerdb.store.joining import joined
from gamerdb.store.likeness import covered_steps, stem
from gamerdb.store.rows import redacted

Rule = Callable[[Entry, Entry], bool]
_FEW = 16
_MOST_ALIKE = 200


@dataclass(eq=False)
class Slot:
    """One episode, as it is stored and as it will be."""

    entry: Entry
    stored: Entry | None = None
    logs: set[int | None] = field(default_factory=set)
    """The logs that have a record of it."""


def settle(
    records: Sequence[Entry], stored: Iterable[Entry], held: Mapping[int, Sequence[int]], redactor: Redactor
) -> list[Slot]:
    """The episodes that there are once the records have come. `held` gives the logs that repeat a stored one."""
    slots = [Slot(entry, entry, set(held.get(entry.key or 0, ()))) for entry in stored]
    namesakes: dict[object, _Shelf] = defaultdict(_Shelf)
    for old in slots:
        namesakes[old.entry.run.task, old.entry.run.id].add(old, old.entry)
    for record in records:
        shelf = namesakes[record.run.task, record.run.id]
        if slot := _best(record, [(slot, slot.entry) for slot in shelf.near(record)], identity.same_run):
            slot.entry = joined(record, slot.entry)
            slot.logs.add(record.log)
        else:
            slots.append(slot := Slot(record, None, {record.log}))
        shelf.add(slot, slot.entry)
    # The surer rule goes first, so that a guess does not take the episode of another record.
    slots = _folded(slots, [slot for slot in slots if slot.entry.from_memory], identity.read_again, redactor)
    slots = _folded(slots, _last_of_their_logs(slots), identity.outgrown, redactor)
    if any(slot.entry.legacy for slot in slots):
        slots = _folded(slots, [slot for slot in slots if slot.entry.from_memory], identity.vouched_for, redactor)
    return slots


def _last_of_their_logs(slots: list[Slot]) -> list[Slot]:
    """A file that has lost several episodes of a task was written anew, and has not grown."""
    unclaimed = [slot for slot in slots if not slot.logs]
    lost = Counter((slot.entry.source, slot.entry.run.task) for slot in unclaimed)
    return [slot for slot in unclaimed if lost[slot.entry.source, slot.entry.run.task] == 1]


def _folded(slots: list[Slot], earlier: list[Slot], rule: Rule, redactor: Redactor) -> list[Slot]:
    """The slots without the new ones that a rule finds to be another reading of an earlier one."""
    if all(slot.stored for slot in slots):
        return slots
    # Redacted as today's records are, an episode has their words again.
    seen = {slot: replace(slot.entry, run=redacted(slot.entry.run, redactor)) for slot in earlier}
    shelf = _Shelf()
    for slot, entry in seen.items():
        shelf.add(slot, entry)
    kept = []
    for slot in slots:
        record = slot.entry
        near = [] if slot.stored else [other for other in shelf.near(record) if not other.logs & slot.logs]
        if found := _best(record, [(other, seen[other]) for other in near], rule):
            found.entry = joined(record, seen[found])
            found.logs |= slot.logs
            shelf.remove(found)
            shelf.remove(slot)
        else:
            kept.append(slot)
    return kept


def _best(record: Entry, candidates: list[tuple[Slot, Entry]], rule: Rule) -> Slot | None:
    """One episode at most takes a record, so that two runs never become one by way of a third."""
    fitting = [(slot, entry) for slot, entry in candidates if _is_open_to(slot, record) and rule(record, entry)]

    def closeness(candidate: tuple[Slot, Entry]) -> tuple[object, ...]:
        slot, old = candidate
        same_verdict = identity.logged(record.run) == identity.logged(old.run)
        return (
            covered_steps(record.run.steps, old.run.steps) if record.legacy != old.legacy else len(record.run.steps),
            record.run.task == old.run.task,
            same_verdict and record.run.steps == old.run.steps and record.run.time == old.run.time,
            record.log not in slot.logs,
            joined(record, old) is old,
            record.source == old.source,
            same_verdict,
            -abs(len(record.run.steps) - len(old.run.steps)),
        )

    if len(fitting) < 2:
        return fitting[0][0] if fitting else None
    return max(fitting, key=closeness)[0]


def _is_open_to(slot: Slot, record: Entry) -> bool:
    """A log may hold several states of one run. A memory holds each run once."""
    return not (record.from_memory and record.log in slot.logs)


class _Shelf:
    """Slots by what they have in common with the records that may be of their run."""

    def __init__(self) -> None:
        self._entries: dict[Slot, Entry] = {}

    def add(self, slot: Slot, entry: Entry) -> None:
        self._entries[slot] = entry
        if "_index" in vars(self):
            self._file(self._index, slot, entry)

    def remove(self, slot: Slot) -> None:
        if (entry := self._entries.pop(slot, None)) and "_index" in vars(self):
            for label in _labels(entry):
                self._index[label].pop(slot, None)

    def near(self, record: Entry) -> list[Slot]:
        if len(self._entries) <= _FEW:
            return list(self._entries)
        found = (islice(self._index.get(label, ()), _MOST_ALIKE) for label in _sought(record))
        return list(dict.fromkeys(slot for slots in found for slot in slots))

    @cached_property
    def _index(self) -> dict[object, dict[Slot, None]]:
        index: dict[object, dict[Slot, None]] = defaultdict(dict)
        for slot, entry in self._entries.items():
            self._file(index, slot, entry)
        return index

    @staticmethod
    def _file(index: dict[object, dict[Slot, None]], slot: Slot, entry: Entry) -> None:
        for label in _labels(entry):
            index[label][slot] = None


def _labels(entry: Entry) -> Iterator[object]:
    beginnings = _beginnings(entry)
    yield from _traits(entry)
    yield "ends near", beginnings[-1]
    yield from (("begins", beginning) for beginning in beginnings)


def _sought(record: Entry) -> Iterator[object]:
    beginnings = _beginnings(record)
    yield from _traits(record)
    yield "begins", beginnings[-1]
    yield from (("ends near", beginning) for beginning in beginnings)


def _traits(entry: Entry) -> Iterator[object]:
    run = entry.run
    actions, results = (hash(tuple(getattr(step, part) for step in run.steps)) for part in ("action", "observation"))
    yield "whole", run.task, actions, results, run.time, identity.logged(run)
    yield "id", run.task, stem(run.id)
    yield "id", stem(run.id)
    yield "results", results
    yield "length", run.task, len(run.steps)
    yield "log", run.task, entry.source
    yield "log", entry.source


def _beginnings(entry: Entry) -> list[int]:
    """Hashes of the first 0, 1, 2, 4, ... actions."""
    actions = tuple(step.action for step in entry.run.steps)
    lengths = [0, *(1 << power for power in range(len(actions).bit_length()))]
    return [hash((entry.run.task, actions[:length])) for length in lengths]
