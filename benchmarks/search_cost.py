"""Server CPU per search of a long log, against a short one, and what building the index costs."""

import argparse
import asyncio
import itertools
import random
import statistics
import time

import psutil

from benchmarks.measure import compare, cpu_per_call, cpu_seconds, run_calls, scratch_server
from thoughtbox_client import Client

VOCABULARY = 20_000
WORDS_PER_TEXT = 25
# Zipf's law: the word of rank 1 is in 9 texts of 10, that of rank 20 in one of 9, that of rank 200 in one of 85.
WORDS = [f"w{rank}" for rank in range(1, VOCABULARY + 1)]
CUMULATIVE = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

QUERIES = {
    "a question, with a rare word": {"query": "did anyone check DNS?"},
    "the commonest word": {"query": "w1"},
    "three very common words": {"query": "w1 w2 w3"},
    "three common words": {"query": "w20 w21 w22"},
    "three less common words": {"query": "w200 w201 w202"},
    "six words, from common to rare": {"query": "w2 w10 w50 w300 w2000 w9000"},
    "common words, of one kind and agent": {"query": "w1 w20", "kind": "message", "agent": "agent"},
}


async def furnish(agent, events):
    workspace = (await agent.create_workspace("w", "", subscribe=False)).workspace_id
    chance = random.Random(1)

    def write(number):
        text = " ".join(chance.choices(WORDS, cum_weights=CUMULATIVE, k=WORDS_PER_TEXT))
        if number == 1:
            text = "DNS resolves in 2 ms from every pod"
        elif number % 50 == 0:
            text += " and I will check it"
        return agent.thought(text, workspace) if number % 4 else agent.post_message(workspace, text)

    await run_calls(write, events)
    return workspace


async def write_ms(agent, workspace):
    began = time.perf_counter()
    await agent.post_message(workspace, "Still here")
    return (time.perf_counter() - began) * 1000


async def build(server, agent, workspace, events):
    """The first problem starts the build, and a search waits for it."""
    process = psutil.Process(server.process.pid)
    usual = [await write_ms(agent, workspace) for _ in range(200)]
    memory, cpu, began = process.memory_info().rss, cpu_seconds(server), time.perf_counter()
    await agent.create_problem(workspace, "Check DNS", "")
    created_ms = (time.perf_counter() - began) * 1000

    async def until_built():
        while (found := await agent.search(workspace, "did anyone check DNS?", kind="thought")).warnings:
            pass
        assert found.hits[0].snippet.startswith("DNS resolves")

    building, meanwhile = asyncio.create_task(until_built()), []
    while not building.done():
        meanwhile.append(await write_ms(agent, workspace))
        await asyncio.wait([building], timeout=0.1)
    await building
    print(
        f"Indexing {events:,} events: {time.perf_counter() - began:.1f} s, {cpu_seconds(server) - cpu:.1f} s of CPU, "
        f"{(process.memory_info().rss - memory) / 2**20:.0f} MiB. create_problem took {created_ms:.0f} ms. "
        f"A write's median: {statistics.median(meanwhile):.1f} ms meanwhile, {statistics.median(usual):.1f} ms before."
    )


async def main(short, long, searches, rounds):
    with scratch_server() as short_server, scratch_server() as long_server:
        servers = (short_server, long_server)
        agents = [Client(server.url, name="Agent", state_dir=server.folder) for server in servers]
        try:
            workspaces = []
            for server, agent, events in zip(servers, agents, (short, long), strict=True):
                workspaces.append(await furnish(agent, events))
                await build(server, agent, workspaces[-1], events)

            def cost(side, args):
                return lambda: cpu_per_call(
                    servers[side], lambda _: agents[side].search(workspaces[side], **args), searches, window=1
                )

            print(f"{'Server CPU per search, after so many events':<44}{short:>11,} {long:>11,}   ratio")
            for name, args in QUERIES.items():
                await compare(name, cost(0, args), cost(1, args), rounds, limit=3)
        finally:
            await asyncio.gather(*(agent.close() for agent in agents))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", type=int, default=1000)
    parser.add_argument("--long", type=int, default=100_000)
    parser.add_argument("--searches", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    asyncio.run(main(**vars(parser.parse_args())))
