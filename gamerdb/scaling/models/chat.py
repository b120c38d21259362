"""An episode as chat messages. Each request begins with the one before it, unchanged."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from gamerdb.advice.prompt import untold
from gamerdb.formats.calls import parse_call
from gamerdb.records import Step
from gamerdb.scaling.protocols import Reply, Start, Turn

Message = dict[str, Any]

REFLECT = "That attempt failed. In two or three sentences, say what went wrong and what you will do differently."

_ROLE = "You are an agent that reaches a goal one action at a time."
_TEXT_REPLY = "Reply with your next action alone, on one line."
_CALL_REPLY = "Reply with one tool call at a time."
_NOT_RUN = "Not run: make one call at a time."
_CALL_FORM = 'Call a tool as name(argument=VALUE, ...), with each VALUE in JSON, such as "text" or 3. The tools are:'


def new_advice(turn: Turn) -> str:
    """The part of the advice that the conversation does not hold yet."""
    return untold(turn.advice.prompt, [reply.appended for reply in turn.replies], insist=True)


def conversation(
    start: Start, steps: Sequence[Step], closing: str, replies: Sequence[Reply] = (), *, native_calls: bool = False
) -> list[Message]:
    """The messages so far, with `closing` appended to the last. `replies` are those behind the steps."""
    tools = "\n".join([_CALL_FORM, *(json.dumps(tool.get("function", tool)) for tool in start.tools)])
    form = _CALL_REPLY if native_calls else _paragraphs(tools if start.tools else "", _TEXT_REPLY)
    messages: list[Message] = [
        {"role": "system", "content": _paragraphs(_ROLE, start.instructions, form)},
        {"role": "user", "content": _paragraphs(start.observation, f"Goal: {start.goal}")},
    ]
    for number, step in enumerate(steps):
        reply = replies[number] if replies else Reply(step.action)
        messages[-1]["content"] = _paragraphs(messages[-1]["content"], reply.appended)
        message = dict(reply.message or _message_for(step.action, number, native_calls))
        messages += [message, *_answers(message, step.observation or "(nothing)")]
    messages[-1]["content"] = _paragraphs(messages[-1]["content"], closing)
    return messages


def action_in(reply: str) -> str:
    """The action in what a model wrote: what follows its first "Action:", or else its first line."""
    reply = re.sub(r"(?s)\A.*</think>|<think>.*|```\w*\n", "", reply)
    labelled = re.search(r"(?im)^\W*action\W*?:[\s*]*(.*)", reply)
    line = (labelled[1] if labelled else reply.strip().partition("\n")[0]).strip()
    wrapped = re.fullmatch(r"""(`+|\*\*|["'])(.*)\1\.?""", line)
    return wrapped[2] if wrapped else line


def _message_for(action: str, number: int, native_calls: bool) -> Message:
    call = parse_call(action) if native_calls else None
    if call is None:
        return {"role": "assistant", "content": action}
    identifier = f"call{number:05}"  # Some servers insist on nine letters and digits.
    function = {"name": call[0], "arguments": json.dumps(call[1])}
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": identifier, "type": "function", "function": function}],
    }


def _answers(message: Message, observation: str) -> Iterator[Message]:
    """Providers require a result for every call, and only the first was taken."""
    calls = message.get("tool_calls") or ()
    for number, call in enumerate(calls):
        yield {"role": "tool", "tool_call_id": call["id"], "content": _NOT_RUN if number else observation}
    if not calls:
        yield {"role": "user", "content": observation}


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
