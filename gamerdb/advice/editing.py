"""A person's word on lessons: adding one of their own, and muting any."""

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from gamerdb.advice.advisors import Advisors
from gamerdb.errors import InputError, NotFoundError
from gamerdb.records import DEFAULT_SCOPE, Note
from gamerdb.redaction import Redactor
from gamerdb.store import listing
from gamerdb.store.file import MemoryFile
from gamerdb.store.notes import read_notes, write_notes
from gamerdb.text import as_text, quote

_LONGEST_LESSON = 500


def scopes_with_lessons(file: MemoryFile, scope: str | None) -> list[str]:
    """The scope that is given, or else each that has an episode or a note."""
    if scope:
        return [scope]
    with file.reading() as connection:
        noted = {note.scope for note in read_notes(connection)}
    return sorted(noted | {row["scope"] for row in listing.scopes(file)})


def add_lesson(file: MemoryFile, scope: str | None, redactor: Redactor, text: str, tool: str | None) -> str:
    text = " ".join(text.split())
    if len(text) > _LONGEST_LESSON:
        raise InputError(f"A lesson has at most {_LONGEST_LESSON} characters, and this has {len(text):,}.")
    scopes = scopes_with_lessons(file, scope) or [DEFAULT_SCOPE]
    if len(scopes) > 1:
        raise InputError(f"The memory has {len(scopes)} scopes. Choose the lesson's with --scope (scope=).")
    name = xxh3_64_hexdigest(f"{tool}\n{redactor.text(text)}".encode())[:8]
    with file.writing() as connection:
        write_notes(connection, [Note(scopes[0], name, text, as_text(tool))], redactor)
    return name


def mute_lesson(
    file: MemoryFile, scope: str | None, redactor: Redactor, advisors: Advisors, lesson_id: str, muted: bool
) -> None:
    notes = []
    for name in scopes_with_lessons(file, scope):
        known = advisors.scope(name).graph.scope
        own = [note for note in known.notes if note.id == lesson_id]
        if own or any(failure.id == lesson_id for failure in known.knowledge.failures):
            notes.append(replace(own[0] if own else Note(name, lesson_id), muted=muted, written_at=None))
    if not notes:
        raise NotFoundError(f"There is no lesson {quote(str(lesson_id))}. `gamerdb lessons` lists their ids.")
    with file.writing() as connection:
        write_notes(connection, notes, redactor)
