import asyncio
import json
import signal
import subprocess
import sys

import pytest
from shop import secrets, visit
from support import episode

from gamerdb import Memory
from gamerdb.store import resources

mcp = pytest.importorskip("mcp")


def arguments(db, *more):
    return ["-m", "gamerdb", "mcp", "--db", str(db), *more]


def client(db, *more):
    return mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=arguments(db, *more)))


async def call(server, tool, **given):
    reply = await server.call_tool(tool, given)
    assert not reply.is_error, reply.content
    return reply.structured_content


async def refusal(server, tool, **given):
    reply = await server.call_tool(tool, given)
    assert reply.is_error
    return reply.content[0].text


def test_two_servers_share_a_file_and_store_what_is_left_open(db):
    async def talk():
        async with client(db) as one, client(db) as other:
            await call(one, "start_episode", task="deploy")
            await call(one, "record_step", action="push", arguments={"to": "east"}, observation="full", error=True)
            finished = await call(one, "finish_episode", success=False)

            started = await call(other, "start_episode", task="deploy")
            assert "east" in started["advice"].partition("Actions to avoid")[2]
            await call(other, "record_step", action="look around", observation={"regions": 2})
            assert (await call(other, "risky_actions"))["rows"][0]["action"] == 'push(to="east")'
            found = await call(
                other, "query", cypher="MATCH (a:Action {tool: $t}) RETURN a.errors AS n", parameters={"t": "push"}
            )
            assert found == {"rows": [{"n": 1}], "rows_left_out": 0}
            return finished["episode_id"], started["episode_id"]

    finished, left_open = asyncio.run(talk())
    with Memory(db) as memory:
        stored = {run.id: (run.success, run.steps[0].observation) for run in memory.episodes()}
    assert stored == {finished: (False, "full"), left_open: (None, '{"regions":2}')}


def test_mistakes_are_explained_and_the_server_goes_on(db, tmp_path):
    async def talk():
        async with client(db) as server:
            tools = {tool.name: tool for tool in (await server.list_tools()).tools}
            assert set(tools) == {"start_episode", "record_step", "finish_episode", "risky_actions", "lessons", "query"}
            assert resources.read("schema/graph.cypher") in tools["query"].description

            assert "start_episode" in await refusal(server, "record_step", action="a")
            assert "empty" in await refusal(server, "start_episode", task=" ")
            assert "no task" in await refusal(server, "risky_actions", task="nothing")
            await refusal(server, "query", cypher="MATCH (a:Action) DELETE a")
            await refusal(server, "query", cypher=f"COPY (RETURN 1) TO '{tmp_path / 'out.csv'}'")

            first, second = [(await call(server, "start_episode", task=task))["episode_id"] for task in "tu"]
            assert second in await refusal(server, "record_step", action="a")
            steps = [call(server, "record_step", action=f"{n} " + "x" * 900, episode_id=first) for n in range(50)]
            await asyncio.gather(*steps)
            assert (await call(server, "finish_episode", episode_id=first))["steps"] == 50

            names = await call(server, "query", cypher="MATCH (a:Action) RETURN a.name")
            assert 0 < names["rows_left_out"] == 50 - len(names["rows"]) < 50

    asyncio.run(talk())
    assert not (tmp_path / "out.csv").exists()


def test_read_only_advises_and_changes_nothing(db):
    with Memory(db) as memory:
        memory.ingest([episode("t", ["a", "b"], True)])
    before = db.read_bytes()

    async def talk():
        async with client(db, "--read-only") as server:
            assert {tool.name for tool in (await server.list_tools()).tools} == {
                "advise",
                "risky_actions",
                "lessons",
                "query",
            }
            assert 'action: "b"' in (await call(server, "advise", task="t", after=["a"]))["advice"]
            await refusal(server, "start_episode", task="t")

    asyncio.run(talk())
    assert db.read_bytes() == before


def test_no_tool_shows_a_customers_values_unless_the_owner_allows_it(db):
    stored = [visit(number, status="pending", task="support") for number in range(4)] * 2
    with Memory(db) as memory:
        memory.ingest(stored)

    async def shown_by(*options):
        async with client(db, "--read-only", *options) as server:
            asked = {
                "advise": {"task": "support"},
                "risky_actions": {},
                "lessons": {},
                "query": {"cypher": "MATCH (a:Action) RETURN a.name"},
            }
            replies = {tool: await server.call_tool(tool, given) for tool, given in asked.items()}
        values = [value for record in stored for value in secrets(record)]
        showing = [tool for tool, reply in replies.items() if any(value in str(reply.content) for value in values)]
        return showing, [tool for tool, reply in replies.items() if reply.is_error]

    assert asyncio.run(shown_by()) == ([], ["query"])
    assert asyncio.run(shown_by("--show-values")) == (["advise", "risky_actions", "query"], [])


def test_read_only_makes_no_memory(cli, db):
    assert "no memory" in cli("mcp", "--read-only", exit_code=1).stderr
    assert not db.exists()


def test_a_terminated_server_stores_its_open_episode(db):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [
        ("initialize", hello),
        ("tools/call", {"name": "start_episode", "arguments": {"task": "t"}}),
        ("tools/call", {"name": "record_step", "arguments": {"action": "a"}}),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *arguments(db)], **pipes) as server:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
        server.send_signal(signal.SIGTERM)
        server.wait(60)
    with Memory(db) as memory:
        assert [(run.success, len(run.steps)) for run in memory.episodes()] == [(None, 1)]
