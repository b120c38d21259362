"""Where an episode stands, as facts that hold none of its values and so mean the same in every task."""

import re
from functools import lru_cache

from gamerdb.formats.shell import words
from gamerdb.learning.scope.goals import Vocabulary
from gamerdb.learning.scope.templates import template_of
from gamerdb.learning.scope.told import Told
from gamerdb.learning.things import kind_of
from gamerdb.records import RESPOND, Step, Trajectory

ALWAYS = "always"
TALK = ("the user says", "the agent says")
_PLAIN_WORD = re.compile(r"\b[a-z]{3,}\b(?![ _-]?\d)")
_COMMON = words(
    "all and any are but can could don for from have just like need not please that the there this was what will "
    "with would you your"
)
_LONGEST_TEXT = 600


class Moment:
    """Follows one episode, stored or live."""

    def __init__(self, start: Trajectory, vocabulary: Vocabulary) -> None:
        self.told = Told(start, vocabulary)
        things = {f"the goal says '{kind}'" for kind in self.told.roles}
        # A person's opening words are too various to learn from. A goal that is built around things is not.
        self._goal = _word_facts("the goal says", start.goal or "") - things if things else frozenset()
        self._lasting = {ALWAYS}
        self._handled: dict[str, str] = {}
        self._call = {"nothing has been done"}
        self._now = frozenset({"it is the start"})
        self._tool = ""

    def advance(self, step: Step) -> None:
        self.told.advance(step)
        tool, observation, roles = step.tool or "", step.observation or "", self.told.roles
        if step.action == RESPOND:
            asked = _word_facts(TALK[1], (step.message or "")[-_LONGEST_TEXT // 2 :])
            self._now = _word_facts(TALK[0], observation) | asked | {"the user has spoken"}
        elif step.error:
            # In a world of things, what was in view stays in view.
            self._now = (self._now if roles else frozenset()) | {"the last action failed", f"{tool} has just failed"}
        else:
            self._now = frozenset() if observation[:1] in ("{", "[") else _word_facts("it sees", observation)
            self._call = {f"the last call was {tool}"}
            if tool == self._tool:
                self._call.add(f"{tool} was just repeated")
            self._tool = tool
            self._lasting.add(f"{tool} has been used")
            for value in template_of(step.action).values if roles else ():
                if role := roles.get(kind_of(value.text)):
                    self._handled[role] = f"{role} was last handled by {tool}"
                    self._call.add(f"the last call was on {role}")

    def facts(self) -> set[str]:
        facts = {*self._lasting, *self._call, *self._now}
        if roles := list(self.told.roles.values()):
            stage = self._handled.get(roles[0], f"{roles[0]} is untouched")
            facts.update(self._goal, self._handled.values(), [f"{stage}, and {fact}" for fact in self._goal])
            facts.update(f"{role} has been seen" for role in self.told.seen)
            facts.update(f"{role} is in view" for role in roles if f"in view: {role}" in self.told.in_view)
        return facts


@lru_cache(maxsize=2048)
def _word_facts(who: str, text: str) -> frozenset[str]:
    return frozenset(f"{who} '{word}'" for word in set(_PLAIN_WORD.findall(text[:_LONGEST_TEXT].lower())) - _COMMON)
