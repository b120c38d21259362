"""What put a kind of failure right: what came before the next call that worked, or what was done in its place."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gamerdb.formats.calls import parse_call
from gamerdb.formats.shell import script_in
from gamerdb.learning import tuning
from gamerdb.learning.scope.calls import Call, aftermath, edits, only_looks, programs_in
from gamerdb.text import code

_LONGEST_COMMAND = 120
_LONGEST_LINE = 70
_LEAST_SHARE = 0.3
_SHORTEST_NAME = 6
_NAME = re.compile(r"""-{0,2}[A-Za-z_]\w*(?:[.=-]\w+)*(?:=['"][\w.-]{1,20}['"])?""")


class Mishap(NamedTuple):
    owner: int
    calls: Sequence[Call]
    """Those of its episode."""
    number: int

    @property
    def call(self) -> Call:
        return self.calls[self.number]


class Fix(NamedTuple):
    tool: str
    action: str
    """The command that mended it, where several sessions ran the same. Otherwise the tool."""
    sentence: str
    owners: int
    is_specific: bool


class _Attempt(NamedTuple):
    mishap: Mishap
    call: Call


def tools_that_mended(calls: Sequence[Call], index: int) -> dict[tuple[str, str], Call]:
    """Each tool that may have put an error right, and how: `first`, `changed`, `again` or `instead`."""
    failed, (following, is_mended) = calls[index], aftermath(calls, index)
    if not is_mended:
        others = [call for call in following if not edits(call.tool)]
        acting = others if only_looks(failed.tool) else [call for call in others if not only_looks(call.tool)]
        return {("instead", call.tool): call for call in acting[:1]}
    *between, last = following
    found = {("first", call.step.tool or ""): call for call in between}
    if last.step.tool != failed.tool and len(programs_in(last.step.action, "")) > 1:
        found["first", last.step.tool or ""] = last
    elif last.step.action != failed.step.action:
        found["changed", failed.tool] = last
    return found or {("again", failed.tool): last}


def fix_of(mishaps: Sequence[Mishap], is_firm: bool) -> Fix | None:
    """The way out that the most owners took. Looking around is one only if it was all that they did.

    After a mere slip agents go on with their work, so another tool is a way out only if it is akin to the first, or
    if the first was bound to fail and most took it.
    """
    ways: dict[tuple[str, str], list[_Attempt]] = defaultdict(list)
    for mishap in mishaps:
        found = tools_that_mended(mishap.calls, mishap.number)
        acts = any(how == "changed" or not only_looks(tool) for how, tool in found)
        for (how, tool), call in found.items():
            is_aside = how == "instead" and not is_firm and not _is_akin(call, mishap.call)
            if not (is_aside or (acts and how == "first" and only_looks(tool))):
                ways[how, tool].append(_Attempt(mishap, call))
    if not ways:
        return None
    how, tool = max(ways, key=lambda way: (_owners(ways[way]), way[0] == "changed", way[0] != "instead"))
    attempts = ways[how, tool]
    owners, everyone = _owners(attempts), _owners(attempt for each in ways.values() for attempt in each)
    if owners < max(tuning.LEAST_OWNERS, _LEAST_SHARE * everyone):
        return None
    is_minority = 2 * owners <= len({mishap.owner for mishap in mishaps})
    if how == "instead" and is_minority and not any(_is_akin(each.call, each.mishap.call) for each in attempts):
        return None
    is_command = parse_call(attempts[0].call.step.action) is None
    command = _commonest(attempts, (_command(attempt.call) for attempt in attempts))
    dropped = _commonest(attempts, map(_dropped_words, attempts)) if how == "changed" else None
    if dropped and (not command or dropped[1] > command[1]):
        return Fix(tool, tool, f"It worked without {code(dropped[0])}", dropped[1], True)
    if command and how != "again" and not edits(tool):
        wording = "Running {} first put it right" if how == "first" else "{} worked instead"
        return Fix(tool, command[0], wording.format(code(command[0])), command[1], True)
    if how in ("first", "changed") and (addition := _addition(attempts)):
        return Fix(tool, tool, f"Adding {code(addition[0])} put it right", addition[1], True)
    if how == "changed" and (argument := _commonest(attempts, map(_changed_arguments, attempts))):
        return Fix(tool, tool, f"It worked with another {code(argument[0])}", argument[1], False)
    wordings = {
        "first": "An edit with {} put it right" if edits(tool) else "Using {} first put it right",
        "changed": "{} worked with other arguments",
        "again": "{} worked on another try",
        "instead": "{} worked instead",
    }
    return Fix(
        tool,
        tool,
        wordings[how].format(code(tool)),
        owners,
        how != "changed" and not edits(tool) and not (how == "first" and is_command),
    )


def _command(call: Call) -> list[str]:
    """A call's own values are its owner's. A short command is the same for everyone who shares it."""
    script = "" if parse_call(call.step.action) else script_in(call.step.action).strip()
    return [script] if script and len(script) <= _LONGEST_COMMAND and "\n" not in script else []


def _changed_arguments(attempt: _Attempt) -> list[str]:
    before, after = (parse_call(call.step.action) for call in (attempt.mishap.call, attempt.call))
    return [name for name in after[1] if after[1][name] != before[1].get(name)] if before and after else []


def _dropped_words(attempt: _Attempt) -> list[str]:
    before, after = (" ".join(_command(call)).split() for call in (attempt.mishap.call, attempt.call))
    kept = {word.rpartition("/")[2] for word in after}
    return [word for word in before if word.rpartition("/")[2] not in kept] if after else []


def _is_akin(one: Call, other: Call) -> bool:
    """Whether two tools share half the words of their names."""
    words, others = (set(re.findall(r"[a-z]{4,}", call.tool.lower())) for call in (one, other))
    return bool(words & others) and 2 * len(words & others) >= max(len(words), len(others))


def _addition(attempts: Sequence[_Attempt]) -> tuple[str, int] | None:
    """The name that the most fixes brought into their sessions, within the line that they most often wrote it in."""
    scripts = ["" if parse_call(attempt.call.step.action) else attempt.call.step.action for attempt in attempts]
    news = []
    for (mishap, _), script in zip(attempts, scripts, strict=True):
        earlier = "\n".join(call.step.action for call in mishap.calls[: mishap.number + 1])
        news.append([name for name in set(_NAME.findall(script)) if not name.isalpha() and name not in earlier])
    error = attempts[0].mishap.call.error or ""
    name = _commonest(attempts, news, preferred=lambda name: (name in error, f"{name}(" in scripts[0]))
    if name is None or len(name[0]) < _SHORTEST_NAME:
        return None
    lines = (
        [line.strip() for line in script.splitlines() if name[0] in _NAME.findall(line) and _is_whole(line)]
        for script in scripts
    )
    line = _commonest(attempts, lines)
    return (line[0] if line and 2 * line[1] >= name[1] else name[0]), name[1]


def _is_whole(line: str) -> bool:
    return len(line) <= _LONGEST_LINE and line.count("(") == line.count(")")


def _commonest(
    attempts: Sequence[_Attempt],
    texts: Iterable[list[str]],
    preferred: Callable[[str], tuple[bool, ...]] = lambda _: (),
) -> tuple[str, int] | None:
    """The text that the most owners had, if they are enough, and their number."""
    pairs = {(text, attempt.mishap.owner) for attempt, each in zip(attempts, texts, strict=True) for text in each}
    counts = Counter(text for text, _ in pairs)
    best = max(counts, key=lambda text: (counts[text], preferred(text), len(text), text), default="")
    is_shared = counts[best] >= max(tuning.LEAST_OWNERS, _LEAST_SHARE * _owners(attempts))
    return (best, counts[best]) if is_shared else None


def _owners(attempts: Iterable[_Attempt]) -> int:
    return len({attempt.mishap.owner for attempt in attempts})
