"""A Gymnasium wrapper."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, SupportsFloat

from xxhash import xxh3_64_hexdigest

from gamerdb.episode import Episode
from gamerdb.errors import import_extra
from gamerdb.formats.labels import checked_tags, scope_named
from gamerdb.integrations.link import Link, MemoryOrPath, advice_for, failsafe
from gamerdb.memory import FilePath
from gamerdb.text import as_text

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gymnasium")

Info = dict[str, Any]

_SUCCESS_KEYS = ("is_success", "success", "won")
_LONGEST_ARRAY_TEXT = 4096
_PRIZE = 2
"""A last reward of so many times the best before it is a prize, and no step like the others."""


class RecordAndAdvise(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Records every episode, and puts the advice for the next step in `info["advice"]`.

    `task` is a name, or a function of what `reset` returned; by default the environment's id. `action_name` turns an
    action into the text that advice shows. `success` judges an ended episode by its total reward and last `info`.
    `scope` says whose episodes they are.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        memory: MemoryOrPath = "memory.gamerdb",
        *,
        task: str | Callable[[Any, Info], str] | None = None,
        action_name: Callable[[Any], Any] = as_text,
        success: Callable[[float, Info], bool | None] | None = None,
        scope: FilePath | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            memory=memory,
            task=task,
            action_name=action_name,
            success=success,
            scope=scope,
            tags=tags,
            _disable_deepcopy=True,
        )
        gymnasium.Wrapper.__init__(self, env)
        self.episode_id: str | None = None
        """The id of the episode that the last `reset` began."""
        self._link = Link(memory)
        self._task = task or (env.spec.id if env.spec else type(env.unwrapped).__name__)
        self._threshold = env.spec.reward_threshold if env.spec else None
        self._tags = checked_tags(tags)
        self._scope = scope_named(scope)
        self._action_name = action_name
        self._success = success
        self._episode: Episode | None = None
        self._total = 0.0
        self._best_reward: float | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        self._interrupt()
        observation, info = self.env.reset(seed=seed, options=options)
        self.episode_id, self._total, self._best_reward = None, 0.0, None
        with failsafe("begin the episode"):
            task = self._task(observation, info) if callable(self._task) else self._task
            self._episode = self._link.memory.episode(
                task, observation=_seen(observation), scope=self._scope, tags=self._tags, same_problem=True
            )
            self.episode_id = self._episode.id
        return observation, info | {"advice": advice_for(self._episode)}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if episode := self._episode:
            success, is_at_goal = None, False
            with failsafe("judge the episode"):
                gain, best = float(reward), self._best_reward
                is_at_goal = terminated and self._is_goal(gain)
                self._total, self._best_reward = self._total + gain, gain if best is None else max(best, gain)
                if terminated or truncated:
                    success = self._success(self._total, info) if self._success else self._verdict(info, is_at_goal)
            with failsafe("record the step"):
                is_fatal = terminated and success is not None and not (success or is_at_goal) and float(reward) <= 0
                error = bool(info.get("error") or is_fatal)
                episode.step(self._action_name(action), _seen(observation), reward=float(reward), error=error)
            if terminated or truncated:
                self._episode = None
                with failsafe("store the episode"):
                    episode.finish(success, score=self._total or None, truncated=not terminated)
        return observation, reward, terminated, truncated, info | {"advice": advice_for(self._episode)}

    def close(self) -> None:
        self._interrupt()
        self.env.close()

    def _is_goal(self, reward: float) -> bool:
        """Whether an ending is what the game was for, by its reward beside those before it."""
        best = self._best_reward
        if reward < 0:
            # Where even good play loses points at every step, the aim is to end it.
            return reward == best and self._threshold is not None and self._threshold < 0
        return reward > (best or 0) and reward >= _PRIZE * (best or 0)

    def _verdict(self, info: Info, is_at_goal: bool) -> bool | None:
        """A threshold is for the mean of many episodes, so one that reaches its goal from afar may fall below it."""
        for key in _SUCCESS_KEYS:
            if key in info:
                return bool(info[key])
        return None if self._threshold is None else is_at_goal or self._total >= self._threshold

    def _interrupt(self) -> None:
        episode, self._episode = self._episode, None
        with failsafe("store the episode"):
            if episode and episode.trajectory.steps:
                episode.finish(truncated=True)
            elif episode:
                episode.discard()


def _seen(observation: object) -> str:
    """Frames of pixels would swell the file, and a digest tells them apart as well."""
    text = as_text(observation) or ""
    if isinstance(observation, str) or len(text) <= _LONGEST_ARRAY_TEXT:
        return text
    return f"digest {xxh3_64_hexdigest(text.encode())}"
