"""Backup and restore on Redis, which has no snapshot to read from and no transaction as long as a restore."""

import contextlib
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from typing import Any

import msgpack

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_protocol.limits import KIB, MAX_PAGE_ITEMS
from thoughtbox_server.domain.position import Position
from thoughtbox_server.storage.ports import (
    CursorRow,
    DirectoryRow,
    EntryRow,
    ExpiringRow,
    NotEmpty,
    ReceiptRow,
    Row,
    StoreError,
    in_pages,
)
from thoughtbox_server.storage.redis import keys
from thoughtbox_server.storage.redis.database import RedisDatabase
from thoughtbox_server.storage.redis.directory import RedisDirectory
from thoughtbox_server.storage.redis.logs import RedisLogs, pack

PAGE_BYTES = 1024 * KIB
# A receipt may be a megabyte.
RECEIPTS_PER_TRIP = 64

RestoreCommand = tuple[str | bytes, ...]


class RedisBackupStore:
    def __init__(self, database: RedisDatabase, logs: RedisLogs, directory: RedisDirectory) -> None:
        self._database = database
        self._logs = logs
        self._directory = directory

    async def dump(self) -> AsyncGenerator[Row, None]:
        # A cursor follows the event that it points at, and an event follows its index entries. So the cursors
        # are read before the logs' ends are fixed, and the directory after.
        for kind in await self._names(keys.of_cursors("*")):
            async for name, value in self._scan("ZSCAN", keys.of_cursors(kind), paired=True):
                yield CursorRow(kind, name.decode(), int(float(value)))
        ends = {
            log_id: await self._database.run("backup_bounds", keys.of_log(log_id))
            for log_id in await self._names(keys.of_log("*").events, keys.of_log("*").receipts)
        }
        for namespace in await self._names(keys.of_namespace("*")[0]):
            after = None
            while page := await self._directory.scan(namespace, after, MAX_PAGE_ITEMS):
                for after, value in page:
                    yield DirectoryRow(namespace, after, value)
        for key in await self._names(keys.of_expiring("*")):
            if expiring := await self._database.run("read_expiring", [keys.of_expiring(key)]):
                yield ExpiringRow(key, 1000 * expiring[0], expiring[1])
        for log_id, (seq, mark, last_expiry) in ends.items():
            async for row in self._log(log_id, Position(seq, mark.decode()), last_expiry):
                yield row

    async def load(self, rows: Iterable[Row]) -> None:
        # What a restore that died left behind was never served, and is cleared away.
        if not await self._database.call("EXISTS", keys.RESTORING):
            async for _ in self._stored_keys():
                raise NotEmpty
        ticket = secrets.token_hex(8)
        await self._database.call("SET", keys.RESTORING, ticket)
        try:
            await self._clear(ticket)
            for page in in_pages(_commands(rows), lambda command: sum(map(len, command)), PAGE_BYTES):
                await self._run(ticket, page)
        except BaseException:
            with contextlib.suppress(Unavailable, StoreError):
                await self._clear(ticket)
                await self._run(ticket, [("DEL", keys.RESTORING)])
            raise
        await self._run(ticket, [("DEL", keys.RESTORING)])

    async def _log(self, log_id: str, head: Position, last_expiry: bytes) -> AsyncIterator[Row]:
        after = 0
        while after < head.seq:
            page = await self._logs.read(log_id, after, MAX_PAGE_ITEMS, PAGE_BYTES, within=head)
            after = page[-1].seq
            for entry in page:
                if entry.seq <= head.seq:
                    yield EntryRow(log_id, *entry)
        expiry = b"0"
        while found := await self._database.run(
            "receipts", keys.of_log(log_id), expiry, last_expiry, RECEIPTS_PER_TRIP
        ):
            for key, expiry, packed in found:
                if packed:
                    yield ReceiptRow(log_id, key.decode(), int(expiry), *msgpack.unpackb(packed, raw=True))

    async def _run(self, ticket: str, commands: list[RestoreCommand]) -> None:
        if not await self._database.run("restore", [keys.RESTORING], ticket, pack(commands)):
            raise StoreError(f"another restore has taken over {self._database.address}. Let it finish.")

    async def _clear(self, ticket: str) -> None:
        stored: list[RestoreCommand] = [("UNLINK", key) async for key in self._stored_keys()]
        for page in in_pages(stored, lambda command: len(command[1]), PAGE_BYTES):
            await self._run(ticket, page)

    async def _stored_keys(self) -> AsyncIterator[bytes]:
        for pattern in keys.OF_ALL_DATA:
            async for key in self._scan("SCAN", match=pattern):
                yield key

    async def _names(self, *patterns: str) -> list[str]:
        """What the `*` stands for, in each key that matches."""
        names = set()
        for pattern in patterns:
            before, _, behind = pattern.partition("*")
            async for key in self._scan("SCAN", match=pattern):
                names.add(key.decode().removeprefix(before).removesuffix(behind))
        return sorted(names)

    async def _scan(self, *command: str, match: str = "*", paired: bool = False) -> AsyncIterator[Any]:
        cursor = None
        while cursor != b"0":
            cursor, found = await self._database.call(
                *command, cursor or 0, "MATCH", match, "COUNT", MAX_PAGE_ITEMS
            )
            for each in zip(found[::2], found[1::2], strict=True) if paired else found:
                yield each


def _commands(rows: Iterable[Row]) -> Iterator[RestoreCommand]:
    latest_expiry: dict[str, int] = {}
    for row in rows:
        match row:
            case EntryRow():
                yield (
                    "XADD",
                    keys.of_log(row.log_id).events,
                    f"{row.seq}-0",
                    "mark",
                    row.mark,
                    "body",
                    row.body,
                )
            case ReceiptRow():
                # As in an append, no two expiries of a log are the same.
                expiry = max(row.expires_at_us, latest_expiry.get(row.log_id, 0) + 1)
                latest_expiry[row.log_id], log = expiry, keys.of_log(row.log_id)
                yield "HSET", log.receipts, row.key, pack((row.fingerprint, row.result))
                yield "ZADD", log.receipt_expiries, str(expiry), row.key
                for key in (log.receipts, log.receipt_expiries):
                    yield "PEXPIREAT", key, str(expiry // 1000 + 1)
            case DirectoryRow():
                values, ordered_keys = keys.of_namespace(row.namespace)
                yield "HSET", values, row.key, row.value
                yield "ZADD", ordered_keys, "0", row.key
            case ExpiringRow():
                yield "SET", keys.of_expiring(row.key), row.value, "PXAT", str(row.expires_at_us // 1000)
            case CursorRow():
                yield "ZADD", keys.of_cursors(row.kind), str(row.value), row.name
