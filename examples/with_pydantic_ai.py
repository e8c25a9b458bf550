"""Two pydantic-ai agents who catch each other out. It needs `thoughtbox serve` and pydantic-ai.

python examples/with_pydantic_ai.py PROVIDER:MODEL
"""

import asyncio
import sys

from pydantic_ai import Agent, ModelMessage, ModelRequest, UserPromptPart
from pydantic_ai.capabilities import ProcessHistory

from thoughtbox_client import Client, Toolkit


async def teammate(client, model):
    toolkit = Toolkit(client, await client.join_or_create("incident", "Why is the API slow?"))

    async def add_notices(messages: list[ModelMessage]) -> list[ModelMessage]:
        notices = await toolkit.notices()
        return [*messages, ModelRequest([UserPromptPart(notices)])] if notices else messages

    before_each_turn = [ProcessHistory(add_notices)]
    return Agent(model, instructions=toolkit.instructions, tools=toolkit.tools, capabilities=before_each_turn)


async def main(model):
    async with Client(agent_id="ada") as one, Client(agent_id="bo") as other:
        ada, bo = await teammate(one, model), await teammate(other, model)
        await ada.run("You found that the pool is the bottleneck. Record it.")
        await bo.run("You found that the pool is not the bottleneck. Record it.")
        print((await ada.run("Is there anything new?")).output)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
