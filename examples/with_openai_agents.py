"""Two agents of the OpenAI Agents SDK who catch each other out. It needs `thoughtbox serve` and openai-agents.

python examples/with_openai_agents.py MODEL
"""

import asyncio
import sys

from agents import Agent, RunConfig, Runner, function_tool
from agents.run import ModelInputData

from thoughtbox_client import Client, Toolkit


async def run(client, model, task):
    toolkit = Toolkit(client, await client.join_or_create("incident", "Why is the API slow?"))
    tools = [function_tool(each) for each in toolkit.tools]
    agent = Agent(client.name, model=model, instructions=toolkit.instructions, tools=tools)
    heard = []  # the runner does not keep what a filter adds

    async def add_notices(call):
        items = list(call.model_data.input)
        if notices := await toolkit.notices():
            heard.append((len(items), {"role": "user", "content": notices}))
        for place, message in reversed(heard):
            items.insert(place, message)
        return ModelInputData(items, call.model_data.instructions)

    return await Runner.run(agent, task, run_config=RunConfig(call_model_input_filter=add_notices))


async def main(model):
    async with Client(agent_id="ada") as ada, Client(agent_id="bo") as bo:
        await run(ada, model, "You found that the pool is the bottleneck. Record it.")
        await run(bo, model, "You found that the pool is not the bottleneck. Record it.")
        print((await run(ada, model, "Is there anything new?")).final_output)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
