"""A person's word on lessons."""

from collections.abc import Iterable

from msgspec.structs import astuple, replace

from gamerdb.records import Note
from gamerdb.redaction import Redactor
from gamerdb.store.engine import Connection, sql
from gamerdb.store.entries import microseconds, now
from gamerdb.store.likeness import hides


def read_notes(connection: Connection, scope: str | None = None) -> list[Note]:
    """The notes of one scope or of all, oldest first, removed ones included."""
    return [Note(*row) for row in connection.execute(sql("notes"), {"scope": scope}).fetchall()]


def standing(notes: Iterable[Note], scope: str) -> tuple[Note, ...]:
    return tuple(note for note in notes if note.scope == scope and not note.removed)


def write_notes(connection: Connection, notes: Iterable[Note], redactor: Redactor) -> int:
    """Keep the later word on each scope and id, and count those that changed. One with no time is written now."""
    kept = {(note.scope, note.id): note for note in read_notes(connection)}
    changed = {}
    for given in notes:
        old = kept.get(name := (given.scope, given.id))
        written = given.written_at
        if written is None:
            # The other word may come from a machine whose clock is ahead.
            written = max(now() / 1e6, (old.written_at or 0) + 1e-3 if old else 0)
        note = replace(
            given,
            text=redactor.text(given.text),
            tool=redactor.text(given.tool),
            written_at=microseconds(written) / 1e6,
        )
        if old is None or _is_later(note, old):
            kept[name] = changed[name] = note
    for note in changed.values():
        connection.execute(sql("delete_note"), [note.scope, note.id])
        connection.execute(sql("append_note"), [*astuple(note)[:-1], microseconds(note.written_at or 0)])
    return len(changed)


def _is_later(note: Note, other: Note) -> bool:
    if note.written_at != other.written_at:
        return (note.written_at or 0) > (other.written_at or 0)
    return hides(note.text, other.text) or (not hides(other.text, note.text) and repr(note) > repr(other))
