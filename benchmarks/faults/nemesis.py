"""The faults. A seed fixes their kinds, victims, lengths and order; the timing within them is the machine's."""

import asyncio
import contextlib
import random
import signal
from collections import Counter, defaultdict
from typing import NamedTuple

import redis

from thoughtbox_server.storage.redis.keys import of_log
from thoughtbox_server.storage.redis.lock import LEASE_MS

MAX_FAULTS_AT_ONCE = 2
MAX_TRIES_TO_CATCH_A_LOCK = 10
# A running node releases its lock well within this time.
LOCK_HOLD_S = 0.2
# Longer than an idempotency key lasts.
CLOCK_JUMP_S = 2 * 24 * 3600


class Fault(NamedTuple):
    kind: str
    node: int
    seconds: float


def plan(store, count, nodes, seed):
    """Kinds are dealt like cards, so that even a short run has them all."""
    dice = random.Random(f"{seed}/faults")
    kinds = []
    while len(kinds) < count:
        kinds += dice.sample(KINDS[store], len(KINDS[store]))
    return [Fault(kind, dice.randrange(nodes), round(dice.uniform(0.2, 1), 2)) for kind in kinds[:count]]


class Nemesis:
    """Each fault heals before it returns. `tally` counts the faults, and the signs that they hit something."""

    def __init__(self, cluster, workload):
        self.tally = Counter()
        self._cluster = cluster
        self._workload = workload
        self._room = asyncio.Semaphore(MAX_FAULTS_AT_ONCE)
        self._victims = defaultdict(asyncio.Lock)

    async def run(self, faults, writes_between, announce):
        async with asyncio.TaskGroup() as underway:
            for fault in faults:
                await self._workload.reach(self._workload.acknowledged + writes_between)
                await self._room.acquire()
                announce(fault)
                underway.create_task(self._inflict(fault))

    async def _inflict(self, fault):
        node = self._cluster.nodes[fault.node]
        async with self._victims["redis" if fault.kind in ON_REDIS else node.name]:
            if node.to_redis and await node.to_redis.next_commit():
                self.tally["faults begun in the middle of a commit"] += 1
            await getattr(self, fault.kind)(node, fault.seconds)
        self.tally[fault.kind] += 1
        self._room.release()

    async def kill_node(self, node, seconds):
        node.server.kill()
        await asyncio.sleep(seconds)
        await self._start(node)

    async def drain_node(self, node, seconds):
        code = await asyncio.to_thread(node.server.stop)
        assert code == 0, f"{node.name} answered SIGTERM with exit code {code}"
        await asyncio.sleep(seconds)
        await self._start(node)

    async def pause_node(self, node, seconds):
        """On Redis, freeze it past its lease, if possible while it holds a lock, so that it wakes with a stale one."""
        has_locks = node.server.redis_url is not None
        try:
            for _ in range(MAX_TRIES_TO_CATCH_A_LOCK if has_locks else 0):
                node.server.process.send_signal(signal.SIGSTOP)
                if await self._a_lock_is_stuck():
                    self.tally["pauses that left a lock stuck"] += 1
                    break
                node.server.process.send_signal(signal.SIGCONT)
                await asyncio.sleep(LOCK_HOLD_S)
            node.server.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(has_locks * LEASE_MS / 1000 + seconds)
        finally:
            node.server.process.send_signal(signal.SIGCONT)

    async def kill_redis(self, _node, seconds):
        self._cluster.redis.kill()
        await asyncio.sleep(seconds)
        await asyncio.to_thread(self._cluster.redis.start)

    async def planned_failover(self, _node, _seconds):
        await asyncio.to_thread(self._cluster.replica_set.order_failover)
        await self._settle()

    async def kill_primary(self, _node, seconds):
        """While both replicas lag, since on loopback they would otherwise have everything."""
        replica_set = self._cluster.replica_set
        primary = replica_set.primary
        with contextlib.ExitStack() as lagging:
            for replica in replica_set.replicas:
                lagging.enter_context(replica.lagging())
            await asyncio.sleep(seconds / 2)
            primary.kill()
        await asyncio.to_thread(replica_set.wait_for_successor, primary)
        await asyncio.to_thread(replica_set.rejoin, primary)
        await self._settle()

    async def lag_replica(self, node, seconds):
        """For up to 3 s, so that some writes outwait it and others time out."""
        with self._replica_for(node).lagging():
            await asyncio.sleep(3 * seconds)
        await self._settle()

    async def kill_replica(self, node, seconds):
        """For up to 3 s, so that it is often marked down, and writes go on without it."""
        replica = self._replica_for(node)
        replica.kill()
        await asyncio.sleep(3 * seconds)
        await asyncio.to_thread(self._cluster.replica_set.rejoin, replica)
        await self._settle()

    async def jump_clock(self, node, seconds):
        """Ahead and back, then behind and back. Replies are lost across each jump, so that their writes are retried."""
        for offset_s in (CLOCK_JUMP_S, 0, -CLOCK_JUMP_S, 0):
            node.to_clients.swallowing = True
            await asyncio.sleep(seconds / 8)
            node.clock.set_offset(offset_s)
            await self._swallow(node.to_clients, seconds / 8)
            await asyncio.sleep(seconds / 4)

    async def cut_pubsub(self, _node, seconds):
        """Twice, so that the second cut may fall on a node that is filling the gap of the first."""
        for _ in range(2):
            cut = await asyncio.to_thread(self._cluster.redis.command, "CLIENT", "KILL", "TYPE", "pubsub")
            self.tally["pub/sub connections cut"] += int(cut)
            await asyncio.sleep(seconds / 2)

    async def drop_replies_to_clients(self, node, seconds):
        await self._swallow(node.to_clients, seconds)

    async def drop_replies_from_redis(self, node, seconds):
        await self._swallow(node.to_redis, seconds)

    def _replica_for(self, node):
        return self._cluster.replica_set.replicas[self._cluster.nodes.index(node) % 2]

    async def _settle(self):
        await asyncio.to_thread(self._cluster.replica_set.settle)

    async def _swallow(self, proxy, seconds):
        proxy.swallowing = True
        await asyncio.sleep(seconds)
        self.tally["drops that swallowed data"] += proxy.swallowed.is_set()
        proxy.cut()

    async def _start(self, node):
        # A node refuses to start without Redis.
        async with self._victims["redis"]:
            await asyncio.to_thread(node.server.start)

    async def _a_lock_is_stuck(self):
        def holders():
            writers = [of_log(workspace).writer for workspace in self._workload.workspace_ids]
            try:
                return {self._cluster.redis.command("GET", each) for each in writers} - {None}
            except redis.ConnectionError:
                return set()

        before = await asyncio.to_thread(holders)
        await asyncio.sleep(LOCK_HOLD_S)
        return bool(before & await asyncio.to_thread(holders))


ON_NODES = ("kill_node", "drain_node", "pause_node", "drop_replies_to_clients", "jump_clock")
ON_REPLICA_SET = ("planned_failover", "kill_primary", "lag_replica", "kill_replica")
ON_REDIS = ("kill_redis", "cut_pubsub", *ON_REPLICA_SET)
KINDS = {
    "sqlite": ON_NODES,
    "redis": (*ON_NODES, "kill_redis", "cut_pubsub", "drop_replies_from_redis"),
    "sentinel": (*ON_NODES, "cut_pubsub", *ON_REPLICA_SET),
}
