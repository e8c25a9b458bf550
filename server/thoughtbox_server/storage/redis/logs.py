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

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_protocol.limits import KIB
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.damage import MISSING, Damaged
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
from thoughtbox_server.storage.redis.database import Database, ScriptCall
from thoughtbox_server.storage.redis.keys import commits_channel, of_log, of_staged_log
from thoughtbox_server.storage.redis.lock import Place, WriterLock
from thoughtbox_server.storage.redis.subscriber import Subscriber

MAX_HEADS_PER_TRIP = 200
STAGED_PAGE_BYTES = 1024 * KIB
STAGED_LIFETIME_MS = 60_000

# Redis's Lua reads the MessagePack of before it had a type for bytes.
pack: Callable[[object], bytes] = msgpack.Packer(use_bin_type=False).pack


class RedisLogs(Logs):
    def __init__(
        self,
        database: Database,
        subscriber: Subscriber,
        lines: WriterLock,
        key_lifetime_s: float,
        max_keys: int,
    ) -> None:
        self._database = database
        self._subscriber = subscriber
        self._lines = lines
        self._key_lifetime_ms = math.ceil(1000 * key_lifetime_s)
        self._max_keys = max_keys

    @asynccontextmanager
    async def lock(self, log_id: str, keys: Collection[str], *, writing: bool) -> AsyncIterator[LogHead]:
        if writing:
            async with self._lines.lock(log_id, keys) as seen:
                yield _turn(seen)
        else:
            yield _turn(await self._database.run("look", of_log(log_id), *keys))

    @asynccontextmanager
    async def lock_available(self, keys: Mapping[str, Collection[str]]) -> AsyncIterator[dict[str, LogHead]]:
        places, turns = self._lines.places_at(keys)
        try:
            if unknown := [each for each in places if each.log_id not in turns]:
                taken = await self._lines.take_if_free(unknown, keys)
                turns |= {log_id: _turn(seen) for log_id, seen in taken.items()}
            yield turns
        finally:
            self._lines.leave(places)

    async def append_each(self, appends: Sequence[Append]) -> list[Exception | None]:
        places = [self._lines.held.pop(each.log_id, None) for each in appends]
        asked_at = time.monotonic()
        outcomes = await self._database.run_each("append", list(map(self._call_to_append, appends, places)))
        failures: list[Exception | None] = []
        for append, place, outcome in zip(appends, places, outcomes, strict=True):
            if place and not isinstance(outcome, Exception):
                place.has_left = True
                if outcome == b"kept":
                    self._lines.keep(place, append.entries[-1].position, asked_at)
            failures.append(None if outcome in (b"stored", b"kept") else _refusal(append, outcome))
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
            seen = await asyncio.gather(*(self._database.run("look", of_log(each)) for each in some))
            heads.update((log_id, _turn(each).head) for log_id, each in zip(some, seen, strict=True))
        return heads

    def listen(self, log_id: str, listener: Listener) -> None:
        def on_commit(message: bytes) -> None:
            (seq, mark), entries = msgpack.unpackb(message, raw=True)
            listener.on_commit(Commit(Position(seq, mark.decode()), _entries(entries)))

        self._subscriber.add(self._channel(log_id), on_commit, listener.refresh)

    def stop_listening(self, log_id: str) -> None:
        self._subscriber.remove(self._channel(log_id))

    def _call_to_append(self, append: Append, place: Place | None) -> ScriptCall:
        channel = self._channel(append.log_id)
        is_hearing = self._subscriber.is_hearing(channel)
        # A keyed write must look for its receipt anyway, so a log that gets those gains nothing from a kept turn.
        would_keep = is_hearing and append.entries and not append.receipts
        return of_log(append.log_id), (
            pack([append.after, append.entries]),
            pack([(key, pack(each)) for key, each in append.receipts.items()]),
            place.ticket if place else "",
            channel,
            self._key_lifetime_ms,
            self._max_keys,
            int(is_hearing),
            lock.KEEP_MS if would_keep else 0,
        )

    def _channel(self, log_id: str) -> str:
        return commits_channel(self._database.address.db, log_id)


def _refusal(append: Append, outcome: bytes | Exception) -> Exception:
    if isinstance(outcome, Exception):
        return outcome
    return Damaged(append.after.seq + 1, MISSING) if outcome == b"deleted" else StaleHead(append.log_id)


def _turn(seen: list[Any]) -> LogHead:
    seq, mark, receipts = seen
    return LogHead(
        Position(seq, mark.decode(errors="replace")),
        {key.decode(): Receipt(*msgpack.unpackb(packed, raw=True)) for key, packed in receipts},
    )


def _entries(rows: list[Any]) -> list[Entry]:
    return [Entry(seq, mark.decode(errors="replace"), body) for seq, mark, body in rows]


def _entries_within(found: list[Any] | None, within: Position) -> list[Entry]:
    if found is None:
        raise history_lost(within.seq)
    return _entries(found)
