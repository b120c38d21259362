"""An agent of the OpenAI Agents SDK. Run it twice: the second run is warned off the full region."""

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from deploy_task import GOAL, deploy, next_region

from gamerdb.integrations.agents import MemoryHooks


def reply(call):
    region = next_region(call.input)
    return [function_call("deploy", {"region": region}, call_id=region) if region else assistant_message("Done.")]


agent = Agent("deployer", model=ScriptedModel([ModelStep.respond(reply)] * 3), tools=[function_tool(deploy)])
hooks = MemoryHooks("agents.gamerdb")
result = Runner.run_sync(agent, GOAL, hooks=hooks, run_config=hooks.run_config(RunConfig(tracing_disabled=True)))
hooks.set_outcome(hooks.episode_id, success=True)

for item in result.to_input_list():
    if item.get("type") == "function_call_output":
        print(f"{item['call_id']}: {item['output']}")
