"""OpenHands: a list of events, or an evaluation's line that holds one."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from gamerdb.formats.chat import read_events
from gamerdb.formats.events import Call, Event, Result, Said
from gamerdb.formats.facts import Facts, with_facts
from gamerdb.formats.fields import dig, digest, first, flag, name_of
from gamerdb.formats.log import Format, Json, Log, Record
from gamerdb.formats.messages import events
from gamerdb.formats.outcomes import swe_bench_verdict
from gamerdb.records import Trajectory

_NOISE = ("system", "null", "change_agent_state", "recall", "condensation", "condensation_request")
_TOOLS = {"run": "execute_bash", "run_ipython": "execute_ipython_cell"}
_BOOKKEEPING = ("confirmation_state", "impl_source", "include_extra", "is_confirmed", "keep_prompt", "kind")


def _events(event: Json) -> Iterable[Event]:
    if "kind" in event:
        return _sdk_events(event)
    action = event.get("action")
    if action == "message":
        text = dig(event, "args", "content") or event.get("message")
        return events({"role": event["source"], "content": text}) if event["source"] in ("user", "agent") else ()
    if action and action not in _NOISE and event.get("source") == "agent":
        return [_call(event)]
    if event.get("observation") in (None, "null", "agent_state_changed") or event.get("cause") is None:
        return ()
    code = dig(event, "extras", "metadata", "exit_code") or dig(event, "extras", "exit_code")
    kind = event["observation"]
    result = Result(
        event.get("content") or "", name_of(event["cause"]), kind == "error" or None, exit_code=code or None
    )
    return [] if kind == "recall" else [result._replace(ran=kind != "user_rejected")]


def _call(event: Json) -> Call:
    """The call as the model made it, or else as OpenHands translated it."""
    name = name_of(event.get("id"))
    origin = event.get("tool_call_metadata")
    for choice in dig(origin, "model_response", "choices") or ():
        for call in events(choice["message"]):
            if isinstance(call, Call) and call.id == dig(origin, "tool_call_id"):
                return call._replace(id=name)
    arguments = {key: value for key, value in (event.get("args") or {}).items() if value and key not in _BOOKKEEPING}
    return Call(str(_TOOLS.get(event["action"], event["action"])), arguments, name)


def _sdk_events(event: Json) -> Iterable[Event]:
    call = name_of(event.get("tool_call_id"))
    if event["kind"] == "MessageEvent":
        return (each for each in events(event["llm_message"]) if isinstance(each, Said))
    if event["kind"] == "ActionEvent":
        return [Call(event["tool_name"], dig(event, "tool_call", "arguments") or event.get("action"), call)]
    seen = event.get("observation") or {}
    failed = bool(event["kind"] != "ObservationEvent" or seen.get("is_error"))
    content, ran = (
        first(seen, "content", "output") or event.get("error") or "",
        event["kind"] != "UserRejectObservation",
    )
    return [Result(content, call, failed, exit_code=seen.get("exit_code"), ran=ran)] if call else ()


def _is_event(event: Json) -> bool:
    in_sdk = str(event.get("kind")).endswith("Event")
    has_body = {"action", "args"} <= event.keys() or {"observation", "extras"} <= event.keys()
    return event.get("source") in ("user", "agent", "environment") and (in_sdk or has_body)


def _note_facts(event: Json, facts: Facts) -> None:
    """A call's observation repeats the response that made the call."""
    facts.add(event.get("timestamp"))
    response = dig(event, "tool_call_metadata", "model_response")
    facts.add_from(response, dig(response, "id"))


def _read_events(records: Iterator[Record], log: Log) -> Iterator[Trajectory]:
    happened: list[Event] = []
    facts, began = Facts(), None
    for record in records:
        with log.reading(record):
            began = began or record.value.get("timestamp")
            happened += _events(record.value)
            _note_facts(record.value, facts)
    chat = facts.onto(read_events(happened, log=log))
    if chat.steps and (chat.goal or len(happened) > 1):  # A session's folder keeps each event in a file of its own.
        yield replace(chat, id=digest(began), task="" if chat.goal else f"openhands/{digest(began)}")


def _history(record: Json) -> list[Json]:
    """Early versions paired each action with its observation."""
    return [event for item in record["history"] or () for event in (item if isinstance(item, list) else [item])]


def _recognises_run(record: Json) -> bool:
    return any(map(_is_event, _history(record)[:5])) or {"history", "instance_id", "test_result"} <= record.keys()


def _read_run(record: Json, log: Log) -> Iterator[Trajectory]:
    chat = read_events([each for event in _history(record) for each in _events(event)], log=log)
    facts = Facts()
    for event in _history(record):
        _note_facts(event, facts)
    usage = dig(record, "metrics", "accumulated_token_usage")
    chat = facts.onto(with_facts(chat, model=dig(record, "metadata", "llm_config", "model"), usage=usage))
    task = name_of(record.get("instance_id")) or ""
    reports = (record.get("report"), dig(record, "test_result", "report"), record.get("test_result"), record)
    resolved = next((found for report in reports if (found := dig(report, "resolved")) is not None), None)
    outcome = swe_bench_verdict(log, task) if resolved is None else {"success": flag(resolved, "resolved")}
    yield replace(chat, task=task, truncated="maximum iteration" in str(record.get("error")).lower(), **outcome)


EVENTS = Format("openhands", _is_event, read_all=_read_events)
EVALUATION = Format("openhands-eval", _recognises_run, _read_run)
