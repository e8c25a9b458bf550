"""Sending commands and Lua scripts to Redis, and watching whether it is usable.

Each script in lua/ declares its flags, so that Redis refuses it before it starts rather than halfway.
"""

import asyncio
import contextlib
import functools
import hashlib
import logging
import math
import re
import time
from collections.abc import Coroutine, Sequence
from importlib.resources import files
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.connection import Connection
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, RedisError

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.storage.ports import FORMAT_VERSION, StoreError
from thoughtbox_server.storage.redis import keys
from thoughtbox_server.storage.redis.address import Address
from thoughtbox_server.storage.redis.connection import Argument, HostPort, MultiplexedConnection, RedisCommand
from thoughtbox_server.storage.redis.replication import ListedReplicas, ReplicatedWrites

_INCLUDE = re.compile(r"^-- include (\w+)\.lua$", re.MULTILINE)

# What these write may be lost in a failover. Every other script that writes waits for the replicas.
_TRANSIENT_SCRIPTS = ("acquire_lock", "renew_lock", "release_lock", "announce", "keep_snapshot")

# TimeoutError and the TLS errors are kinds of OSError.
FAILURES = (RedisError, OSError)
TIMEOUT_S = 3.0
SENTINEL_TIMEOUT_S = 0.5
PROBE_INTERVAL_S = 0.5
RETRY_INTERVAL_S = 0.1
WARNING_INTERVAL_S = 10.0

# A script's keys, and its other arguments.
ScriptCall = tuple[Sequence[str], Sequence[Argument]]

logger = logging.getLogger(__name__)


@functools.cache
def source_of(name: str) -> str:
    """Redis has no `require`, so a line `-- include NAME.lua` stands for that file."""
    text = files(__package__).joinpath("lua", f"{name}.lua").read_text("utf-8")
    return _INCLUDE.sub(lambda line: source_of(line[1]), text)


@functools.cache
def digest_of(name: str) -> str:
    return hashlib.sha1(source_of(name).encode(), usedforsecurity=False).hexdigest()


@functools.cache
def _is_durable(name: str) -> bool:
    return name not in _TRANSIENT_SCRIPTS and "no-writes" not in source_of(name).partition("\n")[0]


