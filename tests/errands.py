"""A small suite in which every goal is done alike, with another thing."""

from gamerdb.scaling import Feedback, Reply, Start

VERBS = ("lift", "polish", "give")
THINGS = ("nut", "bolt", "peg", "pin", "cog", "rod")


class Errand:
    """Lift the goal's thing, polish it and hand it over. Anything else is allowed, and does nothing."""

    def __init__(self, thing, copy):
        self.thing, self.task = thing, f"{thing}/{copy}"

    def reset(self):
        self.done = 0
        return Start(self.task, f"bring the {self.thing}", f"Here are {', '.join(f'{each} 1' for each in THINGS)}.")

    def valid_actions(self):
        return [f"{verb} {thing} 1" for verb in VERBS for thing in THINGS]

    def step(self, action):
        self.done += action == f"{VERBS[self.done]} {self.thing} 1"
        return Feedback(f"You {action}.", self.done / 3, success=self.done == 3)


class Expert:
    def act(self, turn):
        return Reply(f"{VERBS[len(turn.steps)]} {turn.start.goal.split()[-1]} 1")


def errands():
    return [Errand(thing, copy) for thing in THINGS for copy in (1, 2)]
