"""A process that floods or replays a workspace, or keeps the solver busy, until its input closes.

It runs apart from the one that takes times.
It reads `[kind, port, workspace id, tokens, thoughts in the workspace]` as a line of JSON.
"""

import asyncio
import json
import sys
from contextlib import ExitStack, closing

from uvicorn.loops.auto import auto_loop_factory

from benchmarks.peers.load import Tally, open_many, write_while
from benchmarks.peers.systems.workspace import Workspace, call, request
from tests.support.formulas import pigeonhole

REPLAYERS = 4
SOLVING_WORKSPACES = 12


async def flood(stack, workspace, _thoughts, told_to_stop):
    writers = await workspace.writers()
    print("begun", flush=True)
    await write_while(writers, lambda _: not told_to_stop.done())


async def replay(stack, workspace, thoughts, told_to_stop):
    async def again_and_again(link):
        while not told_to_stop.done():
            tally = Tally([link])
            link.send(request("subscribe", workspaceId=workspace.id, since=0))
            await tally.reach_each(thoughts)

    links = await open_many(stack, REPLAYERS, workspace.connect)
    print("begun", flush=True)
    await asyncio.gather(*map(again_and_again, links))


async def solve(stack, workspace, _thoughts, told_to_stop):
    async def again_and_again(own):
        link = stack.enter_context(closing(await own.connect()))
        while not told_to_stop.done():
            await call(link, "check_claim", workspaceId=own.id, claim=pigeonhole(10))

    workspaces = [await Workspace.create(stack, workspace.ports, 1) for _ in range(SOLVING_WORKSPACES)]
    print("begun", flush=True)
    await asyncio.gather(*map(again_and_again, workspaces))


async def main():
    kind, port, workspace_id, tokens, thoughts = json.loads(sys.stdin.readline())
    told_to_stop = asyncio.create_task(asyncio.to_thread(sys.stdin.read))
    with ExitStack() as stack:
        workspace = Workspace(stack, [port], workspace_id, tokens)
        await {"flooded": flood, "replayed": replay, "solving": solve}[kind](
            stack, workspace, thoughts, told_to_stop
        )


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=auto_loop_factory()) as runner:
        runner.run(main())
