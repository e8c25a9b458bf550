"""The logs port on Redis: a Stream for each log, whose entry ids are the seqs."""

import asyncio
import itertools
import math
import secrets
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import msgpack
from msgspec import Struct, field

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_protocol.limits import KIB, MAX_PAGE_ITEMS
from thoughtbox_server.clock import ExpiryClock
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.damage import MISSING, Damaged
from thoughtbox_server.storage.key_filter import KeyFilter
from thoughtbox_server.storage.ports import (
    Append,
    Commit,
    Entry,
    Listener,
    LogHead,
    Logs,
    Receipt,
    StaleHead,
    history_lost,
    in_pages,
)
from thoughtbox_server.storage.redis import lock
from thoughtbox_server.storage.redis.database import RedisDatabase, ScriptCall
from thoughtbox_server.storage.redis.keys import commits_channel, of_log, of_staged_log
from thoughtbox_server.storage.redis.lock import Ticket, WriterLock
from thoughtbox_server.storage.redis.subscriber import Subscriber

MAX_HEADS_PER_TRIP = 200
MAX_KEYS_PER_TRIP = 2000
STAGED_PAGE_BYTES = 1024 * KIB
STAGED_LIFETIME_MS = 60_000

# Redis's Lua reads only the old MessagePack, which has no type for bytes.
pack: Callable[[object], bytes] = msgpack.Packer(use_bin_type=False).pack


class _KnownKeys(Struct):
    """The keys of all a log's receipts up to the one with this expiry."""

    expiry: int = 0
    keys: KeyFilter = field(default_factory=KeyFilter)


