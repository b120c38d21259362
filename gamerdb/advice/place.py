"""Following a running episode through the situations of its task."""

from collections import Counter

import numpy as np

from gamerdb.learning.arrays import ALL_BITS, mix
from gamerdb.learning.model import Values
from gamerdb.learning.observations import as_read, fingerprint
from gamerdb.learning.situated import Situated
from gamerdb.learning.situations import Level, score_key, situation_key
from gamerdb.records import Step, gain

_UNKNOWN_ACTION = ALL_BITS


class Place:
    """Works out, one step at a time, what `keys_along` works out for stored episodes."""

    def __init__(self, model: Situated, values: Values, observation: str | None) -> None:
        self._model = model
        self._values = values
        self._times: Counter[int] = Counter()
        self._progress = self._sum = self.score = 0.0
        self._passed = 0
        self.has_looked = observation is not None
        """Whether the episode has said what it saw where it now stands."""
        self.situations: list[int | None]
        """By `Level`. None where the memory has never been."""
        usual = model.history.episodes.seen.item(model.paths.episode[model.best_opening[0]])
        self._arrive(0, usual if observation is None else self._fingerprint(observation))
        self.trail = [self.situations[Level.EXACT]]
        """The exact situation at the start and after each step."""

    def nearest(self) -> list[tuple[Level, int]]:
        """The situations to ask the graph about, the finest first. The whole task stands in where they are new."""
        levels = [Level.EXACT, Level.UNSEEN] if self.has_looked else [Level.UNSEEN]
        if all(self.situations[level] is None for level in levels):
            levels = [Level.ANYWHERE]
        return [(level, situation) for level in levels if (situation := self.situations[level]) is not None]

    def advance(self, step: Step) -> None:
        model = self._model
        number = model.history.actions.numbers.get(step.action)
        seen, error = self._fingerprint(step.observation), step.error
        reward, self._progress = gain(step, self._progress)
        is_only_named = not error and step.observation is None and step.reward is None and step.progress is None
        usual = None
        if is_only_named and number is not None:
            # A step of which only the action is known goes as its best try here did, or else as it usually does.
            choice = self.choices(number)[Level.UNSEEN]
            usual = self._values.after_action.item(number) if choice is None else self._values.took.next.item(choice)
            best = model.best_step[self.choices(number)[Level.ANYWHERE] if choice is None else choice]
            like, steps = model.paths.step[best], model.history.steps
            seen, reward, error = steps.seen.item(like), steps.reward.item(like), steps.error.item(like)
        if model.scores.logged[0]:
            self._sum += reward
        if not error:
            self._pass(number, seen)
            self.has_looked = step.observation is not None
        if usual is not None:
            self.situations[Level.UNSEEN] = usual
        self.trail.append(self.situations[Level.EXACT])

    def choices(self, number: int) -> list[int | None]:
        """This action's choice at each level."""
        find = self._model.choices.find
        return [None if situation is None else find(situation, number) for situation in self.situations]

    def _pass(self, number: int | None, seen: int) -> None:
        model, action = self._model, _UNKNOWN_ACTION if number is None else number + 1
        self.score = max(self.score, round(self._sum, 9), 0.0 if number is None else model.scores.marks.item(number))
        if (event := mix(action, self._times[action])) in model.milestone_events:
            self._passed = self._passed + event & ALL_BITS
        self._times[action] += 1
        self._arrive(action, seen)

    def _fingerprint(self, observation: str | None) -> int:
        return fingerprint(as_read(observation), self._model.history.recurring.get(0))

    def _arrive(self, action: int, seen: int) -> None:
        parts = action, seen, int(score_key(np.array(self.score))), self._passed, int(self._model.shows_state[0])
        self.situations = [self._model.choices.find_situation(situation_key(level, 0, *parts)) for level in Level]
