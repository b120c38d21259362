"""What the tests of every chat integration check."""

import asyncio
import json
from contextlib import closing
from itertools import pairwise

from support import episode

from gamerdb import Memory
from gamerdb.records import ADVICE_HEADER
from gamerdb.store.file import MemoryFile

GOAL = "Deploy the site"
ACTIONS = ['deploy(region="east")', 'deploy(region="north")', 'deploy(region="west")', "respond"]
SCRIPT = [["east", "north"], ["west"], []]
"""The regions that each reply deploys to. The last reply is text."""


def deploy(region: str) -> str:
    """Deploy the site."""
    return "Error: full" if region == "east" else f"Deployed to {region}."


def remember_a_success(db):
    """So that there is new advice at the first two turns."""
    with Memory(db) as memory:
        memory.ingest([episode(GOAL, [f"{ACTIONS[0]}!", *ACTIONS[1:3]], True, id="earlier")])


def live_episodes(db):
    with Memory(db) as memory:
        return [stored.trajectory for stored in memory.stored_episodes() if stored.source == "live"]


def assert_same_as_its_log(db, messages):
    (live,) = live_episodes(db)
    log = db.with_name("log.jsonl")
    log.write_text(json.dumps({"messages": messages}) + "\n")
    with Memory(db.with_name("from-log.gamerdb")) as memory:
        memory.ingest(log)
        (logged,) = memory.episodes()
    assert (live.task, live.goal, live.steps) == (GOAL, logged.goal, logged.steps)
    assert logged.task == GOAL
    assert [(step.action, step.error) for step in live.steps] == [(action, "east" in action) for action in ACTIONS]
    assert ADVICE_HEADER not in repr(live) + repr(messages)


def assert_only_appended(histories):
    """Each is a request's list of messages."""
    for earlier, later in pairwise(histories):
        assert later[: len(earlier)] == earlier


def assert_advised_and_only_appended(histories):
    assert [str(history).count(ADVICE_HEADER) for history in histories] == [1, 2, 2]
    assert_only_appended(histories)


async def run_against_a_held_lock(db, agent):
    """Only the event loop lets go of the lock, so an agent that blocks the loop gets no advice in time."""
    with closing(MemoryFile(db, timeout=5)) as file, file.writing():
        task = asyncio.ensure_future(agent)
        await asyncio.sleep(0.5)
        assert not task.done()
    return await task