class RedisLogs(Logs):
    def __init__(
        self,
        database: RedisDatabase,
        subscriber: Subscriber,
        writer_lock: WriterLock,
        key_lifetime_s: float,
        max_keys: int,
    ) -> None:
        self._database = database
        self._subscriber = subscriber
        self._writer_lock = writer_lock
        self._key_lifetime_ms = math.ceil(1000 * key_lifetime_s)
        self._max_keys = max_keys
        self._clock = ExpiryClock()
        self._known: dict[str, _KnownKeys] = {}

    @asynccontextmanager
    async def lock(self, log_id: str, keys: Collection[str], *, writing: bool) -> AsyncIterator[LogHead]:
        if writing:
            async with self._writer_lock.lock(log_id, keys) as reply:
                log_head = self._log_head(reply)
                # A retry is answered with no append: from its receipt, or with no key as already done.
                if self._database.waits_for_replicas and (log_head.receipts or not keys):
                    await self._wait_for_replicas(log_id, log_head)
                yield log_head
        else:
            yield self._log_head(await self._database.run("read_head", of_log(log_id), *keys))

    @asynccontextmanager
    async def lock_available(self, keys: Mapping[str, Collection[str]]) -> AsyncIterator[dict[str, LogHead]]:
        tickets, heads = self._writer_lock.tickets_for(keys)
        try:
            if unknown := [each for each in tickets if each.log_id not in heads]:
                taken = await self._writer_lock.acquire_if_free(unknown, keys)
                heads |= {log_id: self._log_head(reply) for log_id, reply in taken.items()}
            yield heads
        finally:
            self._writer_lock.release(tickets)

    async def append_each(self, appends: Sequence[Append]) -> list[Exception | None]:
        tickets = [self._writer_lock.held.pop(each.log_id, None) for each in appends]
        sent_at = time.monotonic()
        outcomes = await self._database.run_each("append", list(map(self._call_to_append, appends, tickets)))
        failures: list[Exception | None] = []
        for append, ticket, outcome in zip(appends, tickets, outcomes, strict=True):
            if ticket and not isinstance(outcome, Exception):
                ticket.is_released = True
                if isinstance(outcome, list) and (known := self._learn_keys(append, *outcome[1])):
                    self._writer_lock.keep(ticket, append.entries[-1].position, known, sent_at)
            is_stored = isinstance(outcome, list) or outcome == b"stored"
            failures.append(None if is_stored else _refusal(append, outcome))
        return failures

    async def install(self, log_id: str, entries: Iterable[Entry]) -> None:
        staged, count = of_staged_log(log_id, secrets.token_hex(8)), 0
        for page in in_pages(entries, lambda entry: len(entry.body), STAGED_PAGE_BYTES):
            await self._database.run("stage", [staged], pack(page), STAGED_LIFETIME_MS)
            count += len(page)
        outcome = await self._database.run("install", [staged, of_log(log_id).events], count)
        if outcome == b"stale":
            raise StaleHead(log_id)
        if outcome == b"lost":
            raise Unavailable("Redis lost a part of the log before it was whole.", "Send it again.")

    async def read(
        self, log_id: str, after: int, limit: int, max_bytes: int, *, within: Position = START
    ) -> list[Entry]:
        found = await self._database.run("read", of_log(log_id), *within, max_bytes, after, limit)
        return _entries_within(found, within)

    async def fetch(
        self, log_id: str, seqs: Sequence[int], max_bytes: int, *, within: Position = START
    ) -> list[Entry]:
        found = await self._database.run("fetch", of_log(log_id), *within, max_bytes, *seqs)
        return _entries_within(found, within)

    async def delete(self, log_id: str) -> None:
        await self._database.run("delete", of_log(log_id))

    async def rewrite(self, log_id: str, head: Position, bodies: Mapping[int, bytes]) -> None:
        """A Stream's entries cannot be edited, so the log is staged anew and renamed."""
        staged, after, count = of_staged_log(log_id, secrets.token_hex(8)), 0, 0
        while after < head.seq:
            page = await self.read(log_id, after, MAX_PAGE_ITEMS, STAGED_PAGE_BYTES, within=head)
            entries = [each._replace(body=bodies.get(each.seq, each.body)) for each in page]
            await self._database.run("stage", [staged], pack(entries), STAGED_LIFETIME_MS)
            after, count = page[-1].seq, count + len(page)
        outcome = await self._database.run("replace_log", [*of_log(log_id), staged], *head, count)
        if outcome == b"stale":
            raise StaleHead(log_id)
        if outcome != b"stored":
            raise Unavailable("Redis lost the staged copy of the log.", "Try again.")

    async def receipts(self, log_id: str) -> AsyncIterator[dict[str, Receipt]]:
        cursor = None
        while cursor != 0:
            reply = await self._database.run("scan_receipts", of_log(log_id), cursor or 0)
            cursor, found = int(reply[0]), reply[1]
            pairs = zip(found[::2], found[1::2], strict=True)
            yield {key.decode(): Receipt(*msgpack.unpackb(packed, raw=True)) for key, packed in pairs}

    async def replace_receipts(self, log_id: str, head: Position, receipts: Mapping[str, Receipt]) -> None:
        pairs = pack([(key, pack(each)) for key, each in receipts.items()])
        if await self._database.run("replace_receipts", of_log(log_id), *head, pairs) == b"stale":
            raise StaleHead(log_id)

    async def keep_snapshot(self, log_id: str, reaches: Position, snapshot: bytes) -> None:
        await self._database.run("keep_snapshot", of_log(log_id), *reaches, snapshot)

    async def snapshots(self, log_id: str, seqs: Sequence[int]) -> list[bytes]:
        found = await self._database.call("HMGET", of_log(log_id).snapshots, *seqs) if seqs else []
        return list(itertools.takewhile(bool, found))

    async def drop_snapshots(self, log_id: str) -> None:
        await self._database.call("UNLINK", of_log(log_id).snapshots)

    async def heads(self, log_ids: Collection[str]) -> dict[str, Position]:
        heads: dict[str, Position] = {}
        remaining = iter(log_ids)
        while some := list(itertools.islice(remaining, MAX_HEADS_PER_TRIP)):
            reply = await asyncio.gather(*(self._database.run("read_head", of_log(each)) for each in some))
            heads.update(
                (log_id, self._log_head(each).head) for log_id, each in zip(some, reply, strict=True)
            )
        return heads

    def listen(self, log_id: str, listener: Listener) -> None:
        def on_commit(message: bytes) -> None:
            (seq, mark), entries = msgpack.unpackb(message, raw=True)
            listener.on_commit(Commit(Position(seq, mark.decode()), _entries(entries)))

        self._known[log_id] = _KnownKeys()
        self._subscriber.add(self._channel(log_id), on_commit, listener.refresh)

    def stop_listening(self, log_id: str) -> None:
        self._known.pop(log_id, None)
        self._subscriber.remove(self._channel(log_id))

    async def _wait_for_replicas(self, log_id: str, read: LogHead) -> None:
        if not await self._database.run("confirm", of_log(log_id), *read.head, *read.receipts, durable=True):
            raise StaleHead(log_id)

    def _learn_keys(self, append: Append, after: int, reached: int, keys: list[bytes]) -> KeyFilter | None:
        """Take in the keys that an append stored and reported. Returns the log's filter if it is now complete."""
        known = self._known.get(append.log_id)
        if known is None:
            return None
        if after not in (0, known.expiry) or known.keys.count > 2 * self._max_keys:
            self._known[append.log_id] = _KnownKeys()
            return None
        if not after:
            known.keys = KeyFilter()
        known.expiry = reached
        known.keys.add(map(bytes.decode, keys) if keys else append.receipts)
        return known.keys if len(keys) < MAX_KEYS_PER_TRIP else None

    def _call_to_append(self, append: Append, ticket: Ticket | None) -> ScriptCall:
        channel = self._channel(append.log_id)
        is_subscribed = self._subscriber.is_subscribed(channel)
        known = self._known.get(append.log_id)
        return of_log(append.log_id), (
            pack([append.after, append.entries]),
            pack([(key, pack(each)) for key, each in append.receipts.items()]),
            ticket.id if ticket else "",
            channel,
            self._key_lifetime_ms,
            self._max_keys,
            int(is_subscribed),
            lock.KEEP_MS if is_subscribed and append.entries else 0,
            known.expiry if known else 0,
            MAX_KEYS_PER_TRIP,
            self._cutoff_us(),
        )

    def _cutoff_us(self) -> int:
        return int(1e6 * self._clock.cutoff_s(self._key_lifetime_ms / 1000))

    def _log_head(self, reply: list[Any]) -> LogHead:
        seq, mark, receipts = reply
        return LogHead(
            Position(seq, mark.decode(errors="replace")),
            {
                key.decode(): Receipt(*msgpack.unpackb(packed, raw=True))
                for key, packed, *expired_at in receipts
                if not expired_at or expired_at[0] > self._cutoff_us()
            },
        )

    def _channel(self, log_id: str) -> str:
        return commits_channel(self._database.address.db, log_id)


def _refusal(append: Append, outcome: bytes | Exception) -> Exception:
    if isinstance(outcome, Exception):
        return outcome
    return Damaged(append.after.seq + 1, MISSING) if outcome == b"deleted" else StaleHead(append.log_id)


def _entries(rows: list[Any]) -> list[Entry]:
    return [Entry(seq, mark.decode(errors="replace"), body) for seq, mark, body in rows]


def _entries_within(found: list[Any] | None, within: Position) -> list[Entry]:
    if found is None:
        raise history_lost(within.seq)
    return _entries(found)
