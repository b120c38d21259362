"""Telling from a call's result whether it failed, never ran, or only found nothing."""

import re
from typing import Any

from gamerdb.formats.shell import program_of, script_in, words
from gamerdb.formats.shell_syntax import Command, split_commands
from gamerdb.text import from_json

_LOOKED_AT = 300
_ERROR_START = re.compile(
    r"""\s*(?:
        (?i:(?:tool[ ])?(?:error|exception|fatal))(?:[ ]*(?:$|[:!(\[])|[ ](?:\d|-|(?!handling)[a-z]+ing\b))
      | Error[ ](?:in|on|from|while|when|occurred|code)\b
      | [\w.]+(?:Error|Exception)[:(]
      | Traceback[ ]\(most | <(?:tool_use_)?error> | \[(?:ERROR|[Ee]rror)\] | An[ ]error[ ]occurred | Failed[ ]to[ ]
      | Invalid[ ]\w | (?:\w+[ ]){1,2}not[ ]found\b | (?:.*\n){0,3}\S*sh:[ ].*command[ ]not[ ]found
      | The[ ]tool[ ]execution[ ]failed | apply_patch[ ]verification[ ]failed | Command[ ]execution[ ]was[ ]not[ ]succ
    )""",
    re.VERBOSE,
)
_EXIT_CODE = re.compile(
    r"^(?:<returncode>|Exit [Cc]ode:? |(?:Process|Command) exited with code |<(?:shellId: \S+ )?\w+ with exit code "
    r"|\[?(?:The c|C)ommand \w+ with exit code )(-?\d{1,12})",
    re.MULTILINE,
)
_EXIT_CODE_KEYS = ("exit_code", "exitCode", "returncode", "return_code")
_NUMBER = re.compile(r"(-?\d{1,12})(?:\.0)?")
_STATUS_KEYS = ("status", "response_status", "result_status", "responseStatus")

_NEVER_RAN = re.compile(
    r"""\s*(?:<tool_use_error>|<error>|\{"error":[ ]?"|Error:[ ])?(?:
      # Claude Code
        The[ ]user[ ]doesn't[ ]want[ ]to[ ](?:proceed|take[ ]this) | \[(?:Request|Tool[ ](?:call|use))[ ]interrupted
      | Claude[ ]requested[ ]permissions[ ] | Permission[ ](?:to[ ]use|for[ ]this)[ ](?s:.*?)(?:been|was)[ ]denied
      | This[ ](?:Bash[ ])?command[ ](?:contains[ ]multiple[ ]operations.*)?requires?[ ]approval
      | Sibling[ ]tool[ ]call[ ]errored | Cancelled:[ ]parallel[ ]tool[ ]call | Streaming[ ]fallback[ ]-
      | (?:Exit[ ]code[ ]\d+\n)\[Request[ ]interrupted | Interrupted[ ]by[ ]user | Tool[ ]permission[ ]request[ ]failed
      # Codex
      | (?:(?:exec[ ]command|patch)[ ])?rejected[ ]by[ ]user | (?:Wall[ ]time.*\n)?aborted(?:[ ]by[ ]user|\s*\Z)
      | \w+[ ]failed.*Rejected\(.*rejected[ ]by[ ]user
      # Gemini CLI, Qwen Code, Copilot CLI, OpenCode, Cline and pi
      | \[Operation[ ]Cancelled\] | Command[ ]was[ ]cancelled[ ]by[ ]user
      | Permission[ ]denied[ ](?:and[ ]could[ ]not[ ]request|because[ ]no[ ]interactive)
      | Task[ ]was[ ]interrupted[ ]before[ ]this[ ]tool
      | (?:The[ ]u|U)ser[ ](?:has[ ])?(?:rejected|denied|declined|cancell?ed|did[ ]not[ ]allow)[ ](?:this[ ]|the[ ])?
        (?:tool|operation|permission[ ]to[ ]use|execution|MCP[ ]tool)
      | Skipping[ ]tool[ ].*due[ ]to[ ]user[ ]rejecting | Skipped[ ]due[ ]to[ ]queued[ ]user | Operation[ ]aborted\s*\Z
      # Frameworks
      | (?:The[ ]t|This[ ]t|T)ool[ ](?:call|execution|use)[ ](?:was[ ]|is[ ])?
        (?:not[ ]approved|denied|rejected|cancell?ed|aborted|interrupted(?![ ]by[ ]an[ ]error)|requires[ ]confirmation)
      | Tool[ ](?:was[ ])?not[ ]executed | (?:[\w.]+\.)?(?:GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred
                                                          |CancelledError|KeyboardInterrupt)(?:[:(]|\s*\Z)
    )""",
    re.VERBOSE,
)

