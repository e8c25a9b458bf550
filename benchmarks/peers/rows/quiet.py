"""A quiet workspace's p99 while others are flooded, replayed or in the solver, beside the same done to a second server.

The time is from a thought to its delivery, or beside the solver that of a read. Either way the machine and
its disk are as busy, so the ratio shows what sharing a server adds.
"""

import asyncio
import json
import sys
from functools import partial
from subprocess import PIPE

from benchmarks.peers.figures import Figure, interleave
from benchmarks.peers.links import PATIENCE_S, RunFailed
from benchmarks.peers.load import Tally, Writer, delays, open_many, percentile
from benchmarks.peers.systems.thoughtbox import Thoughtbox
from benchmarks.peers.systems.workspace import request

RATE = 200
READ_RATE = 50


async def run(stack, size):
    servers = {"same": Thoughtbox(stack), "second": Thoughtbox(stack)}
    quiet = await servers["same"].workspace()
    writer, tally = await quiet.writer(), Tally(await open_many(stack, 1, quiet.reader))
    Tally.of_acknowledgements([writer])  # so that they don't pile up unread
    probe = partial(delays, writer, tally, RATE, round(1.5 * size.seconds * RATE))
    for kind, members, thoughts in (("flooded", size.writers, 0), ("replayed", 1, size.replayed_events)):
        measures = {}
        for name, server in servers.items():
            noisy = await server.workspace(members)
            await noisy.fill(thoughts)
            measures[name] = partial(
                p99_during, [kind, noisy.ports[0], noisy.id, noisy.tokens, thoughts], probe
            )
        values = await interleave(size.rounds, measures)
        work = f"A quiet workspace's p99 while another is {kind}"
        yield Figure(work, "ms", values["same"], f"a second server {kind}", values["second"], 5, 2)
    # With a formula of its own, so that its reads take the same way as the others' checks.
    await quiet.fill(1, "CLAIM: p%d ∨ q")
    await quiet.fill(1)
    (link,) = await open_many(stack, 1, quiet.connect)
    reader = Writer(link, partial(request, "read_thoughts", workspaceId=quiet.id, last=1))
    probe = partial(delays, reader, Tally([link]), READ_RATE, round(3 * size.seconds * READ_RATE))
    values = await interleave(
        size.rounds,
        {
            name: partial(p99_during, ["solving", server.nodes[0].port, "", [], 0], probe)
            for name, server in servers.items()
        },
    )
    work = "A quiet workspace's p99 for a read while 12 others check hard formulas"
    yield Figure(work, "ms", values["same"], "a second server checking them", values["second"], 5, 2)


async def p99_during(orders, probe):
    command = [sys.executable, "-m", "benchmarks.peers.disturbance"]
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    try:
        process.stdin.write(json.dumps(orders).encode() + b"\n")
        await asyncio.wait_for(process.stdout.readline(), PATIENCE_S)
        taken = await probe()
        process.stdin.close()
        if await asyncio.wait_for(process.wait(), 2 * PATIENCE_S):
            raise RunFailed(f"the workspace that was {orders[0]} lost or refused something")
    finally:
        if process.returncode is None:
            process.kill()
    return percentile(taken, 99)
