"""The node's one pub/sub connection. Redis drops messages in silence, so each new subscription is reported."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import NamedTuple

from redis.asyncio.connection import Connection

from thoughtbox_server.storage.redis.database import FAILURES, RETRY_INTERVAL_S, TIMEOUT_S, RedisDatabase

PING_INTERVAL_S = 1.0

logger = logging.getLogger(__name__)


class _Callbacks(NamedTuple):
    on_message: Callable[[bytes], None]
    on_subscribed: Callable[[], None]


class Subscriber:
    """Keeps the wanted channels subscribed, across lost connections and failovers."""

    def __init__(self, database: RedisDatabase) -> None:
        self._database = database
        self._subscriptions: dict[bytes, _Callbacks] = {}
        self._changed: set[bytes] = set()
        self._confirmed: set[bytes] = set()
        self._has_changes = asyncio.Event()
        self._is_lost = False

    def add(
        self, channel: str, on_message: Callable[[bytes], None], on_subscribed: Callable[[], None]
    ) -> None:
        """`on_subscribed` is called whenever messages begin to arrive: those before it were missed."""
        self._subscriptions[channel.encode()] = _Callbacks(on_message, on_subscribed)
        self._note_change(channel.encode())

    def remove(self, channel: str) -> None:
        if self._subscriptions.pop(channel.encode(), None):
            self._note_change(channel.encode())

    def is_subscribed(self, channel: str) -> bool:
        """Whether Redis has confirmed the subscription. If that is out of date, a commit may go unpublished,
        and other nodes find it at their next check of the head.
        """
        return channel.encode() in self._confirmed

    async def keep_subscribed(self) -> None:
        while True:
            try:
                await self._hold_connection()
            except* FAILURES as failed:
                if not self._is_lost:
                    fault = self._database.describe(failed.exceptions[0])
                    logger.warning("The subscription to %s was lost: %s.", self._database.address, fault)
                self._is_lost = True
            except* Exception:
                logger.exception("The subscription failed unexpectedly")
            await asyncio.sleep(RETRY_INTERVAL_S)

    def _note_change(self, channel: bytes) -> None:
        self._confirmed.discard(channel)
        self._changed.add(channel)
        self._has_changes.set()

    async def _hold_connection(self) -> None:
        self._changed.clear()
        connection = self._database.new_connection()
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await connection.connect()  # type: ignore[no-untyped-call]
            self._changed = set(self._subscriptions)
            async with asyncio.TaskGroup() as both:
                both.create_task(self._send(connection))
                both.create_task(self._receive(connection))
        finally:
            self._confirmed.clear()
            await connection.disconnect(nowait=True)

    async def _send(self, connection: Connection) -> None:
        while self._database.is_to_primary(connection):
            self._has_changes.clear()
            changed, self._changed = self._changed, set()
            if wanted := changed & self._subscriptions.keys():
                await connection.send_command("SUBSCRIBE", *wanted)
            if unwanted := changed - wanted:
                await connection.send_command("UNSUBSCRIBE", *unwanted)
            if not changed:
                await connection.send_command("PING")
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(PING_INTERVAL_S):
                    await self._has_changes.wait()
        raise ConnectionError("another server has become the primary")

    async def _receive(self, connection: Connection) -> None:
        while True:
            async with asyncio.timeout(PING_INTERVAL_S + TIMEOUT_S):
                reply = await connection.read_response()
            if self._is_lost:
                self._is_lost = False
                logger.info("Subscribed to %s again.", self._database.address)
            match reply:
                case [b"message", channel, message] if channel in self._subscriptions:
                    self._subscriptions[channel].on_message(message)
                case [b"subscribe", channel, _] if channel in self._subscriptions:
                    self._confirmed.add(channel)
                    self._subscriptions[channel].on_subscribed()
