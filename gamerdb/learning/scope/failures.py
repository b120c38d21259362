"""Kinds of failure: where they happen, under what condition, what mends them, and whether they still do."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_hexdigest

from gamerdb.formats.calls import parse_call
from gamerdb.learning import tuning
from gamerdb.learning.scope.calls import Call, aftermath, edits, only_looks, programs_in
from gamerdb.learning.scope.conditions import Condition, conditions_of
from gamerdb.learning.scope.examples import Example, is_conversation
from gamerdb.learning.scope.fixes import Fix, Mishap, fix_of
from gamerdb.learning.scope.headlines import FAILING_CHECKS, GAP, kind_of_error, says_missing, shared_wording
from gamerdb.learning.scope.templates import template_of
from gamerdb.learning.scope.wording import lesson_text
from gamerdb.records import Sighting
from gamerdb.text import code

_SIGHTINGS_KEPT = 5
_OWN_KIND = 3
"""From this many owners on, a missing thing is a kind of its own: one module is not any other."""
_COMMON = 5
"""From this many owners on, a command's error is worth knowing of even without a condition or a fix."""
_LUCKY = 0.05
_VAGUE = 0.5
_SLIPS = re.compile(r"(?:Syntax|Indentation|Name|Attribute|Type|Index|Key)Error|syntax error")
_NO_SUCH_FILE = "No such file"
_ID = re.compile(r"[^\s'\"(),]*[\d@][^\s'\"(),]*(?<![.:])")


class Failure(msgspec.Struct, frozen=True):
    id: str
    kind: str
    tool: str
    error: str
    text: str
    is_lesson: bool
    """Several owners have met it, it is not the work itself, and it has neither stopped happening nor faded."""
    is_minor: bool
    """A slip, or too vague to be of use before it happens."""
    conditions: tuple[Condition, ...]
    """Under any of them calls of the tool mostly fail so. One without clauses says that they always do."""
    fix: Fix | None
    errors: int
    episodes: int
    wasted: int
    """Steps, from each error up to the next call that worked."""
    worth: float
    last_seen: float
    sightings: list[Sighting]
    steps: list[tuple[int, int]]
    """The number of the example and the place, of each error."""


def kinds_of(call_tool: str, action: str, error: str) -> tuple[str, str]:
    """The kinds that an error may be of, the narrow one first. What a command says does not depend on the program."""
    tool = call_tool if parse_call(action) or error in ("", FAILING_CHECKS) else ""
    masked = _without_arguments(error, action)
    return f"{tool}\n{masked.lower()}", f"{tool}\n{kind_of_error(masked)}"


def failure_id(kind: str) -> str:
    """Also the id of its lesson."""
    return xxh3_64_hexdigest(kind.encode())[:8]


def learn_failures(examples: Sequence[Example], calls: Sequence[Sequence[Call]]) -> list[Failure]:
    """`calls` are those of each example."""
    sound: dict[str, list[tuple[int, Call]]] = defaultdict(list)
    errors = []
    for number, own in enumerate(calls):
        for index, call in enumerate(own):
            if call.error is None:
                # An error names one program of a pipeline, and a call that works speaks for all of them.
                for program in {call.tool, *programs_in(call.step.action, call.step.tool or "")}:
                    sound[program].append((number, call))
            else:
                errors.append(
                    (
                        number,
                        Mishap(examples[number].owner, own, index),
                        kinds_of(call.tool, call.step.action, call.error),
                    )
                )
    owners = Counter(kind for kind, _ in {(kind, mishap.owner) for _, mishap, kinds in errors for kind in kinds})
    grouped: dict[str, list[tuple[int, Mishap]]] = defaultdict(list)
    for number, mishap, (narrow, wide) in errors:
        is_missing = narrow.startswith("\n") and says_missing(narrow)
        is_own_kind = (
            is_missing and owners[narrow] >= _OWN_KIND and (3 * owners[narrow] >= owners[wide] or "'" in narrow)
        )
        grouped[narrow if is_own_kind else wide].append((number, mishap))
    return [_failure(kind, found, examples, sound) for kind, found in grouped.items()]


def _failure(
    kind: str, found: list[tuple[int, Mishap]], examples: Sequence[Example], sound: dict[str, list[tuple[int, Call]]]
) -> Failure:
    mishaps = [mishap for _, mishap in found]
    one_each = {mishap.owner: mishap.call for mishap in mishaps}
    tools = Counter(call.tool for call in one_each.values())
    tool = tools.most_common(1)[0][0]
    error = shared_wording([_without_arguments(call.error or "", call.step.action) for call in one_each.values()])
    numbers = sorted({number for number, _ in found})
    latest = examples[numbers[-1]]
    is_shared = len(one_each) >= tuning.LEAST_OWNERS and error != FAILING_CHECKS

    failed = [(number, mishap.call) for number, mishap in found if mishap.call.tool == tool]
    worked = sound[tool]
    bad, good = ([(examples[number].owner, call.circumstances) for number, call in each] for each in (failed, worked))
    conditions = conditions_of(bad, good, error) if is_shared else ()
    if is_shared and _is_outage(worked, failed, conditions, examples):
        worked, conditions = [], conditions_of(bad, [], error)
    is_always = bool(conditions) and not conditions[0].clauses
    fix = fix_of(mishaps, bool(conditions) and not _is_slip(tool, error)) if is_shared else None
    is_over = _is_retired(numbers, worked, conditions) or (is_always and _has_faded(latest.age, numbers))

    wasted = [_wasted(mishap) for mishap in mishaps]
    recent = sum(
        steps * 0.5 ** (examples[number].age / (4 * tuning.FADE))
        for (number, _), steps in zip(found, wasted, strict=True)
    )
    is_specific = bool(conditions) or (fix is not None and fix.is_specific)
    if kind.startswith("\n"):
        speaks_for_itself = GAP not in error and len(one_each) >= _COMMON
    else:
        speaks_for_itself = fix is not None or not says_missing(error)  # A tool's refusal mostly states its rule.
    is_session = latest.run.project or (kind.startswith("\n") and len(numbers) == len(one_each))
    noun = "session" if is_session else "customer" if is_conversation(latest.run) else "task"
    return Failure(
        id=failure_id(kind),
        kind=kind,
        tool=tool,
        error=error,
        text=lesson_text(_subject(tool, mishaps), error, len(one_each), noun, conditions, fix),
        is_lesson=is_shared and not is_over and (bool(conditions) or error.strip(GAP) != ""),
        is_minor=not is_always and (_is_slip(tool, error) or not (is_specific or speaks_for_itself)),
        conditions=conditions,
        fix=fix,
        errors=len(found),
        episodes=len(numbers),
        wasted=sum(wasted),
        # One agent that is stuck does not make a lesson valuable.
        worth=recent / len(found) * len(one_each) * (1 if is_specific else _VAGUE),
        last_seen=latest.run.time or 0.0,
        sightings=_sightings(found, examples),
        steps=[(number, mishap.call.place) for number, mishap in found],
    )


