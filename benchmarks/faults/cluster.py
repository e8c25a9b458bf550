"""The servers of a run, on loopback: one on SQLite, or three nodes on one Redis or on a Sentinel's three."""

import asyncio
import contextlib
import sys
from dataclasses import dataclass

from benchmarks.faults.tapped_proxy import TappedProxy
from tests.support.clock import ShiftedClock
from tests.support.proxy import Proxy
from tests.support.redis import DURABLE, RedisServer, ReplicaSet
from tests.support.server import Server

STORES = ("sqlite", "redis", "sentinel")
NODES = 3
CLOSE_TIMEOUT_S = 5


@dataclass
class Node:
    """On SQLite, the nodes are proxies to one server. Under Sentinel, they reach Redis with no proxy."""

    name: str
    server: Server
    clock: ShiftedClock
    to_clients: Proxy
    to_redis: TappedProxy | None


@dataclass
class Cluster:
    nodes: list[Node]
    lone_redis: RedisServer | None
    replica_set: ReplicaSet | None

    @property
    def urls(self):
        return [node.to_clients.url for node in self.nodes]

    @property
    def redis(self):
        return self.replica_set.primary if self.replica_set else self.lone_redis

    @property
    def servers(self):
        return {node.name: node.server for node in self.nodes}

    def crashes(self):
        """What shows that a node met a fault of its own. Ask when every fault has healed."""
        for name, server in self.servers.items():
            if server.process.poll() is not None:
                yield f"{name} exited by itself with code {server.process.returncode}"
            if (start := server.stderr.find("Traceback")) >= 0:
                yield f"{name} logged {server.stderr[start:][:2000]}"

    async def restart_cold(self):
        """Leave nothing in any memory: what is read after this comes from the store's files."""
        for server in self.servers.values():
            server.kill()
        if store := self.replica_set or self.lone_redis:
            await asyncio.to_thread(store.restart)
        await asyncio.to_thread(self.nodes[0].server.start)


@contextlib.asynccontextmanager
async def start_cluster(folder, store, flaw=None, replicas="all"):
    wrapper = (sys.executable, "-m", "benchmarks.faults.flawed_node", flaw) if flaw else ()
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(_let_proxies_finish, asyncio.all_tasks())
        redis = stack.enter_context(RedisServer(folder / "redis", **DURABLE)) if store == "redis" else None
        replica_set = stack.enter_context(ReplicaSet(folder)) if store == "sentinel" else None
        nodes = []
        for number in range(NODES):
            to_redis, flags = None, ()
            if redis:
                to_redis = await stack.enter_async_context(TappedProxy(redis.port))
                flags = "--redis", f"redis://127.0.0.1:{to_redis.port}"
            elif replica_set:
                flags = "--redis", f"{replica_set.url}?replicas={replicas}"
            if flags or not nodes:
                name = f"node-{number}"
                (folder / name).mkdir()
                clock = ShiftedClock(folder / name)
                server = Server(folder / name, *flags, "--rate", 0, env=clock.env, wrapper=wrapper)
                # In a thread, because the node needs this loop's proxy in order to start.
                stack.push(await asyncio.to_thread(server.start))
            to_clients = await stack.enter_async_context(Proxy(server.port))
            nodes.append(Node(name, server, clock, to_clients, to_redis))
        cluster = Cluster(nodes, redis, replica_set)
        try:
            yield cluster
        except Exception as error:
            # The writers cannot tell a server that died from one that hangs.
            for name, server in cluster.servers.items():
                if (code := server.process.poll()) is not None:
                    error.add_note(f"{name} had exited with code {code}.")
            raise


async def _let_proxies_finish(tasks_before):
    """Python 3.11 prints a traceback for each connection that is still being served when the loop closes."""
    if tasks := asyncio.all_tasks() - tasks_before:
        await asyncio.wait(tasks, timeout=CLOSE_TIMEOUT_S)
