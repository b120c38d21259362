"""The one spelling of actions, tools and results, shared by logs and live agents."""

import re
import shlex
from collections.abc import Mapping

from gamerdb.formats.errors import failed
from gamerdb.formats.fields import dig
from gamerdb.formats.shell import SHELLS, begins_command, command_tool, script_in, words
from gamerdb.records import ADVICE_CLOSING, ADVICE_HEADER, ADVICE_OPENING, NEXT_ACTION, NOT_AGAIN, Step
from gamerdb.text import as_json, as_text, from_json, storable

_COMMAND_ARGUMENTS = ("command", "cmd", "keystrokes", "commands")
_FOLDER_ARGUMENTS = ("workdir", "working_directory", "dir_path", "directory")
_LEADING_ARGUMENTS = ("command", "file_path", "filePath", "path")  # So that a shortened edit still names its file.
_SHELL_NARRATION = words(
    "description duration explanation justification max_output_length max_output_tokens summary timeout timeout_ms "
    "type yield_time_ms initial_wait requires_approval shellId"
)
_NARRATION = frozenset({"thought", "thoughts", "security_risk", "task_progress"})
_NARRATION_BY_TOOL = {
    "agent": {"description"},
    "attempt_completion": {"result"},
    "report_intent": {"intent"},
    "task": {"description"},
    "todowrite": {"todos"},
    "transfer_to_human_agents": {"summary"},
    "update_plan": {"plan", "explanation"},
}

_TEXT_BLOCKS = ("text", "input_text", "output_text")
_MEDIA_BLOCKS = words(
    "audio computer_screenshot file-data image image-data image-url image_url input_audio input_file input_image media"
)
_INLINE_IMAGE = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=]{100,}")
_FIRST_WORD = re.compile(r"[^\s({\[]+")
_EDITOR_COMMAND = re.compile(r'[^\s(]*edit[^\s(]*\(command="(\w+)"', re.IGNORECASE)
_ADVICE_LINE = rf'- .*|\d+\. ".*|\(the first .*|.*:(?=\r?\n(?:- |1\. "))|{NEXT_ACTION} .*|{NOT_AGAIN} ".*'
_ADVICE = re.compile(rf"{re.escape(ADVICE_HEADER)}(?:\r?\n(?:{_ADVICE_LINE}))*")
_FRAMED_ADVICE = re.compile(rf"\n?{re.escape(ADVICE_OPENING)}(?s:.*?)(?:\n{ADVICE_CLOSING}|\Z)")


def tool_of(action: str) -> str:
    """What an action is an instance of: a call's name, a shell command's program, or else the first word."""
    match = _FIRST_WORD.search(action)
    if not match:
        return action
    word = match[0]
    if not action.startswith("(", match.end()):
        return command_tool(action) if begins_command(word) else word
    if word.lower() in SHELLS and (script := script_in(action)):
        return command_tool(script)
    return f"{word} {editor[1]}" if (editor := _EDITOR_COMMAND.match(action)) else word


def call_action(name: str, arguments: object = None) -> str:
    """A call as `name(a=1, b="x")`, or as `Bash(ls -l)` for a shell. `arguments` is a mapping or its JSON text."""
    name = as_text(name) or ""
    given = from_json(arguments)
    if not isinstance(given, Mapping):
        return f"{name}({(as_text(given) or '').strip()})"
    narration = _NARRATION_BY_TOOL.get(name.lower(), ())
    kept = {str(key): value for key, value in given.items() if key not in _NARRATION and key not in narration}
    parts = []
    if name.lower() in SHELLS and (key := next((key for key in _COMMAND_ARGUMENTS if kept.get(key)), None)):
        parts.append(_command(kept.pop(key), key))
        kept = {key: value for key, value in kept.items() if value and key not in _SHELL_NARRATION}
        if folder := next((key for key in _FOLDER_ARGUMENTS if key in kept), None):
            parts[0] = f"cd {kept.pop(folder)} && {parts[0]}"
    order = sorted(kept, key=lambda key: (key not in _LEADING_ARGUMENTS, key))
    parts += [f"{key}={as_json(_whole_numbers(kept[key]))}" for key in order]
    return storable(f"{name}({', '.join(parts)})")


def call_step(
    name: str, arguments: object, result: object, error: bool | None = None, exit_code: int | None = None
) -> Step:
    """A tool call and its result. Without an `error` flag, the result itself tells whether the call failed."""
    action = call_action(name, arguments)
    observation = result_text(result)
    tool = tool_of(action) if _FIRST_WORD.fullmatch(name) else storable(name)
    return Step(action, tool, observation, error=failed(action, observation, error, exit_code))


def result_text(content: object) -> str | None:
    """A result or a message's content as text, without gamerdb's own advice. Of blocks, only the text is kept."""
    blocks = [content] if isinstance(content, dict) else content
    if isinstance(blocks, list) and any(map(_is_block, blocks)) and all(dig(block, "type") for block in blocks):
        content = "\n".join(map(_block_text, blocks))
    text = as_text(content)
    if text and ";base64," in text:
        text = _INLINE_IMAGE.sub("[image]", text)
    if text and ADVICE_OPENING in text:
        text = _FRAMED_ADVICE.sub("", text)
    return _ADVICE.sub("", text).strip() if text and ADVICE_HEADER in text else text


def _is_block(block: object) -> bool:
    kind = str(dig(block, "type"))
    return dig(block, "text") is not None if kind in _TEXT_BLOCKS else kind in _MEDIA_BLOCKS


def _block_text(block: Mapping[str, object]) -> str:
    return as_text(block.get("text", f"[{block['type']}]") if _is_block(block) else block) or ""


def _command(command: object, key: str) -> str:
    if not isinstance(command, list):
        return str(command).strip()
    parts = [str(part) for part in command]
    if key == "commands":
        return "\n".join(parts)
    return parts[2].strip() if len(parts) == 3 and parts[1] in ("-c", "-lc") else shlex.join(parts)


def _whole_numbers(value: object) -> object:
    """Models write 250 and 250.0 for the same amount."""
    if isinstance(value, Mapping):
        return {str(key): _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