def _is_slip(tool: str, error: str) -> bool:
    """A typo in code, or a wrong guess at a file's name."""
    return bool(_SLIPS.match(error)) or (_NO_SUCH_FILE in error and (only_looks(tool) or tool == "rm"))


def _subject(tool: str, mishaps: Sequence[Mishap]) -> str:
    """A script that sessions write for themselves has whatever name they give it."""
    one_each = {mishap.owner: mishap for mishap in mishaps}.values()
    if 2 * sum(map(_runs_own_script, one_each)) > len(one_each):
        return f"A new script such as {code(tool)}"
    is_usual = 2 * sum(mishap.call.tool == tool for mishap in one_each) > len(one_each)
    return code(tool) if is_usual else f"{code(tool)}, like other commands,"


def _runs_own_script(mishap: Mishap) -> bool:
    tool, earlier = mishap.call.tool, (call.step for call in mishap.calls[: mishap.number + 1])
    writes = (step.action for step in earlier if edits(step.tool or "") and step.tool != "sed -i")
    return "." in tool and any(tool in action.partition("\n")[0] for action in writes)


def _without_arguments(error: str, action: str) -> str:
    """Where a tool's error repeats a value of the call, or has an id, that is about its owner."""
    if parse_call(action) is None:
        return error
    for value in template_of(action).values:
        if len(value.text) > 2:
            error = re.sub(rf"(?<![\w-]){re.escape(value.text[:200])}(?![\w-])", GAP, error)
    return _ID.sub(GAP, error)


def _is_outage(
    worked: list[tuple[int, Call]],
    failed: list[tuple[int, Call]],
    conditions: Sequence[Condition],
    examples: Sequence[Example],
) -> bool:
    """A tool that has since failed several times running, for no known cause, has changed since it worked."""
    last = (worked[-1][0], worked[-1][1].place) if worked else (-1, -1)
    since = [
        examples[number].owner
        for number, call in failed
        if (number, call.place) > last
        and not any(each.clauses and each.holds(call.circumstances) for each in conditions)
    ]
    return len(since) >= tuning.RUN and len(set(since)) >= tuning.LEAST_OWNERS


def _is_retired(numbers: list[int], worked: list[tuple[int, Call]], conditions: Sequence[Condition]) -> bool:
    """Whether it has been put to the test since, and passed too often for luck."""
    tests = [
        number
        for number, call in worked
        if not conditions or any(each.holds(call.circumstances) for each in conditions)
    ]
    passed = [number for number in tests if number > numbers[-1]]
    rate = len(numbers) / len({*numbers, *(number for number in tests if numbers[0] < number < numbers[-1])})
    if rate >= tuning.FIRM and len(numbers) >= tuning.LEAST_OWNERS and (conditions or _is_one_spell(numbers, tests)):
        return len(passed) >= tuning.RUN
    rate = len(numbers) / len({*numbers, *(number for number in tests if number < numbers[-1])})
    return len(passed) >= tuning.RUN and (1 - rate) ** len(set(passed)) < _LUCKY**2


def _is_one_spell(numbers: list[int], tests: list[int]) -> bool:
    """Whether calls failed and none worked, episode after episode, as in an outage."""
    return len(set(numbers) - set(tests)) >= tuning.RUN or not any(number < numbers[-1] for number in tests)


def _has_faded(age: int, numbers: list[int]) -> bool:
    """A warning against every use of a tool keeps agents from finding that it works again. A condition does not."""
    return age >= max(tuning.FADE, 3 * (numbers[-1] - numbers[0]) / len(numbers))


def _wasted(mishap: Mishap) -> int:
    following, is_mended = aftermath(mishap.calls, mishap.number)
    later_errors = [
        call.place for call in mishap.calls[mishap.number + 1 : mishap.number + tuning.FIX_WITHIN] if call.error
    ]
    return min([following[-1].place, *later_errors]) - mishap.call.place if is_mended else 1


def _sightings(found: list[tuple[int, Mishap]], examples: Sequence[Example]) -> list[Sighting]:
    first = dict(reversed(found))
    runs = ((examples[number].run, mishap) for number, mishap in first.items())
    return [Sighting(run.task, run.id or "", mishap.call.place + 1) for run, mishap in runs][:_SIGHTINGS_KEPT]
