"""Inspect AI's logs."""

from typing import Any

from msgspec.structs import replace

from gamerdb.formats.chat import read_chat
from gamerdb.formats.facts import with_facts
from gamerdb.formats.fields import dig, name_of, verdict
from gamerdb.formats.log import Format, Json, Log
from gamerdb.formats.readers.conversations import as_messages
from gamerdb.records import Trajectory

_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_ATTACHMENT = "attachment://"


def _attached(value: Any, attachments: Json) -> Any:
    if isinstance(value, dict):
        return {key: _attached(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_attached(item, attachments) for item in value]
    is_link = isinstance(value, str) and value.startswith(_ATTACHMENT)
    return attachments.get(value.removeprefix(_ATTACHMENT), value) if is_link else value


def _grade(sample: Json) -> float | None:
    """The first scorer's value, where it is a grade or a number. NaN stands for not scored."""
    value = dig(next(iter((sample.get("scores") or {}).values()), sample.get("score")), "value")
    if isinstance(value, str):
        return _GRADES.get(value.lower(), float(value) if value.replace(".", "", 1).isdecimal() else None)
    return value if isinstance(value, int | float) and value == value else None


def _read(record: Json, log: Log) -> list[Trajectory]:
    def read(sample: Json) -> Trajectory:
        attachments = sample.get("attachments") or {}
        messages, given = (_attached(sample.get(key), attachments) for key in ("messages", "input"))
        prompt = [message for message in messages or () if message.get("source") == "input"]
        chat = read_chat(
            [message for message in messages or () if message.get("source") != "input"], prompt=prompt, log=log
        )
        run = record["eval"]
        usages = [{"usage": usage} for usage in (sample.get("model_usage") or {}).values()]
        chat = with_facts(chat, usages, time=sample.get("started_at") or run.get("created"), model=run.get("model"))
        return replace(
            chat,
            task=f"{record['eval']['task']}/{name_of(sample['id'])}",
            goal=read_chat([], prompt=as_messages(given)).goal or chat.goal,
            id=name_of(sample.get("uuid")),
            truncated=bool(sample.get("limit")),
            **verdict(_grade(sample)),
        )

    return log.each("sample", record.get("samples") or (), read)


INSPECT = Format("inspect", lambda record: dig(record, "eval", "task"), _read)
