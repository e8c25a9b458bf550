"""What waiting for replicas costs a write under Sentinel, against `replicas=0`.

The three servers share this machine's disk and cores, and no network lies between them.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from benchmarks.measure import WINDOW, compare, run_calls, scratch_server
from benchmarks.write_cost import plain
from tests.support.redis import ReplicaSet
from thoughtbox_client import Client


async def time_per_write(client, count, window):
    """In microseconds."""
    began = time.perf_counter()
    await run_calls(lambda _: client.thought(plain()), count, window)
    return (time.perf_counter() - began) / count * 1e6


async def main(writes, rounds):
    async with AsyncExitStack() as stack:
        replica_set = stack.enter_context(
            ReplicaSet(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        )
        clients = {}
        for choice in ("0", "1", "all"):
            server = stack.enter_context(scratch_server("--redis", f"{replica_set.url}?replicas={choice}"))
            client = await stack.enter_async_context(
                Client(server.url, name="Writer", state_dir=server.folder)
            )
            await client.create_workspace(f"replicas {choice}", "", subscribe=False)
            clients[choice] = client
        no_wait = clients.pop("0")
        for choice, client in clients.items():
            for label, count, window in (
                ("one at a time", writes // 10, 1),
                ("64 in flight", writes, WINDOW),
            ):
                sides = (partial(time_per_write, each, count, window) for each in (no_wait, client))
                await compare(f"replicas={choice}, {label}", *sides, rounds, limit=None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writes", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=7)
    asyncio.run(main(**vars(parser.parse_args())))