_SEARCHES = words("ack ag egrep fgrep findstr grep lsof pgrep pidof rg test type which zgrep") | {
    "command -v",
    "git check-ignore",
    "git grep",
}
_COMPARISONS = frozenset(("cmp", "diff", "git diff"))
_ONLY_SHOW = words("cat cd cut echo find head ls nl printf pwd sed sort tail tr uniq wc") | {"git log", "git status"}
_MAY_SEARCH = re.compile(r"grep|diff|check-ignore|\[ |\b(?:ack|ag|cmp|command|findstr|lsof|pidof|rg|test|type|which) ")
_SEARCHING_TOOL = re.compile(r"(?i)(?:\w*[_.])?search\w*\(")
_NO_MATCH = re.compile(r"(?i)(?:\w*error: )*(?:no (?:[\w ]{1,40} found|results|matches)|.{1,60}' not found\.?$)")
_FRAME = re.compile(
    r"</?(?:output|returncode|untrusted_context)>|^(?:Chunk ID|Wall time|Original token count|Process Group PGID"
    r"|Command|Directory|Signal|Background PIDs): .*|^(?:Output|Stdout|Stderr|Error):(?: \((?:empty|none)\))?"
    r"|^\(no output\)",
    re.MULTILINE,
)
_COMPLAINT = re.compile(r"^(?:\S*/)?([\w-]+): (?!warning|no \S+ in |.*binary file matches)", re.MULTILINE)
_COMPLAINERS = words("bash error fatal sh usage xargs zsh")
_ERROR_LINE = re.compile(
    r"^(?![-+<> @]|.*(?i:warning:)).*?(?:Traceback \(most|(?:Error|Exception)\b|\b(?i:error|fatal|panic)[:\[ ]"
    r"|\bFAIL|\bERR|\bfailed\b|No such file|No module named|not found|Permission denied)",
    re.MULTILINE,
)


def failed(action: str, observation: str | None, flag: bool | None = None, exit_code: int | None = None) -> bool:
    """Whether a step is a real error. Where the log has no `flag` and no `exit_code`, the observation tells."""
    if (exit_code := _whole_number(exit_code)) is not None:
        flag = bool(flag or exit_code)
    if not (is_error(observation) if flag is None else flag):
        return False
    return not never_ran(observation) and not found_nothing(action, observation, exit_code)


def is_error(result: str | None) -> bool:
    """Whether a tool's result says that the call failed: by an exit code, an error field, or its first words."""
    if not result:
        return False
    fields = _fields(result)
    if (code := _exit_code(result, fields)) is not None:
        return code != 0
    return bool(_ERROR_START.match(result[:_LOOKED_AT])) if fields is None else _reports_error(fields)


def never_ran(observation: str | None) -> bool:
    """Whether a result says that the call was declined, cancelled, interrupted or paused for approval."""
    return bool(observation and _NEVER_RAN.match(observation))


def found_nothing(action: str, observation: str | None, exit_code: int | None = None) -> bool:
    """Whether a flag, or a shell's exit code 1, only means that a search had no match or that a comparison differed.

    The code is read from the observation unless it is given. Where neither has one, only silence counts.
    """
    script, output = script_in(action), observation or ""
    if _SEARCHING_TOOL.match(action):
        return bool(_NO_MATCH.match(output))
    if not _MAY_SEARCH.search(script):
        return False
    fields = _fields(output)
    code = _exit_code(output, fields) if exit_code is None else exit_code
    if fields is not None and fields.keys() & {"output", "stdout", "stderr"}:
        output = "\n".join(str(fields.get(key) or "") for key in ("output", "stdout", "stderr"))
    output = _FRAME.sub("", _EXIT_CODE.sub("", output)).strip(" \r\n.>]")
    commands = list(split_commands(script))
    programs = {_program(command) for command in commands}
    if code not in (1, 123 if "xargs" in script else 1) and (code is not None or output):
        return False
    *earlier, last = _deciding(commands) or [""]
    asking = _SEARCHES | _COMPARISONS
    if last not in asking and not (asking.intersection(earlier) and (not output or last in _ONLY_SHOW)):
        return False
    if any(name.lower() in _COMPLAINERS or name in programs for name in _COMPLAINT.findall(output)):
        return False
    # What was only shown, such as source code, may well speak of errors.
    return programs <= asking | _ONLY_SHOW or not _ERROR_LINE.search(output)


def _deciding(commands: list[Command]) -> list[str]:
    """The programs whose exit code can be the script's: the end of each pipeline in its last `&&` chain."""
    programs: list[str] = []
    for command in commands:
        if command.after == "|":
            del programs[-1:]
        elif command.after != "&&":
            programs.clear()
        programs.append(_program(command))
    return programs


def _program(command: Command) -> str:
    program = program_of(command) or ""
    return next((word for word in command.words if word in _SEARCHES), program) if program == "xargs" else program


def _fields(result: str) -> dict[str, Any] | None:
    return fields if result[:1] == "{" and isinstance(fields := from_json(result), dict) else None


def _exit_code(result: str, fields: dict[str, Any] | None) -> int | None:
    if fields is None:
        stated = _EXIT_CODE.search(result[:_LOOKED_AT]) or _EXIT_CODE.search(result[-_LOOKED_AT:])
        return int(stated[1]) if stated else None
    places = [place for place in (fields, fields.get("metadata")) if isinstance(place, dict)]
    codes = (_whole_number(place[key]) for place in places for key in _EXIT_CODE_KEYS if key in place)
    return next((code for code in codes if code is not None), None)


def _whole_number(value: object) -> int | None:
    """Exports also write 1 as "1" or 1.0."""
    return int(number[1]) if value is not None and (number := _NUMBER.fullmatch(str(value))) else None


def _reports_error(fields: dict[str, Any]) -> bool:
    if any(fields.get(key) for key in ("error", "is_error", "isError")) or fields.get("success") is False:
        return True
    # A status of "failed" is often that of the job or payment which the call looked up.
    if any(str(fields.get(key)).lower() == "error" for key in _STATUS_KEYS):
        return True
    output = fields.get("output", fields.get("result"))
    return isinstance(output, str) and bool(_ERROR_START.match(output[:_LOOKED_AT]))
