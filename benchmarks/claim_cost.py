"""Server CPU for a thought with one prose claim: against one with none, and with many live claims against few.

Each comparison is between fresh workspaces, and the large one has a server of its own.
The live claims are a teammate's.
"""

import argparse
import asyncio
import itertools
from functools import partial

import psutil

from benchmarks.measure import WINDOW, compare, cpu_per_call, run_calls, scratch_server
from benchmarks.related import rows
from benchmarks.write_cost import plain
from thoughtbox_client import Client

FEW = 1000
CLAIMS_PER_FILLER = 100

_numbers = itertools.count(1)
_FINDINGS = [each["text"].rstrip(".") for each in rows("findings")]
_FORMS = (
    "service_{} is healthy",
    "the timeout of worker_{} is 30 s",
    "the cache in region_{} isn't warm",
    "latency of endpoint_{} increased after the deploy",
)


def own_subject():
    number = next(_numbers)
    return _FORMS[number % len(_FORMS)].format(number)


def shared_subject():
    return f"the gateway depends on library_{next(_numbers)}"


def rival_values():
    """All are sides of one conflict, which each reply then carries."""
    return f"the timeout is {next(_numbers)} ms"


def finding():
    """A sentence as agents write them, which has many words in common with others."""
    number = next(_numbers)
    return f"{_FINDINGS[number % len(_FINDINGS)]} in module_{number}"


async def fill(client, claim, count):
    await client.create_workspace("claims", "", subscribe=False)

    def filler(_):
        lines = "\n".join(f"CLAIM: {claim()}" for _ in range(CLAIMS_PER_FILLER))
        return client.thought(lines, agent_id=f"teammate of {client.agent_id}", related=False)

    await run_calls(filler, count // CLAIMS_PER_FILLER, window=4)


async def cost(server, client, claim, writes, window=WINDOW, related=True):
    def write(_):
        return client.thought(f"{plain()}\nCLAIM: {claim()}" if claim else plain(), related=related)

    return await cpu_per_call(server, write, writes, window)


async def cost_among_few(server, client, claim, writes, window=WINDOW, related=True):
    await fill(client, claim or own_subject, FEW)
    return await cost(server, client, claim, writes, window, related)


KINDS = {kind.__name__: kind for kind in (finding, own_subject, shared_subject, rival_values)}


async def main(only, live, writes, rounds):
    for claim in [KINDS[only]] if only else KINDS.values():
        with scratch_server() as small, scratch_server() as large:
            few, many = (Client(each.url, name="Writer", state_dir=each.folder) for each in (small, large))
            async with few, many:
                print(claim.__name__.replace("_", " "))
                for window, count in ((1, writes // 4), (WINDOW, writes)):
                    without, with_one = (
                        partial(cost_among_few, small, few, each, count, window) for each in (None, claim)
                    )
                    await compare(
                        f"  no claim, against one; {window} in flight", without, with_one, rounds, limit=3
                    )
                unrelated = partial(with_one, related=False)
                await compare("  related off, against on", unrelated, with_one, rounds, limit=1.5)

                await fill(many, claim, FEW)
                memory = psutil.Process(large.process.pid).memory_info
                before = memory().rss
                await fill(many, claim, live)
                grown = memory().rss - before
                among_many = partial(cost, large, many, claim, writes)
                await compare(
                    f"  {FEW:,} live claims, against {live:,}", with_one, among_many, rounds, limit=1.5
                )
                print(f"  resident memory per live claim: {grown / live:,.0f} bytes", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=KINDS)
    parser.add_argument("--live", type=int, default=100_000)
    parser.add_argument("--writes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=7)
    asyncio.run(main(**vars(parser.parse_args())))
