"""The backup format: a whole store, one row to a line. Bytes are written as text if they are UTF-8, else as base64."""

import base64
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing
from typing import Any

import msgspec

from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.timestamps import timestamp
from thoughtbox_server.identity.agents import token_index_row
from thoughtbox_server.storage.indexes import unconfirmed
from thoughtbox_server.storage.ports import BackupStore, DirectoryRow, Row
from thoughtbox_server.transfer.framing import BACKUP, BadFile, Fields, FileReader, Writer

_BINARY = ("body", "fingerprint", "result", "value")


async def write_backup(backup_store: BackupStore) -> AsyncGenerator[str, None]:
    writer = Writer(BACKUP)
    yield writer.header(createdAt=timestamp(now_ms()))
    async with aclosing(backup_store.dump()) as rows:
        async for row in rows:
            yield writer.line(_fields_of(row))
    yield writer.trailer()


def read_backup(lines: Iterable[str]) -> Iterator[Row]:
    """Yield the rows to restore. A cut or changed file may raise BadFile only after the last row."""
    reader = FileReader(BACKUP)
    for line in lines:
        if (fields := reader.feed(line)) is not None:
            try:
                rows = list(_reconciled(_row_in(fields)))
            except (ValueError, KeyError, TypeError) as error:
                reason = f"This is no row that this release knows: {str(error)[:200]}."
                raise BadFile(reason, line=reader.line_number) from None
            yield from rows
    reader.finish()


def _reconciled(row: Row) -> Iterator[Row]:
    """Repair the directory's rows: a dump reads them over some time, and later than the logs, so they may disagree."""
    yield unconfirmed(row) if isinstance(row, DirectoryRow) else row
    if isinstance(row, DirectoryRow) and (lookup := token_index_row(row)):
        yield lookup


def _fields_of(row: Row) -> Fields:
    fields = msgspec.to_builtins(row, builtin_types=[bytes])
    return {
        name: _text_or_base64(value) if isinstance(value, bytes) else value for name, value in fields.items()
    }


def _text_or_base64(data: bytes) -> str | Fields:
    try:
        if b"\0" not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    return {"base64": base64.b64encode(data).decode()}


def _row_in(fields: Fields) -> Row:
    binary = {name: _bytes_in(fields[name]) for name in _BINARY if name in fields}
    row: Row = msgspec.convert(fields | binary, Row, builtin_types=[bytes])
    return row


def _bytes_in(value: Any) -> Any:
    if isinstance(value, dict):
        return base64.b64decode(value["base64"], validate=True)
    return value.encode() if isinstance(value, str) else value
