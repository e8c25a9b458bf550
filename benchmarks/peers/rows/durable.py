"""Keyed, durable thoughts a second, on SQLite and on Redis, beside JetStream.

Each writer has a connection of its own and one write in flight. JetStream's payload is our whole request, and a
stream stands for a workspace. Every acknowledged write must then be in the store's own count.
Each write has a key, as the SDK sends, or a Nats-Msg-Id. One workspace also takes writes with none, to show
what a key costs.
"""

import time
from functools import partial

from benchmarks.peers.figures import Figure, interleave, part
from benchmarks.peers.links import RunFailed
from benchmarks.peers.load import write_while
from benchmarks.peers.processes import cpu_seconds
from benchmarks.peers.systems import installing
from benchmarks.peers.systems.nats import JetStream, LaxJetStream
from benchmarks.peers.systems.thoughtbox import Thoughtbox, ThoughtboxOnRedis

STORES = {Thoughtbox.name: "SQLite", ThoughtboxOnRedis.name: "Redis"}
ONE_STREAM = f"{JetStream.name}, and one stream for all"
NO_KEY = "the same thoughts with no key"


async def run(stack, size):
    systems = installing.available(stack, Thoughtbox, ThoughtboxOnRedis, JetStream, LaxJetStream)
    payload = (await (await systems[0].workspace()).writer()).compose()
    turn = size.seconds / 2
    shapes = (
        (f"{size.writers} writers in one workspace", 1, size.writers, (1.5, 3)),
        (f"{size.writers} writers in {size.writers} workspaces", size.writers, 1, (0.8, 1.5)),
        ("one writer, one at a time", 1, 1, (0.5, 1)),
    )
    for label, topics, each, bounds in shapes:
        measures = {}
        for system in systems:
            measures[system.name] = await prepare(system, payload, topics, each, turn)
            if system.name in STORES and each > 1:
                measures[system.name, NO_KEY] = await prepare(system, payload, 1, each, turn, is_keyed=False)
            if system.name == JetStream.name and topics > 1:
                measures[ONE_STREAM] = await prepare(system, payload, 1, topics, turn)
        values = await interleave(size.rounds, measures)
        for figure in figures(label, values, bounds):
            yield figure


async def prepare(system, payload, topic_count, writers_each, seconds, *, is_keyed=True):
    make = (
        partial(system.workspace, writers_each) if system.name in STORES else partial(system.topic, payload)
    )
    topics = [await make() for _ in range(topic_count)]
    opening = [topic.keyed_writer if is_keyed else topic.writer for topic in topics]
    writers = [await open_writer(number) for open_writer in opening for number in range(writers_each)]
    await write_while(writers, lambda sent: sent < 2 * len(writers))  # to warm up
    stored = sum([await each.stored() for each in topics])

    async def measure():
        nonlocal stored
        cpu, began = cpu_seconds(system.processes), time.perf_counter()
        written = await write_while(writers, lambda sent: not sent or time.perf_counter() < began + seconds)
        elapsed, cpu = time.perf_counter() - began, cpu_seconds(system.processes) - cpu
        before, stored = stored, sum([await each.stored() for each in topics])
        if stored - before != written:
            raise RunFailed(f"{system.name} acknowledged {written:,} writes, and stored {stored - before:,}")
        return {"rate": written / elapsed, "cpu": cpu / written * 1e6}

    return measure


def figures(label, values, bounds):
    rates, costs = part(values, "rate"), part(values, "cpu")
    for name in filter(values.get, STORES):
        work = f"Keyed thoughts on {STORES[name]}, {label}"
        rate = partial(Figure, work, "a second", rates[name], more_is_better=True)
        yield rate(JetStream.name, rates.get(JetStream.name, []), *bounds)
        if (name, NO_KEY) in rates:
            yield rate(NO_KEY, rates[name, NO_KEY])
        if ONE_STREAM in rates:
            yield rate(ONE_STREAM, rates[ONE_STREAM])
        if name == Thoughtbox.name and LaxJetStream.name in rates:
            yield rate(LaxJetStream.name, rates[LaxJetStream.name])
        yield Figure(work, "µs of CPU each", costs[name], JetStream.name, costs.get(JetStream.name, []))
