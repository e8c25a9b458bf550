"""What a large workspace costs to load after a kill, and what it and other heavy calls cost their neighbours.

`--baseline` names the Python of another installation, such as the last release, to compare the load with.
Each installation loads a copy of the same SQLite store, with snapshots of its own.
"""

import argparse
import asyncio
import contextlib
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.claim_cost import finding, own_subject
from benchmarks.measure import cpu_seconds, report, run_calls
from tests.support import wire
from tests.support.formulas import pigeonhole
from tests.support.server import Server

FIRST_CLAIM = "the ingest queue is full"
HARD_WORKSPACES = 12
LISTINGS = 200
PROBE_INTERVAL_S = 0.005


def server_in(folder, python=sys.executable):
    """Always a new interpreter, since a fork would share its memory with others."""
    return Server(folder, "--rate", 0, wrapper=["sh", "-c", 'shift; exec "$0" "$@"', python])


@contextlib.asynccontextmanager
async def agent(server, token=None):
    client = await wire.Wire.open(server, bearer=token)
    try:
        yield client if token else await client.register("Agent")
    finally:
        await client.socket.close()


async def new_workspace(client):
    created = await client.call("create_workspace", name="Load", description="", subscribe=False)
    return {"workspaceId": created["workspaceId"]}


async def fill(folder, python, claims, problems):
    """One claim in each thought. Returns the workspace, and its member's token."""
    if not (note := folder / "filled.json").exists():
        with server_in(folder, python) as server:
            async with agent(server) as client:
                where = await new_workspace(client)

                def claim(number):
                    text = (finding if number % 2 else own_subject)() if number else FIRST_CLAIM
                    return client.call("thought", thought=f"CLAIM: {text}", related=False, **where)

                def problem(number):
                    return client.call(
                        "create_problem", title=f"Task {number}", description=finding(), **where
                    )

                await run_calls(claim, claims)
                await run_calls(problem, problems)
        note.write_text(json.dumps([where, client.token]))
    return json.loads(note.read_text())


async def load_costs(server, where, token):
    """After a kill: the first read's CPU and memory, and the time of a first claim against the oldest one."""
    server.kill()
    memory = psutil.Process(server.start().process.pid).memory_info
    async with agent(server, token) as client:
        cpu, rss, began = cpu_seconds(server), memory().rss, time.perf_counter()
        await client.call("list_conflicts", **where)
        costs = {
            "read_cpu": cpu_seconds(server) - cpu,
            "read_mb": (memory().rss - rss) / 1e6,
            "read_s": time.perf_counter() - began,
        }
        began = time.perf_counter()
        denial = await client.call(
            "thought", thought=f"CLAIM: ¬({FIRST_CLAIM})", agentId=f"doubter {began}", **where
        )
        assert denial["conflicts"]
        return costs | {"claim_s": time.perf_counter() - began, "claim_mb": (memory().rss - rss) / 1e6}


async def listing_ms(server):
    """A stranger's first `list_workspaces` after a kill, and the mean of its first LISTINGS."""
    server.kill()
    async with agent(server.start()) as client:
        times = [await timed_ms(client.call("list_workspaces")) for _ in range(LISTINGS)]
    return times[0], statistics.mean(times)


async def timed_ms(call):
    began = time.perf_counter()
    await call
    return (time.perf_counter() - began) * 1000


async def p99_beside(load, server):
    """A quiet workspace's 99th percentile for a write and a read, in ms, for as long as `load` lasts.

    A call that stalls also counts for the calls that would have been sent meanwhile.
    """
    async with agent(server) as client:
        where, times = await new_workspace(client), []
        loading = asyncio.create_task(load())
        while not (times and loading.done()):
            for call in ({"operation": "thought", "thought": "Still here"}, {"operation": "read_thoughts"}):
                taken = await timed_ms(client.call(call.pop("operation"), **call, **where))
                while taken > 0:
                    times.append(taken)
                    taken -= PROBE_INTERVAL_S * 1000
                await asyncio.sleep(PROBE_INTERVAL_S)
        await loading
    return sorted(times)[int(len(times) * 0.99)]


