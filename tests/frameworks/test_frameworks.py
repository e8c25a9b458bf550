"""The examples and the SDK's methods, on the real frameworks with scripted models."""

import inspect
import json
import runpy
from pathlib import Path

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool as langchain_tool
from pydantic_ai.models.function import FunctionModel

from thoughtbox_client import BlockingClient, Client, Toolkit
from thoughtbox_protocol.operations import OPERATIONS

EXAMPLES = Path(__file__).parents[2] / "examples"

# A script's step is a tool's name and arguments, or a last word. Each of these returns a model that follows
# the script, and a function that gives what the model was shown at each step.


def pydantic_ai_model(script):
    shown = []

    def respond(messages, info):
        step = script[len(shown)]
        shown.append(pydantic_ai.ModelMessagesTypeAdapter.dump_json(messages).decode())
        part = pydantic_ai.TextPart(step) if isinstance(step, str) else pydantic_ai.ToolCallPart(*step)
        return pydantic_ai.ModelResponse([part])

    return FunctionModel(respond), lambda: shown


def langgraph_model(script):
    shown = []

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *args, **options):
            shown.append("\n".join(each.text for each in messages))
            return super()._generate(messages, *args, **options)

    replies = (
        step
        if isinstance(step, str)
        else AIMessage("", tool_calls=[{"name": step[0], "args": step[1], "id": str(n)}])
        for n, step in enumerate(script)
    )
    return Model(messages=replies), lambda: shown


def openai_agents_model(script):
    model = ScriptedModel(
        [assistant_message(step) if isinstance(step, str) else function_call(*step, call_id=str(n))]
        for n, step in enumerate(script)
    )
    return model, lambda: [f"{each.system_instructions} {json.dumps(each.input)}" for each in model.calls]


async def run_pydantic_ai(model, tools):
    await pydantic_ai.Agent(model, tools=tools).run("Go")


async def run_langgraph(model, tools):
    await create_agent(model, tools).ainvoke({"messages": "Go"})


async def run_openai_agents(model, tools):
    tools = [agents.function_tool(each) for each in tools]
    await agents.Runner.run(agents.Agent("agent", model=model, tools=tools), "Go")


FRAMEWORKS = {
    "pydantic_ai": (pydantic_ai_model, run_pydantic_ai),
    "langgraph": (langgraph_model, run_langgraph),
    "openai_agents": (openai_agents_model, run_openai_agents),
}


@pytest.mark.parametrize("framework", FRAMEWORKS)
async def test_in_the_example_a_contradiction_reaches_the_other_agents_next_turn(served, framework, capsys):
    scripted, _ = FRAMEWORKS[framework]
    model, shown = scripted(
        [
            ("thought", {"thought": "CLAIM: the pool is the bottleneck"}),
            "Recorded.",
            ("thought", {"thought": "CLAIM: the pool is not the bottleneck"}),
            "Recorded.",
            ("resolve_conflict", {"conflict_id": "mistaken", "reason": "Bo measured it", "dismiss": True}),
            "Bo disagrees.",
        ]
    )

    await runpy.run_path(EXAMPLES / f"with_{framework}.py")["main"](model)

    turns = shown()
    assert "PREMISE: the pool has 10 connections" in turns[0]
    assert [each.count("Your claim is in the") for each in turns] == [0, 0, 0, 0, 1, 1]
    assert "conflictId" in turns[3]
    assert "the pool is not the bottleneck" in turns[4]
    assert "not_found" in turns[5]
    assert capsys.readouterr().out == "Bo disagrees.\n"


@pytest.mark.parametrize("kind", [Client, BlockingClient])
def test_each_framework_makes_a_tool_of_every_method(kind, tmp_path):
    client = kind(state_dir=tmp_path)
    for method in [getattr(client, name) for name in [*OPERATIONS, "join_or_create"]]:
        schemas = [
            pydantic_ai.Tool(method).tool_def.parameters_json_schema,
            langchain_tool(method).tool_call_schema.model_json_schema(),
            agents.function_tool(method, strict_mode=False).params_json_schema,
        ]
        for schema in schemas:
            assert list(schema["properties"]) == list(inspect.signature(method).parameters), method
    if kind is BlockingClient:
        client.close()


@pytest.mark.parametrize("framework", FRAMEWORKS)
async def test_methods_and_blocking_tools_run(served, framework):
    scripted, run = FRAMEWORKS[framework]
    with BlockingClient(agent_id="bo") as bo:
        async with Client(agent_id="ada") as ada:
            workspace = await ada.join_or_create("incident")
            toolkit = Toolkit(bo, bo.join_or_create("incident"))
            (ours,) = (await ada.thought("CLAIM: the pool has 10 connections")).claims
            (theirs,) = bo.thought("CLAIM: the pool is unbounded").claims
            pair = {"claim_id": ours.claim_id, "against": theirs.claim_id, "reason": "ten is a bound"}
            model, shown = scripted(
                [
                    ("flag_conflict", {"workspace_id": workspace, "pairs": [pair]}),
                    ("thought", {"thought": "CLAIM: the disk is full"}),
                    ("wait", {}),
                    "Done.",
                ]
            )

            await run(
                model, [ada.flag_conflict, bo.thought, *(t for t in toolkit.tools if t.__name__ == "wait")]
            )

    assert "flagged_by" in shown()[1]
    assert "thought_number" in shown()[2]
    assert "Your claim is in the" in shown()[3]