class RedisDatabase:
    """Each command is sent once and has a timeout. While the health probe fails, commands fail at once.

    A `durable` command is answered only once the replicas that the address asks for have all that came before it.
    """

    def __init__(self, address: Address, *, to_restore: bool = False) -> None:
        self.address = address
        self._probed = [keys.FORMAT] if to_restore else [keys.FORMAT, keys.RESTORING]
        self.client, self._sentinel = _connect(address)
        self.waits_for_replicas = address.replicas != 0
        # By whether it is the one that waits for replicas.
        self._connections: dict[bool, MultiplexedConnection] = {}
        self._listed: ListedReplicas | None = None
        if self._sentinel and address.service and address.replicas is None:
            self._listed = ListedReplicas(self._sentinel.sentinels, address.service)
        self._replicated = ReplicatedWrites(lambda: self._open_connection(waits=True), self._replicas_needed)
        # The probe has a connection of its own, so that it tests Redis and not just the shared socket.
        self._probe_script = self.client.register_script(source_of("probe"))
        self._outage: str | None = None
        self._warned_at = -math.inf
        self._tasks: set[asyncio.Task[None]] = set()

    async def open(self) -> None:
        if fault := await self._probe():
            raise StoreError(f"cannot use {self.address}: {fault}.")
        self.run_in_background(self._keep_probing())
        if self._sentinel:
            self.run_in_background(self._follow_primary())
        if self._listed:
            await self._listed.refresh()
            self.run_in_background(self._follow_replicas(self._listed))
        if self.waits_for_replicas:
            self.run_in_background(self._replicated.keep_sending())

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            # Python 3.11's wait_for, which redis-py uses, can swallow a cancellation.
            await asyncio.wait(self._tasks, timeout=RETRY_INTERVAL_S)
        with contextlib.suppress(*FAILURES):
            await self.client.aclose()
            for sentinel in self._sentinel.sentinels if self._sentinel else ():
                await sentinel.aclose()

    def run_in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` in the background, until the database closes at the latest."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def call(self, *command: Argument, durable: bool = False) -> Any:
        (reply,) = await self._send([command], durable)
        if isinstance(reply, RedisError):
            raise self._failure(reply)
        return reply

    async def run(self, script: str, keys: Sequence[str], *arguments: Argument, durable: bool = False) -> Any:
        (reply,) = await self.run_each(script, [(keys, arguments)], durable=durable)
        if isinstance(reply, Unavailable):
            raise reply
        return reply

    async def run_each(self, script: str, calls: Sequence[ScriptCall], *, durable: bool = False) -> list[Any]:
        """Run a script once for each call, in one round trip. A refused call's reply is an Unavailable."""
        digest, durable = digest_of(script), durable or _is_durable(script)
        replies = await self._send(
            [("EVALSHA", digest, len(keys), *keys, *rest) for keys, rest in calls], durable
        )
        if unknown := [index for index, reply in enumerate(replies) if isinstance(reply, NoScriptError)]:
            source, again = source_of(script), [calls[index] for index in unknown]
            retried = await self._send(
                [("EVAL", source, len(keys), *keys, *rest) for keys, rest in again], durable
            )
            for index, reply in zip(unknown, retried, strict=True):
                replies[index] = reply
        return [self._failure(each) if isinstance(each, RedisError) else each for each in replies]

    def new_connection(self) -> Connection:
        connection: Connection = self.client.connection_pool.make_connection()  # type: ignore[no-untyped-call]
        return connection

    def is_to_primary(self, connection: Connection) -> bool:
        pool = self.client.connection_pool
        return not isinstance(pool, SentinelConnectionPool) or pool.owns_connection(connection)

    def describe(self, error: BaseException) -> str:
        text = str(error) or f"no answer in {TIMEOUT_S:g} s"
        return " ".join(self.address.without_secrets(text).split()).rstrip(".")

    async def _send(self, commands: Sequence[RedisCommand], durable: bool) -> list[Any]:
        try:
            if durable and self.waits_for_replicas:
                return await self._replicated.send(commands)
            return await self._open_connection(waits=False).send(commands)
        except FAILURES as error:
            raise self._failure(error) from None

    def _open_connection(self, *, waits: bool) -> MultiplexedConnection:
        if self._outage:
            raise _unavailable(self._outage)
        connection = self._connections.get(waits)
        if not (connection and connection.is_open):
            connection = MultiplexedConnection(self.new_connection(), self.is_to_primary, TIMEOUT_S)
            self._connections[waits] = connection
            self.run_in_background(connection.run())
        return connection

    def _replicas_needed(self, primary: HostPort) -> int | None:
        return self._listed.needed(primary) if self._listed else self.address.replicas

    def _failure(self, error: BaseException) -> Unavailable:
        fault = self.describe(error)
        self._warn(fault)
        return _unavailable(fault)

    async def _probe(self) -> str | None:
        """Why Redis cannot be used, if it cannot."""
        try:
            async with asyncio.timeout(TIMEOUT_S):
                stored: bytes = await self._probe_script(self._probed, [FORMAT_VERSION])
        except FAILURES as error:
            return self.describe(error)
        if stored == b"restoring":
            return "a restore into it has not finished. Wait for it, or run `thoughtbox restore` again"
        if not stored.isdigit():
            return f"its key {keys.FORMAT} is not Thoughtbox's. Choose another database"
        if int(stored) > FORMAT_VERSION:
            return f"it has format {int(stored)}, and this release reads up to {FORMAT_VERSION}. Upgrade Thoughtbox"
        return None

    async def _keep_probing(self) -> None:
        while True:
            await asyncio.sleep(RETRY_INTERVAL_S if self._outage else PROBE_INTERVAL_S)
            fault = await self._probe()
            if fault and not self._outage:
                logger.error("%s is unavailable: %s. Calls fail until it is back.", self.address, fault)
            elif self._outage and not fault:
                logger.info("%s is back.", self.address)
            self._outage = fault
            if fault:
                # A name may lead to another server by now, and a connection that looks open may be dead.
                for connection in self._connections.values():
                    connection.retire()
                with contextlib.suppress(*FAILURES):
                    await self.client.connection_pool.disconnect(inuse_connections=False)

    async def _follow_primary(self) -> None:
        """Poll Sentinel for a failover. A deposed primary accepts writes until it is told, and those are lost."""
        pool = self.client.connection_pool
        assert isinstance(pool, SentinelConnectionPool)
        known = pool.master_address
        while True:
            await asyncio.sleep(PROBE_INTERVAL_S)
            with contextlib.suppress(*FAILURES):
                primary = await pool.get_master_address()  # type: ignore[no-untyped-call]
                if primary != known:
                    logger.warning("%s has a new primary: %s port %s.", self.address, *primary)
                known = primary

    async def _follow_replicas(self, listed: ListedReplicas) -> None:
        while True:
            await asyncio.sleep(PROBE_INTERVAL_S)
            await listed.refresh()

    def _warn(self, fault: str) -> None:
        if time.monotonic() - self._warned_at >= WARNING_INTERVAL_S:
            self._warned_at = time.monotonic()
            logger.warning("A command to %s failed: %s.", self.address, fault)


def _connect(address: Address) -> tuple[Redis, Sentinel | None]:
    options: dict[str, Any] = {
        **address.login,
        **address.tls,
        "db": address.db,
        "protocol": 2,
        # A command whose reply was lost may have run. Only the caller knows whether it can be sent again.
        "retry": Retry(NoBackoff(), 0),
        "socket_timeout": None,
        "socket_connect_timeout": TIMEOUT_S,
    }
    if address.service is None:
        ((host, port),) = address.hosts
        return Redis(host=host, port=port, **options), None
    timeouts = {"socket_timeout": SENTINEL_TIMEOUT_S, "socket_connect_timeout": SENTINEL_TIMEOUT_S}
    sentinel = Sentinel(
        address.hosts, sentinel_kwargs={**address.sentinel_login, **address.tls, **timeouts, "protocol": 2}
    )
    return sentinel.master_for(address.service, **options), sentinel


def _unavailable(fault: str) -> Unavailable:
    return Unavailable(f"The server cannot use its Redis: {fault}.", "Retry with the same key.")
