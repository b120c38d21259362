"""What coding agents' sessions share: a project, a file that grows, and branches that the user went back on."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from gamerdb.formats.chat import read_events
from gamerdb.formats.events import Event, Said
from gamerdb.formats.facts import Facts
from gamerdb.formats.log import Log
from gamerdb.formats.projects import project_of
from gamerdb.formats.prompts import task_in
from gamerdb.records import Trajectory
from gamerdb.text import storable

END_OF_TURN = Said("assistant", "")
"""An empty last word: the text before it was the agent's answer."""


class Session:
    """A reader fills it in, record by record."""

    def __init__(self, agent: str, name: str | None = None) -> None:
        self.agent = agent
        self.id = name
        self.cwd: object = None
        self.events: list[Event] = []
        self.facts = Facts()

    def episode(self, log: Log | None = None) -> Trajectory:
        chat = read_events(self.events, "talk", session=True, log=log)
        # A session that goes on from a summary may act before the user speaks.
        asked = (task_in(event.text) for event in self.events if isinstance(event, Said) and event.role == "user")
        goal = chat.goal or next(filter(None, asked), None)
        episode = replace(chat, id=self.id, goal=goal, task="" if goal else f"{self.agent}/{self.id}")
        return in_project(self.facts.onto(episode), self.cwd)


def episodes_of(sessions: Iterable[Session], log: Log) -> Iterator[Trajectory]:
    """A session in which the agent did nothing is no episode."""
    return (episode for session in sessions if (episode := session.episode(log)).steps)


def in_project(episode: Trajectory, cwd: object) -> Trajectory:
    if not isinstance(cwd, str) or not cwd.strip():
        return episode
    scope, folder = project_of(cwd)
    return replace(episode, scope=storable(scope), project=storable(folder))


class Node(NamedTuple):
    """A record of a session that is a tree."""

    id: str | None
    parent: str | None
    is_turn: bool
    """It is a message of the main conversation."""
    is_prompt: bool
    """The user typed it."""


class Tree(Session):
    """A session whose records each name the one that they follow."""

    def __init__(self, agent: str, name: str | None = None) -> None:
        super().__init__(agent, name)
        self._nodes: list[Node] = []
        self._happened: list[list[Event]] = []

    def grow(self, node: Node, happened: Iterable[Event]) -> None:
        self._happened.append(list(happened))
        self._nodes.append(node)

    def route(self) -> list[Event]:
        """What happened, without the branches that were abandoned."""
        left = _abandoned(self._nodes)
        return [event for place, each in enumerate(self._happened) if place not in left for event in each]

    def episode(self, log: Log | None = None) -> Trajectory:
        self.events = self.route()
        return super().episode(log)


def _abandoned(nodes: list[Node]) -> set[int]:
    """The places of the records that the user went back on, by sending a new prompt from an earlier point.

    Other side branches stay: parallel calls make them, and so do links that were never written.
    """
    start = -1
    parents: list[int] = []
    places: dict[str | None, int] = {}
    for place, node in enumerate(nodes):
        restarts = node.is_prompt and node.id is not None and node.parent is None
        parents.append(start if restarts else places.get(node.parent, place - 1))
        if node.id is not None:
            places.setdefault(node.id, place)
    place = max((place for place, node in enumerate(nodes) if node.is_turn), default=start)
    leads_to_prompt = {place: False}
    """For each record on the way to the last turn: whether the next turn on that way is a prompt."""
    while place != start:
        leads_to_prompt[parents[place]] = nodes[place].is_prompt if nodes[place].is_turn else leads_to_prompt[place]
        place = parents[place]
    left: set[int] = set()
    for place, parent in enumerate(parents):
        if place not in leads_to_prompt and (parent in left or leads_to_prompt.get(parent)):
            left.add(place)
    return left
