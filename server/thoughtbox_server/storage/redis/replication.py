"""Holding a write's reply until Redis's replicas have the write, so that a failover cannot lose it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from redis.asyncio import Redis
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from thoughtbox_server.storage.redis import keys
from thoughtbox_server.storage.redis.connection import HostPort, MultiplexedConnection, RedisCommand
from thoughtbox_server.storage.worker_thread import settle

REPLICA_TIMEOUT_S = 2.0
# WAIT is repeated in short steps, since the Sentinels may mark a replica down meanwhile.
WAIT_STEP_MS = 100


class SentinelView(NamedTuple):
    """What one Sentinel says: the primary, and whether each of its replicas is up."""

    primary: HostPort
    replicas: Mapping[HostPort, bool]


def replicas_needed(views: Sequence[SentinelView], sentinel_count: int) -> dict[HostPort, int]:
    """How many replicas must have a write, for each server that some Sentinel calls the primary.

    Only a majority can excuse a replica. A minority that is cut off with the primary sees them all as down,
    while the other Sentinels promote one.
    """
    by_primary = defaultdict(list)
    for view in views:
        by_primary[view.primary].append(view.replicas)
    needed = {}
    for primary, lists in by_primary.items():
        is_majority = 2 * len(lists) > sentinel_count
        needed[primary] = len(
            {replica for each in lists for replica, is_up in each.items() if is_up or not is_majority}
        )
    return needed


class ListedReplicas:
    """The replicas of a service, as its Sentinels last listed them."""

    def __init__(self, sentinels: Sequence[Redis], service: str) -> None:
        self._sentinels = sentinels
        self._service = service
        self._views: list[SentinelView] = []
        self._needed: dict[HostPort, int] = {}

    def needed(self, primary: HostPort) -> int | None:
        return self._needed.get(primary)

    async def refresh(self) -> None:
        answers = await asyncio.gather(*map(self._ask, self._sentinels), return_exceptions=True)
        if views := [each for each in answers if isinstance(each, SentinelView)]:
            # A server that refuses the question has no vote. A silent one may be promoting a replica.
            count = sum(not isinstance(each, ResponseError | AuthenticationError) for each in answers)
            self._views, self._needed = views, replicas_needed(views, count)
        else:
            # With no majority to say that a replica is still down, all that were known are needed.
            self._needed = replicas_needed(self._views, 2 * len(self._views))

    async def _ask(self, sentinel: Redis) -> SentinelView:
        # In this order, a failover between the two cannot give the old primary the new one's replicas.
        replicas = await sentinel.sentinel_slaves(self._service)
        primaries: Any = await sentinel.sentinel_masters()
        primary = primaries[self._service]
        # "disconnected" is not down: a replica shows that for a moment while it is being promoted.
        is_up = {(each["ip"], each["port"]): not each["is_sdown"] for each in replicas}
        return SentinelView((primary["ip"], primary["port"]), is_up)


class ReplicatedWrites:
    """Sends writes in batches that share one WAIT, on a connection of their own, because WAIT blocks it."""

    def __init__(
        self, connect: Callable[[], MultiplexedConnection], needed: Callable[[HostPort], int | None]
    ) -> None:
        self._connect = connect
        self._needed = needed
        # Each caller waits for its replies, so the callers bound this.
        self._queued: list[tuple[Sequence[RedisCommand], asyncio.Future[list[Any]]]] = []
        self._has_queued = asyncio.Event()

    def send(self, commands: Sequence[RedisCommand]) -> asyncio.Future[list[Any]]:
        replies: asyncio.Future[list[Any]] = asyncio.get_running_loop().create_future()
        self._queued.append((commands, replies))
        self._has_queued.set()
        return replies

    async def keep_sending(self) -> None:
        while True:
            await self._has_queued.wait()
            self._has_queued.clear()
            batch, self._queued = self._queued, []
            try:
                replies = iter(await self._replicate([each for commands, _ in batch for each in commands]))
            except Exception as error:
                for _, future in batch:
                    settle(future, None, error)
            else:
                for commands, future in batch:
                    settle(future, [next(replies) for _ in commands], None)

    async def _replicate(self, commands: list[RedisCommand]) -> list[Any]:
        connection, deadline = self._connect(), time.monotonic() + REPLICA_TIMEOUT_S
        # WAIT covers the stream up to this connection's last write, and a retry may have changed nothing.
        # A message is replicated too, and costs no memory and no sync.
        *replies, published, reached = await connection.send(
            [
                *commands,
                ("PUBLISH", keys.REPLICATION_CHANNEL, ""),
                ("WAIT", self._needed(connection.address) or 0, WAIT_STEP_MS),
            ]
        )
        while True:
            for reply in (published, reached):
                if isinstance(reply, RedisError):
                    raise reply
            needed = self._needed(connection.address)
            if needed is not None and reached >= needed:
                return replies
            if time.monotonic() >= deadline:
                raise TimeoutError(
                    "no Sentinel lists the replicas of this primary"
                    if needed is None
                    else f"a write reached {reached} of {needed} replicas in {REPLICA_TIMEOUT_S:g} s"
                )
            (reached,) = await connection.send([("WAIT", needed or reached + 1, WAIT_STEP_MS)])
