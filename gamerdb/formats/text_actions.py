"""Actions that a model wrote as text: ReAct, tags, and the shell blocks of coding agents."""

import re
from typing import Any, NamedTuple

from gamerdb.formats.errors import is_error
from gamerdb.formats.fields import first
from gamerdb.text import from_json

_THINKING = re.compile(r"\A.*</think>", re.DOTALL)
_FUNCTION_TAG = re.compile(r"<function=([^>\n]{1,200})>")
_PARAMETER_TAG = re.compile(r"<parameter=([^>\n]{1,200})>")
_LABEL = re.compile(r"^[ *]*(Thought|Action Input|Action|Observation|Final Answer) ?\d*\**:\**", re.MULTILINE | re.I)
_SHELL_BLOCK = re.compile(r"```(?:bash|sh|mswea_bash_command)[ \t]*\n(.*?)(?:\n```|\Z)", re.DOTALL)
_RESULT_LABEL = re.compile(r"\A\s*(?:Observation ?\d*|OBSERVATION|API output|EXECUTION RESULT of \[\w+\]):\s*")
_REFUSAL = re.compile(
    r"(?:Instruction:\s*)?(?:Nothing happen|No known action|Unknown action|Invalid [Aa]ction|Could not "
    r"|You can(?:'t|not) |The action is not (?:valid|recognized)|I don't (?:understand|know the word)"
    r"|That's not a verb|Your proposed edit has introduced|No replacement was performed|\[!: \w+ error)"
)
_CLINE_TOOLS = (
    "access_mcp_resource|apply_diff|ask_followup_question|attempt_completion|browser_action|codebase_search"
    "|execute_command|insert_content|list_code_definition_names|list_files|new_task|plan_mode_respond|read_file"
    "|replace_in_file|search_and_replace|search_files|switch_mode|update_todo_list|use_mcp_tool|web_fetch|write_to_file"
)
_CLINE_CALL = re.compile(rf"<({_CLINE_TOOLS})>\s*(?=<)")
_OPENING_TAG = re.compile(r"\s*<(\w+)>")
_CLINE_LABEL = re.compile(r"\[\w+(?: (?s:.*?))?\] Result:\s*")
_FENCED = re.compile(r"^```\w*[ \t]*\n(.*?)(?:\n```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)


class Written(NamedTuple):
    """A bare action, or with `arguments` the name of a call."""

    action: str
    arguments: Any = None


def written_actions(text: str) -> list[Written]:
    """The actions that a message marks as such. Talk has none."""
    text = _THINKING.sub("", text)
    if functions := _parts(_FUNCTION_TAG, text):
        return [Written(name, _parameters(body)) for name, body in functions]
    if calls := [call for body in tagged("tool_call", text) if (call := _json_call(body))]:
        return calls
    if actions := tagged("action", text):
        return [_json_call(actions[-1]) or Written(actions[-1])] if actions[-1] else []
    if tag := _CLINE_CALL.search(text):  # Only a message's first call is run.
        return [Written(tag[1], _elements(text[tag.end() :].partition(f"</{tag[1]}>")[0]))]
    if commands := _terminal_commands(text):
        return [commands]
    return [action for action, _ in react_steps(text)[:1]]


def react_steps(text: str) -> list[tuple[Written, str | None]]:
    """Each `Action:` of a text, with the `Observation:` that follows it."""
    parts = [(label.lower(), body.strip()) for label, body in _parts(_LABEL, text)]
    if not (_LABEL.match(text.lstrip()) or any(label != "action" for label, _ in parts)):
        return []
    steps: list[tuple[Written, str | None]] = []
    for label, body in parts:
        if label == "action" and body:
            steps.append((_json_call(body) or Written(body.partition("\n\n")[0].strip("` \n") or body), None))
        elif label == "action input" and steps:
            steps[-1] = Written(steps[-1][0].action, body), None
        elif label == "observation" and steps:
            steps[-1] = steps[-1][0], body
    return steps


def shell_block(text: str) -> str | None:
    """The command of a message that has exactly one."""
    blocks = _SHELL_BLOCK.findall(text) or tagged("mswea_bash_command", text) or tagged("bash_code", text)
    return blocks[0].strip() if len(blocks) == 1 else None


def fenced_block(text: str) -> str | None:
    """SWE-agent runs a message's last code block."""
    return next((block.strip() for block in _FENCED.findall(text)[-1:]), None)


def tagged(tag: str, text: str) -> list[str]:
    return [part.partition(f"</{tag}>")[0].strip() for part in text.split(f"<{tag}>")[1:] if f"</{tag}>" in part]


def unlabelled(result: str) -> str:
    return _RESULT_LABEL.sub("", without_heading(result))


def without_heading(result: str) -> str:
    """Cline opens each result with `[read_file for 'a.py'] Result:`."""
    return result[heading.end() :] if (heading := _CLINE_LABEL.match(result)) else result


def is_refusal(observation: str | None) -> bool:
    """Whether a text environment turned the action down."""
    return bool(observation and _REFUSAL.match(observation.lstrip())) or is_error(observation)


def _parts(label: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    pieces = label.split(text)
    return list(zip(pieces[1::2], pieces[2::2], strict=True))


def _parameters(body: str) -> dict[str, str]:
    return {name: value.partition("</parameter>")[0].strip("\n") for name, value in _parts(_PARAMETER_TAG, body)}


def _elements(body: str) -> dict[str, str]:
    """Arguments as `<path>a.py</path>`. Their values are not escaped, so this is no XML."""
    found = {}
    while opening := _OPENING_TAG.match(body):
        value, _, body = body[opening.end() :].partition(f"</{opening[1]}>")
        found[opening[1]] = value.strip()
    return found


def _json_object(text: str) -> dict[str, Any]:
    value = from_json(text[text.find("{") : text.rfind("}") + 1])
    return value if isinstance(value, dict) else {}


def _json_call(text: str) -> Written | None:
    call = _json_object(text)
    name = first(call, "name", "action", "tool")
    arguments = first(call, "arguments", "action_input", "parameters", "args", "kwargs")
    return Written(name, arguments or {}) if isinstance(name, str) and name and text[0] in "{`" else None


def _terminal_commands(text: str) -> Written | None:
    """Terminus sends several commands at once and sees one screen, so they are one step."""
    reply = _json_object(text) if '"commands"' in text else {}
    commands = reply.get("commands") if isinstance(reply.get("commands"), list) else None
    keys = [str(command["keystrokes"]) for command in commands or () if "keystrokes" in dict(command or {})]
    keys = [line.strip() for line in keys or tagged("keystrokes", re.sub(r"<keystrokes [^<>]*>", "<keystrokes>", text))]
    if any(keys):
        return Written("bash_command", {"keystrokes": "\n".join(keys)})
    return Written("mark_task_complete", {}) if reply.get("task_complete") is True else None
