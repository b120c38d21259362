"""ALFWorld's household games, in AgentBoard's wording and with its scoring."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from gamerdb.errors import NotFoundError
from gamerdb.scaling.environments.alfworld.game import Game, Goal, is_played, read_game
from gamerdb.scaling.environments.alfworld.room import APPLIANCES, Room
from gamerdb.scaling.environments.subgoals import Subgoals, data_folder, read_labels
from gamerdb.scaling.protocols import Feedback, Start

CHECK = "check valid actions"
INVALID = "Nothing happens."

_GAMES = "json_2.1.1/valid_unseen"
_INSTRUCTIONS = f"""An action is one of these, where X is a thing and R a receptacle, each with its number:
go to R, open R, close R, take X from R, put X in/on R, clean X with R, heat X with R, cool X with R, use X, \
examine X, inventory, look, {CHECK}
You must go to a receptacle before you can use it, and you can carry one thing at a time."""


class AlfworldEnvironment:
    """Progress is matched subgoals / (subgoals + 1), and 1 on a win."""

    def __init__(self, task: str, game: Game, subgoals: Sequence[str]) -> None:
        self._task = task
        self._game = game
        self._patterns = subgoals
        self.reset()

    def reset(self) -> Start:
        self._room = Room(self._game)
        self._moves = self._room.moves()
        self._subgoals = Subgoals(self._patterns)
        self._view = self._room.overview()
        return Start(self._task, self._game.goal.sentence, self._view, _INSTRUCTIONS)

    def step(self, action: str) -> Feedback:
        action = " ".join(action.lower().removesuffix(".").split())
        action = re.sub(r"^move (.+) to ", r"put \1 in/on ", action)  # As newer releases of ALFWorld spell it.
        observation = self._take(action)
        matched, won = self._subgoals.matched(observation), self._room.is_won()
        progress = 1.0 if won else matched / (len(self._patterns) + 1)
        return Feedback(observation, progress, error=observation == INVALID, success=won, action=action)

    def valid_actions(self) -> Sequence[str]:
        return sorted([*self._moves, "look"])

    def useful_actions(self) -> Sequence[str]:
        """Moves that have to do with the goal, by common sense: nothing here knows where a thing is."""
        room, goal = self._room, self._game.goal
        appliances = APPLIANCES.get(goal.treatment or "", ())
        holding = room.types.get(room.held) == goal.thing
        useful = []
        for action in self._moves:
            verb, name = re.match(r"(go to|\w+) ?(\w+ \d+)?", action).groups("")  # type: ignore[union-attr]
            kind = room.types.get(name)
            if verb in ("go to", "open"):
                named = kind in (goal.target, *appliances)
                fitting = named or ((kind, goal.thing) in room.fits and (goal.under_lamp or not holding))
            elif verb == "put":
                fitting = not holding or room.types[action.partition(" in/on ")[2]] == goal.target
            else:
                fitting = verb in ("take", "use", goal.treatment) and kind in (goal.thing, goal.target)
            if fitting:
                useful.append(action)
        return useful

    def close(self) -> None:
        """A game holds nothing that must be released."""

    def _take(self, action: str) -> str:
        if action == CHECK:
            return f"Choose an action from these valid actions: {', '.join(self.valid_actions())}"
        if action == "look":
            return self._view  # AgentBoard shows again what the last `go to` or `open` showed.
        if action not in self._moves:
            return INVALID
        observation = self._moves[action]()
        self._moves = self._room.moves()
        if action.startswith(("go to ", "open ")):
            self._view = observation
        return observation


class _Info(msgspec.Struct):
    description: str


def tasks(data: Path | None) -> list[str]:
    """`KIND-THING-...-SCENE/TRIAL` for each of the unseen games."""
    folder = data_folder(data, "alfworld") / _GAMES
    files = filter(is_played, folder.glob("*/*/game.tw-pddl"))
    names = sorted(file.parent.relative_to(folder).as_posix() for file in files)
    if not names:
        raise NotFoundError(f"{folder} holds no ALFWorld games. See docs/environments.md for the data.")
    return names


def load(task: str, data: Path | None) -> AlfworldEnvironment:
    folder = data_folder(data, "alfworld")
    file = folder / _GAMES / task / "game.tw-pddl"
    if not file.is_file():
        raise NotFoundError(f"There is no ALFWorld task {task!r}.")
    game = read_game(file)
    if notice(data):
        return AlfworldEnvironment(task, game, _derived_subgoals(game.goal))
    for label in read_labels(folder / "test.jsonl", _Info):
        if label.additional_info.description == task:
            return AlfworldEnvironment(task, game, label.subgoals)
    raise NotFoundError(f"{folder / 'test.jsonl'} has no subgoals for {task}.")


def goal(task: str, data: Path | None) -> str:
    """A goal is worded in two ways, and set in several games."""
    return task.partition("/")[0].rpartition("-")[0]


def notice(data: Path | None) -> str:
    """What results on this suite must say about themselves."""
    if (data_folder(data, "alfworld") / "test.jsonl").exists():
        return ""
    return "Progress uses subgoals derived from each game's goal, not AgentBoard's: alfworld/test.jsonl is absent."


def _derived_subgoals(goal: Goal) -> list[str]:
    thing, target = (rf"{kind.removesuffix('type')} \d+" for kind in (goal.thing, goal.target))
    subgoals = [rf"you see .*\b{thing}", rf"You pick up the {thing}"]
    if goal.treatment:
        subgoals.append(rf"You {goal.treatment} the {thing}")
    if goal.under_lamp:
        subgoals.append(rf"you see .*\b{target}")
    if goal.count > 1:
        subgoals.append(rf"You put the {thing} in/on the {target}")
    return subgoals
