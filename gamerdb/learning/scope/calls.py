"""An episode's calls as lessons see them: which program failed, saying what, and what followed until it worked."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from gamerdb.formats.calls import parse_call
from gamerdb.formats.errors import failed, never_ran
from gamerdb.formats.shell import program_of, script_in, words
from gamerdb.formats.shell_syntax import split_commands
from gamerdb.learning import tuning
from gamerdb.learning.scope.circumstances import Circumstances, Surroundings
from gamerdb.learning.scope.headlines import headline
from gamerdb.records import RESPOND, Step, Trajectory

_LOOKS = words(
    "awk basename cat cmp comm cut df diff dirname du echo file find glob grep head jq ls md5sum nl printf ps pwd read "
    "rg sed sha256sum sort stat tail tr tree type uniq wc which zcat"
)
_LOOKING_TOOL = re.compile(
    r"(?:get|list|search|find|read|view|think|todo)|git (?:diff|log|show|status)|command -v|.* view$"
)
_EDITS = re.compile(r"(?i)cat >|sed -i|tee$|.*(?:edit|write|patch)")
_PREPARES = words(". cd export set source")


class Call(NamedTuple):
    place: int
    step: Step
    tool: str
    """Of a command with several programs, the one that does its work."""
    error: str | None
    """The headline of a real error."""
    circumstances: Circumstances


def calls_of(run: Trajectory) -> list[Call]:
    """Without messages, and without what is flagged although it never ran or only found nothing."""
    surroundings, calls = Surroundings(run), []
    for place, step in enumerate(run.steps):
        error = error_of(step)
        has_run = error is not None or not (step.error or never_ran(step.observation))
        if step.action != RESPOND and has_run:
            tool = working_tool(step.action, step.tool or "", error)
            calls.append(Call(place, step, tool, error, surroundings.of(step.action)))
        surroundings.advance(step)
    return calls


def relative_run(run: Trajectory) -> Trajectory:
    return replace(run, steps=tuple(relative(step, run.project) for step in run.steps)) if run.project else run


def relative(step: Step, project: str | None) -> Step:
    """Paths count from the project, so that two checkouts agree."""
    if not project or len(project) < 2:
        return step

    def shortened(text: str) -> str:
        return text.replace(f"cd {project} && ", "").replace(f"{project}/", "").replace(f"{project}\\\\", "")

    observation = shortened(step.observation) if step.error and step.observation else step.observation
    return replace(step, action=shortened(step.action), observation=observation)


def error_of(step: Step) -> str | None:
    return headline(step.observation or "") if step.error and failed(step.action, step.observation, True) else None


def working_tool(action: str, tool: str, error: str | None = None) -> str:
    """In `cat > x.py <<EOF ... EOF && python x.py` it is the script that fails, unless the error names another."""
    programs = programs_in(action, tool)
    named = [program for program in programs if error and error.startswith(f"{program.split()[0]}:")]
    return (named or [program for program in programs if not only_looks(program)] or [tool])[-1]


@lru_cache(maxsize=4096)
def programs_in(action: str, tool: str) -> list[str]:
    if parse_call(action) or not re.search(r"[\n;&|]", action):
        return [tool]
    programs = filter(None, map(program_of, split_commands(script_in(action))))
    return [program for program in programs if program not in _PREPARES] or [tool]


@lru_cache(maxsize=4096)
def only_looks(tool: str) -> bool:
    return tool.lower() in _LOOKS or bool(_LOOKING_TOOL.match(tool.lower()))


def edits(tool: str) -> bool:
    return bool(_EDITS.match(tool))


def aftermath(calls: Sequence[Call], index: int) -> tuple[list[Call], bool]:
    """The calls that worked after an error, up to the first of its own tool, and whether there was such a one."""
    following = []
    for call in calls[index + 1 : index + 1 + tuning.FIX_WITHIN]:
        if call.error is None:
            following.append(call)
            if call.tool == calls[index].tool:
                return following, True
    return following, False
