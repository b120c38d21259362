"""One scripted support desk behind each chat framework, with the real clients on a mock of the model's server."""

import asyncio
import json
import random
import string
from contextlib import suppress

import pytest
from integrations.test_openai import Recorder, httpx2, openai
from support import episode

from gamerdb import Memory

SYSTEM = "Be brief."
GOAL = "Refund order W9001"
LOOK_UP, REFUND = 'get_order(order_id="W9001")', 'refund(order_id="W9001")'
SCRIPT = ["refund", "get_order", "refund", "Refunded. Anything else?", "get_order", "It is on its way."]
"""Each reply: a tool to call, or a text."""
QUESTIONS = [GOAL, "Where is the money?"]
FRAMEWORKS = ["openai", "langchain", "agents", "own loop"]


def teach(db, orders=range(1001, 1007), **options):
    """Episodes from which the memory learns to look an order up before refunding it."""

    def visit(order):
        steps = [
            {"action": f'refund(order_id="{order}")', "observation": "Error: look the order up first.", "error": True},
            {"action": f'get_order(order_id="{order}")', "observation": "It was delivered."},
            {"action": f'refund(order_id="{order}")', "observation": "Refunded."},
        ]
        return episode(f"Refund order {order}", steps, True, goal=f"Refund order {order}")

    with Memory(db, **options) as memory:
        memory.ingest([visit(f"W{number}") for number in orders])


def restart():
    """Lose what this process keeps of its conversations, as a new one would lack it."""
    with suppress(ImportError):
        from gamerdb.integrations.chat.recent import recent

        recent.take()


class Desk:
    """The model follows a script, and the tools note what was run. `between` is called after each request."""

    def __init__(self, script=SCRIPT, between=lambda: None):
        self.script = list(script)
        self.between = between
        self.requests = []
        self.ran = []

    @property
    def histories(self):
        return [request["messages"] for request in self.requests]

    def get_order(self, order_id: str) -> str:
        """Look an order up."""
        self.ran.append("get_order")
        return "It was delivered."

    def refund(self, order_id: str) -> str:
        """Refund an order."""
        self.ran.append("refund")
        return "Refunded." if "get_order" in self.ran else "Error: look the order up first."

    def next_reply(self, body):
        """A tool's name and a call's id, or a text and None. Mistral's templates want ids of nine characters."""
        self.requests.append(body)
        self.between()
        said = self.script.pop(0)
        return said, "".join(random.choices(string.ascii_letters, k=9)) if said in ("refund", "get_order") else None

    def reply(self, request):
        said, call = self.next_reply(json.loads(request.content))
        function = {"name": said, "arguments": '{"order_id": "W9001"}'}
        calls = {"content": "", "tool_calls": [{"id": call, "type": "function", "function": function}]}
        message = {"role": "assistant"} | (calls if call else {"content": said})
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return httpx2.Response(200, json={"id": "1", "choices": [choice], "usage": usage})

    def client(self, kind=openai.OpenAI):
        http = httpx2.Client if kind is openai.OpenAI else httpx2.AsyncClient
        return kind(api_key="none", max_retries=0, http_client=http(transport=httpx2.MockTransport(self.reply)))

    def serve(self, framework, db, questions=QUESTIONS, **options):
        """Every request gets its own recorder where the framework allows, and otherwise every question does."""
        return getattr(self, f"_with_{framework.replace(' ', '_')}")(db, questions, **options)

    def _with_openai(self, db, questions, guard=False, **options):
        history = [{"role": "system", "content": SYSTEM}]
        for question in questions:
            history.append({"role": "user", "content": question})
            while history[-1]["role"] != "assistant":
                recorder = Recorder(db, **options)
                reply = recorder.wrap(self.client()).chat.completions.create(model="m", messages=history)
                history = json.loads(json.dumps([*history, reply.choices[0].message.to_dict()]))
                for call in reply.choices[0].message.tool_calls or ():
                    name, arguments = call.function.name, call.function.arguments
                    result = (guard and recorder.held_back(name, arguments)) or getattr(self, name)("W9001")
                    history.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return recorder.episode_id

    def _with_own_loop(self, db, questions):
        history = [{"role": "system", "content": SYSTEM}]
        with Memory(db) as memory, memory.episode(goal=questions[0]) as attempt:
            for number, question in enumerate(questions):
                if number:
                    attempt.step("respond", question, message=history[-1]["content"])
                history.append({"role": "user", "content": question})
                while history[-1]["role"] != "assistant":
                    history[-1]["content"] += attempt.news()
                    reply = self.client().chat.completions.create(model="m", messages=history).choices[0].message
                    history.append(reply.to_dict())
                    for call in reply.tool_calls or ():
                        result = getattr(self, call.function.name)("W9001")
                        attempt.step(f'{call.function.name}(order_id="W9001")', result, error="Error" in result)
                        history.append({"role": "tool", "tool_call_id": call.id, "content": result})
            attempt.step("respond", message=history[-1]["content"])
        return attempt.id

    def _with_langchain(self, db, questions, model=None, config=None, **options):
        pytest.importorskip("langchain")
        from langchain.agents import create_agent
        from langgraph.checkpoint.memory import InMemorySaver

        from gamerdb.integrations.langchain import MemoryMiddleware

        saver, tools = InMemorySaver(), [self.get_order, self.refund]
        for question in questions:
            middleware = [MemoryMiddleware(db, **options)]
            agent = create_agent(
                model or self._chat_model(), tools, system_prompt=SYSTEM, middleware=middleware, checkpointer=saver
            )
            result = agent.invoke({"messages": [question]}, {"configurable": {"thread_id": "1", **(config or {})}})
        return result["episode_id"]

    def _chat_model(self):
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import convert_to_messages, convert_to_openai_messages
        from langchain_core.outputs import ChatGeneration, ChatResult

        client = self.client()

        class Model(BaseChatModel):
            _llm_type = "desk"

            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, **options):
                reply = client.chat.completions.create(model="m", messages=convert_to_openai_messages(messages))
                (message,) = convert_to_messages([reply.choices[0].message.to_dict()])
                message.usage_metadata = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
                return ChatResult(generations=[ChatGeneration(message=message)])

        return Model()

    def _with_agents(self, db, questions, **options):
        agents = pytest.importorskip("agents")
        from gamerdb.integrations.agents import MemoryHooks

        model = agents.OpenAIChatCompletionsModel("m", self.client(openai.AsyncOpenAI))
        tools = list(map(agents.function_tool, (self.get_order, self.refund)))
        agent, history = agents.Agent("desk", instructions=SYSTEM, model=model, tools=tools), []
        for question in questions:
            hooks = MemoryHooks(db, **options)
            config = hooks.run_config(agents.RunConfig(tracing_disabled=True))
            asked = [*history, {"role": "user", "content": question}]
            history = asyncio.run(agents.Runner.run(agent, asked, hooks=hooks, run_config=config)).to_input_list()
            assert "gamerdb_memory" not in str(history) or options.get("guard")
        return hooks.episode_id
