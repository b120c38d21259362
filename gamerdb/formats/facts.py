"""When an episode ran, with which model, and how many tokens it took, under the names that logs give them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from gamerdb.formats.fields import dig, first, plain_name
from gamerdb.formats.labels import read_count, read_time
from gamerdb.records import Trajectory
from gamerdb.text import storable

_TIMES = ("start_time", "startTime", "started_at", "timestamp", "created_at", "createdAt", "created", "ts")
_MODELS = ("model", "model_name", "modelID", "model_version", "modelVersion")
_USAGES = ("usage", "usage_metadata", "usageMetadata", "models_usage", "tokens")
_KEYS = frozenset((*_TIMES, *_MODELS, *_USAGES, "response_metadata"))
_READ = ("input_tokens", "prompt_tokens", "prompt_token_count", "input", "request_tokens")
_WRITTEN = ("output_tokens", "completion_tokens", "candidates_token_count", "output", "response_tokens")
_CACHED_APART = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cache_read",
    "cache_write",
    "input_tokens_cache_read",
    "input_tokens_cache_write",
    "input_cache_read",
    "input_cache_creation",
)
_THOUGHT_APART = ("thoughts_token_count", "thoughts", "reasoning")
_TOTALS = ("total_tokens", "total")
_COUNTS = frozenset((*_READ, *_WRITTEN, *_CACHED_APART, *_THOUGHT_APART, *_TOTALS))


class Facts:
    """Gathers what the parts of a log tell. A value that makes no sense is passed over."""

    def __init__(self) -> None:
        self._time: float | None = None
        self._models: Counter[str] = Counter()
        self._settled: list[tuple[int, int]] = []
        self._tokens: dict[object, tuple[int, int]] = {}

    def add(self, time: object = None, model: object = None, usage: object = None, reply: object = None) -> None:
        """Of several usages that name the same `reply`, the last counts."""
        if self._time is None:
            self._time = read_time(time)
        if isinstance(model, str) and model.strip():
            self._models[storable(model)] += 1
        if isinstance(usage, dict) and (tokens := _tokens(usage)):
            self._tokens[len(self._tokens) if reply is None else str(reply)] = tokens

    def settle(self, usage: object) -> None:
        """A total that takes the place of every usage since the last one."""
        if isinstance(usage, dict) and (tokens := _tokens(usage)):
            self._settled.append(tokens)
            self._tokens.clear()

    def add_from(self, part: object, reply: object = None) -> None:
        """Take whatever a record, a message or a response has under a usual name."""
        if isinstance(part, dict) and not _KEYS.isdisjoint(part):
            model = first(part, *_MODELS) or dig(part, "response_metadata", "model_name")
            self.add(first(part, *_TIMES), model, first(part, *_USAGES), reply)

    def onto(self, episode: Trajectory) -> Trajectory:
        """The episode with the facts that it lacks. Its model is the one that answered most often."""
        if episode.time is None and self._time is not None:
            episode = replace(episode, time=self._time)
        if self._models:
            episode = replace(episode, tags={"model": self._models.most_common(1)[0][0], **episode.tags})
        if episode.input_tokens is None and (tokens := [*self._settled, *self._tokens.values()]):
            read, written = map(sum, zip(*tokens, strict=True))
            episode = replace(episode, input_tokens=read, output_tokens=written)
        return episode


def with_facts(
    episode: Trajectory,
    parts: Iterable[object] = (),
    *,
    time: object = None,
    model: object = None,
    usage: object = None,
) -> Trajectory:
    """The episode with the facts that are given for the whole of it, or else with those of its parts."""
    whole, gathered = Facts(), Facts()
    whole.add(time, model, usage)
    for part in parts:
        gathered.add_from(part)
    return gathered.onto(whole.onto(episode))


def _tokens(usage: Mapping[str, Any]) -> tuple[int, int] | None:
    """Tokens read and written. Some providers count cached and thinking tokens apart, and others within."""
    if isinstance(cache := usage.get("cache"), dict):
        usage = {**usage, "cache_read": cache.get("read"), "cache_write": cache.get("write")}
    counts = {
        plain_name(key): read_count(value) or 0 for key, value in usage.items() if value and plain_name(key) in _COUNTS
    }
    read, written = first(counts, *_READ) or 0, (first(counts, *_WRITTEN) or 0) + (first(counts, *_THOUGHT_APART) or 0)
    if first(counts, *_TOTALS) != read + written:
        read += sum(counts.get(key, 0) for key in _CACHED_APART)
    return (read, written) if read or written else None
