"""One run: start a cluster, load it, break it, read it back, and judge."""

import asyncio
import contextlib
import time
from collections import Counter
from dataclasses import dataclass

from benchmarks.faults.checker import check
from benchmarks.faults.cluster import start_cluster
from benchmarks.faults.history import History, Watch
from benchmarks.faults.nemesis import Nemesis
from benchmarks.faults.watchers import watch_on_bare_socket, watch_with_sdk
from benchmarks.faults.workload import PATIENCE_S, Workload
from tests.support.wire import eventually
from thoughtbox_client import Client

MAX_BREACHES_SHOWN = 5
PAGE_EVENTS = 1000


@dataclass
class Report:
    seed: int
    seconds: float
    history: History
    tally: Counter
    breaches: dict[str, list[str]]

    @property
    def passed(self):
        return not any(self.breaches.values())

    def __str__(self):
        calls = self.history.calls
        figures = {
            "acknowledged writes": sum(call.is_acknowledged_write for call in calls),
            "of them with no key": sum(call.is_acknowledged_write and not call.has_key for call in calls),
            "reads": sum(call.operation == "read_events" for call in calls),
            "problems raced for": sum(call.operation == "create_problem" for call in calls),
            "pairs of opposite claims": len(self.history.disputes),
            "events stored": sum(map(len, self.history.logs.values())),
            "events seen by watchers": sum(len(watch.seen) for watch in self.history.watches),
            "streams that ran ahead of a failover": sum(watch.rewinds for watch in self.history.watches),
            **dict(sorted(self.tally.items())),
        }
        lines = [f"{count:>10,}  {label}" for label, count in figures.items()] + [""]
        for name, found in self.breaches.items():
            lines.append(f"{len(found):>10,}  {name}")
            lines += [f"{'':14}{breach}" for breach in found[:MAX_BREACHES_SHOWN]]
        verdict = "Passed" if self.passed else "FAILED"
        return "\n".join([*lines, "", f"{verdict} in {self.seconds:.0f} s with --seed {self.seed}"])


async def run(
    folder, *, writes, faults, seed, store="redis", replicas="all", flaw=None, announce=lambda fault: None
):
    """Goes on until `writes` are acknowledged and each of `faults` has healed."""
    began, history = time.monotonic(), History(has_failovers=store == "sentinel")
    try:
        async with start_cluster(folder, store, flaw, replicas) as cluster:
            workload = Workload(cluster.urls, history, seed, folder / "tokens")
            nemesis = Nemesis(cluster, workload)
            async with workload.assembled(), asyncio.TaskGroup() as tasks:
                watching = list(map(tasks.create_task, _watchers(cluster.urls, workload, history, folder)))
                writing = tasks.create_task(workload.run())
                writes_between = max(1, writes // (len(faults) + 1))
                await nemesis.run(faults, writes_between, announce)
                await workload.reach(max(writes, workload.acknowledged + writes_between))
                workload.stop()
                await writing
                await _let_watchers_catch_up(history)
                for task in watching:
                    task.cancel()
            crashes = list(cluster.crashes())
            await cluster.restart_cold()
            for workspace in workload.workspace_ids:
                history.logs[workspace] = await _read_log(cluster.nodes[0].server, workspace, folder)
    except BaseException as error:
        error.add_note(f"The run had --seed {seed}. The servers' output is in {folder}.")
        raise
    return Report(
        seed, time.monotonic() - began, history, nemesis.tally, check(history) | {"crashes": crashes}
    )


def _watchers(urls, workload, history, folder):
    """At each node: an SDK client that stays, and a bare socket for each workspace, of which every other roams."""

    def watch(watcher, workspace):
        history.watches.append(Watch(watcher, workspace))
        return history.watches[-1]

    for node, url in enumerate(urls):
        watches = [watch(f"sdk-watcher-{node}", workspace) for workspace in workload.watched_ids]
        yield watch_with_sdk([url], watches, history, folder / "tokens")
        for number, workspace in enumerate(workload.watched_ids):
            known = [url] if (node + number) % 2 else urls[node:] + urls[:node]
            yield watch_on_bare_socket(known, watch(f"bare-watcher-{node}", workspace), history)


async def _let_watchers_catch_up(history):
    heads = Counter()
    for call in history.calls:
        if call.result:
            heads[call.workspace] = max(heads[call.workspace], call.result["seq"])

    async def have_caught_up():
        return all(watch.error or len(watch.seen) >= heads[watch.workspace] for watch in history.watches)

    # The checker names any that has not.
    with contextlib.suppress(TimeoutError):
        await eventually(have_caught_up)


async def _read_log(server, workspace, state_dir):
    """Through the SDK, which retries: one slow answer must not cost a long run its verdict."""
    events = []
    async with Client(
        server.url, timeout=PATIENCE_S, connect_timeout=PATIENCE_S, state_dir=state_dir
    ) as reader:
        while True:
            since = events[-1]["seq"] if events else 0
            page = await reader.read_events(workspace, since=since, limit=PAGE_EVENTS)
            if not page.events:
                return events
            events += page.events