@contextlib.asynccontextmanager
async def loading_a_workspace(server, where, token):
    server.kill()
    async with agent(server.start(), token) as client:
        yield lambda: client.call("thought", thought=f"CLAIM: {own_subject()}", **where)


@contextlib.asynccontextmanager
async def retracting_a_chain(server, steps):
    async with agent(server) as client:
        where = await new_workspace(client)

        def step(number):
            premise = f"PREMISE: stage_{number - 1} is sound\n" if number else ""
            text = f"{premise}CLAIM: stage_{number} is sound"
            return client.call("thought", thought=text, related=False, **where)

        root = (await step(0))["claims"][0]["claimId"]
        await run_calls(lambda number: step(number + 1), steps - 1)

        async def retract():
            assert (await client.call("retract_claim", claimId=root, reason="No", **where))["undermined"]

        yield retract


@contextlib.asynccontextmanager
async def hard_formulas(server, holes):
    async with contextlib.AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(agent(server)) for _ in range(HARD_WORKSPACES)]
        places = {each: await new_workspace(each) for each in clients}

        async def check():
            claim = pigeonhole(holes)
            await asyncio.gather(*(each.call("check_claim", claim=claim, **places[each]) for each in clients))

        yield check


async def compare_loads(baseline, ours, where, token, rounds):
    costs = [[await load_costs(each, where, token) for each in (baseline, ours)] for _ in range(rounds)]
    for label, unit, theirs, own, limit in (
        ("first read: CPU", "s", "read_cpu", "read_cpu", 0.25),
        ("first read: memory", "MB", "read_mb", "read_mb", 0.5),
        ("first claim, against the baseline's first read", "s", "read_s", "claim_s", 1),
        ("memory after the first claim", "MB", "claim_mb", "claim_mb", None),
    ):
        report(label, unit, [(base[theirs], each[own]) for base, each in costs], limit)


async def compare_listings(other, ours, rounds):
    async with agent(other) as client:
        await new_workspace(client)
    times = [[await listing_ms(each) for each in (other, ours)] for _ in range(rounds)]
    for at, label in enumerate(("the first", f"the mean of {LISTINGS}")):
        report(f"list_workspaces, empty against large: {label}", "ms", [(a[at], b[at]) for a, b in times], 2)


async def compare_neighbours(other, ours, loads, rounds):
    for label, prepared in loads.items():
        pairs = []
        for _ in range(rounds):
            pairs.append([])
            for quiet in (other, ours):
                async with prepared() as load:
                    pairs[-1].append(await p99_beside(load, quiet))
        report(f"p99 beside {label}, apart against together", "ms", pairs, 5)


async def main(baseline, only, keep, claims, problems, steps, holes, rounds):
    wire.PATIENCE_S = 600
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        filled = (keep or Path(scratch)) / "filled"
        where, token = await fill(filled, baseline, claims, problems)

        async def copy_for(name, python):
            if is_new := not (folder := filled.with_name(name)).exists():
                shutil.copytree(filled, folder)
            server = stack.enter_context(server_in(folder, python))
            if is_new:
                async with agent(server, token) as client:
                    await client.call("list_conflicts", **where)  # which makes its snapshots
            return server

        ours = await copy_for("ours", sys.executable)
        other = stack.enter_context(server_in(Path(scratch) / "other"))
        if "load" in only:
            await compare_loads(await copy_for("baseline", baseline), ours, where, token, rounds)
        if "list" in only:
            await compare_listings(other, ours, rounds)
        loads = {
            "loading": lambda: loading_a_workspace(ours, where, token),
            "retraction": lambda: retracting_a_chain(ours, steps),
            "formulas": lambda: hard_formulas(ours, holes),
        }
        await compare_neighbours(other, ours, {name: loads[name] for name in loads if name in only}, rounds)


if __name__ == "__main__":
    parts = ["load", "list", "loading", "retraction", "formulas"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the filled stores here, to run again"
    )
    parser.add_argument("--claims", type=int, default=40_000)
    parser.add_argument("--problems", type=int, default=2000)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--holes", type=int, default=9)
    parser.add_argument("--rounds", type=int, default=3)
    asyncio.run(main(**vars(parser.parse_args())))
