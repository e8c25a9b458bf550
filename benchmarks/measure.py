"""What the benchmarks share: a scratch server, its CPU time, and interleaved rounds."""

import asyncio
import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.server import Server

WINDOW = 64


@contextmanager
def scratch_server(*flags):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), "--rate", 0, *flags) as server:
        yield server


def cpu_seconds(server):
    """User and system time of all the server's threads."""
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system


async def run_calls(call, count, window=WINDOW):
    """Await `call(0)` to `call(count - 1)`, with `window` of them in flight."""
    numbers = iter(range(count))

    async def work():
        for number in numbers:
            await call(number)

    await asyncio.gather(*(work() for _ in range(window)))


async def cpu_per_call(server, call, count, window=WINDOW):
    """In microseconds."""
    before = cpu_seconds(server)
    await run_calls(call, count, window)
    return (cpu_seconds(server) - before) / count * 1e6


async def compare(label, baseline, subject, rounds, limit):
    """Measure both in each round, in alternating order, and print the median of the rounds' ratios."""
    pairs = []
    for number in range(rounds):
        order = (baseline, subject)[:: -1 if number % 2 else 1]
        costs = {measure: await measure() for measure in order}
        pairs.append((costs[baseline], costs[subject]))
    report(label, "µs", pairs, limit)


def report(label, unit, pairs, limit=None):
    """Print the medians of each round's (baseline, subject), and the median and range of their ratios."""
    ratios = [ours / base for base, ours in pairs if base] or [float("nan")]
    base, ours = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(
        f"{label:<52}{base:9.2f} {unit:<2} {ours:9.2f} {unit:<2}  {statistics.median(ratios):.2f}× "
        f"({min(ratios):.2f} to {max(ratios):.2f}{f'; limit {limit}×' if limit else ''})",
        flush=True,
    )
