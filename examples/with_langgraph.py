"""Two LangGraph agents who catch each other out. It needs `thoughtbox serve`, langchain and a model's package.

python examples/with_langgraph.py PROVIDER:MODEL
"""

import asyncio
import sys

from langchain.agents import create_agent
from langchain.agents.middleware import before_model

from thoughtbox_client import Client, Toolkit


async def teammate(client, model):
    toolkit = Toolkit(client, await client.join_or_create("incident", "Why is the API slow?"))

    @before_model  # in a graph of your own, make this a node before the model's
    async def add_notices(state, runtime):
        notices = await toolkit.notices()
        return {"messages": [("user", notices)]} if notices else None

    return create_agent(model, toolkit.tools, system_prompt=toolkit.instructions, middleware=[add_notices])


async def main(model):
    async with Client(agent_id="ada") as one, Client(agent_id="bo") as other:
        ada, bo = await teammate(one, model), await teammate(other, model)
        await ada.ainvoke({"messages": "You found that the pool is the bottleneck. Record it."})
        await bo.ainvoke({"messages": "You found that the pool is not the bottleneck. Record it."})
        print((await ada.ainvoke({"messages": "Is there anything new?"}))["messages"][-1].text)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
