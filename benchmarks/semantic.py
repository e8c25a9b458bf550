"""What the model costs: the time from a claim to its alert, and the server's CPU for a write.

The worker's own CPU is not the server's. `benchmarks.conflicts --semantic` says how well the model judges.
"""

import argparse
import asyncio
import statistics
import time
from functools import partial

from benchmarks.claim_cost import own_subject
from benchmarks.conflicts import DATA, rows
from benchmarks.measure import WINDOW, compare, cpu_seconds, run_calls, scratch_server
from benchmarks.write_cost import plain
from tests.server.judging.helpers import worker_of
from tests.support.tiny_model import CORRUPTS, SAFE
from tests.support.wire import Wire, metric
from thoughtbox_client import Client

QUIET_S = 0.5
EXAMPLE = {"a": SAFE, "b": CORRUPTS}


async def caught_up(server):
    """Watches the worker, since asking the server again and again would add to its CPU."""
    worker, before = worker_of(server), None
    while (now := worker.cpu_times().user) != before or metric(server, "semantic_lag_claims"):
        before = now
        await asyncio.sleep(QUIET_S)


async def time_alerts(model, live, probes):
    """The live claims are the first halves of the development pairs, and each probe is a second half."""
    pairs = [pair for path in sorted(DATA.glob("development*.jsonl")) for pair in rows(path)]
    probed = [EXAMPLE, *(pair for pair in pairs if pair["kind"] == "paraphrase")][:probes]
    texts = list(dict.fromkeys(pair["a"] for pair in (*probed, *pairs)))[:live]
    texts += [own_subject() for _ in range(live - len(texts))]
    with scratch_server() as server:
        # Written before the model is switched on, so it has only to read them, not to judge them.
        writer = await (await Wire.open(server)).register("Writer")
        created = await writer.call("create_workspace", name="claims", description="")
        workspace = {"workspaceId": created["workspaceId"]}
        for number, text in enumerate(texts):
            # Under one name, a contradiction would be a change of mind, and take a claim away.
            await writer.call("thought", thought=f"CLAIM: {text}", agentName=f"w{number}", **workspace)
        await writer.close()
        server.flags += ("--semantic", model)
        server.restart()
        prober = await (await Wire.open(server)).register("Prober")
        await prober.call("join_workspace", **workspace)

        began = time.perf_counter()
        await prober.call("thought", thought=f"CLAIM: {own_subject()}", **workspace)
        await caught_up(server)
        print(f"reading {live:,} live claims after a start: {time.perf_counter() - began - QUIET_S:.0f} s")
        times = [await time_alert(server, prober, workspace, pair["b"]) for pair in probed]
        await prober.close()
        memory = worker_of(server).memory_info().rss
    alerts = [each for each in times if each is not None]
    print(
        f"claim to alert, {len(alerts)} alerts of {len(probed)} probes: median {statistics.median(alerts):.2f} s "
        f"({min(alerts):.2f} to {max(alerts):.2f}; limit 2 s)"
    )
    print(f"the worker's resident memory: {memory / 1e6:,.0f} MB", flush=True)


async def time_alert(server, prober, workspace, text):
    """Seconds from sending a claim to hearing of the model's conflict, or None if there was none."""
    prober.events.clear()
    began = time.perf_counter()

    async def hear():
        await prober.until(lambda: any(each["data"].get("type") == "semantic" for each in prober.events))
        return time.perf_counter() - began

    heard = asyncio.create_task(hear())
    await prober.call("thought", thought=f"CLAIM: {text}", **workspace)
    await caught_up(server)
    return None if heard.cancel() else heard.result()


async def cost(server, client, writes, window, *, judged):
    """Microseconds for a thought with one claim: to the last reply, or until all are `judged`."""
    await client.create_workspace("claims", "", subscribe=False)
    has_model, before = "--semantic" in server.flags, cpu_seconds(server)
    await run_calls(lambda _: client.thought(f"{plain()}\nCLAIM: {own_subject()}"), writes, window)
    written = cpu_seconds(server)
    if has_model:
        await caught_up(server)
    return ((cpu_seconds(server) if judged else written) - before) / writes * 1e6


async def compare_cpu(model, writes, rounds):
    with scratch_server() as bare, scratch_server("--semantic", model) as advised:
        ours, theirs = (Client(each.url, name="Writer", state_dir=each.folder) for each in (bare, advised))
        async with ours, theirs:
            print("server CPU for a write: without the model, against with it")
            for window, judged in ((1, True), (WINDOW, False), (WINDOW, True)):
                measures = (
                    partial(
                        cost, server, client, writes if window > 1 else writes // 3, window, judged=judged
                    )
                    for server, client in ((bare, ours), (advised, theirs))
                )
                label = f"  {window} in flight, {'until all are judged' if judged else 'to the last reply'}"
                await compare(label, *measures, rounds, limit=1.15)


async def main(model, live, probes, writes, rounds):
    await time_alerts(model, live, probes)
    await compare_cpu(model, writes, rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--live", type=int, default=1000)
    parser.add_argument("--probes", type=int, default=25)
    parser.add_argument("--writes", type=int, default=1200)
    parser.add_argument("--rounds", type=int, default=3)
    asyncio.run(main(**vars(parser.parse_args())))
