"""Using SQLite from the event loop, with helpers for transactions and multi-row statements."""

import asyncio
import functools
import itertools
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.storage.ports import StoreError
from thoughtbox_server.storage.sqlite import schema
from thoughtbox_server.storage.worker_thread import WorkerThread, settle

MAX_ROWS_PER_STATEMENT = 100
BUSY_TIMEOUT_MS = 5000
# Every write waits while a truncation waits for readers.
TRUNCATE_TIMEOUT_MS = 100
TRUNCATE_RETRY_S = 1.0

Row = tuple[Any, ...]

T = TypeVar("T")
Item = TypeVar("Item")
Work = Callable[[sqlite3.Connection], T]
BatchedWork = Callable[[sqlite3.Connection, list[Item]], list[T]]

logger = logging.getLogger(__name__)


def execute_for(db: sqlite3.Connection, statement: str, rows: Sequence[Row]) -> list[Any]:
    """Run a statement in which `{rows}` stands for a table of `rows`: once, unless they are too many."""
    found: list[Any] = []
    for start in range(0, len(rows), MAX_ROWS_PER_STATEMENT):
        some = rows[start : start + MAX_ROWS_PER_STATEMENT]
        found += db.execute(_with_table(statement, len(some), len(some[0])), list(itertools.chain(*some)))
    return found


@functools.cache
def _with_table(statement: str, rows: int, columns: int) -> str:
    row = f"({','.join('?' * columns)})"
    return statement.replace("{rows}", f"VALUES {','.join([row] * rows)}")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Begin a transaction, unless one is open."""
    if db.in_transaction:
        yield
    else:
        with db:
            db.execute("BEGIN IMMEDIATE")
            yield


class _Write(Struct):
    work: BatchedWork[Any, Any]
    items: Sequence[Any]
    done: asyncio.Future[list[Any]]


class SqliteDatabase:
    """One thread reads, and another commits all waiting writes with a single fsync."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._loop = asyncio.get_running_loop()
        with ExitStack() as opened:
            try:
                self._writer = opened.enter_context(_connect(file))
                schema.prepare(self._writer, file)
                self._reader = opened.enter_context(_connect(file))
            except sqlite3.Error as error:
                raise StoreError(
                    f"cannot open {file}: {error}. Check the file, or choose another folder with --data."
                ) from None
            self._write_thread = opened.enter_context(closing(WorkerThread("sqlite-write")))
            self._read_thread = opened.enter_context(closing(WorkerThread("sqlite-read")))
            self._opened = opened.pop_all()
        # Each caller waits for its write, so the callers bound this list.
        self._waiting: list[_Write] = []
        self._is_committing = False
        self._snapshots = 0
        self._truncating: asyncio.Task[None] | None = None

    async def read(self, work: Work[T]) -> T:
        with _failing_as_unavailable():
            return await self._read_thread.run(lambda: work(self._reader))

    async def write(self, work: Work[T]) -> T:
        """Run `work` in a transaction that it shares with others, and return once that is on disk."""
        (result,) = await self.write_batched(_run_each, [work])
        return result

    async def change(self, statement: str, *values: str | bytes | int) -> None:
        """A `write` of one statement."""
        await self.write(lambda db: db.execute(statement, values).close())

    def write_batched(self, work: BatchedWork[Item, T], items: Sequence[Item]) -> asyncio.Future[list[T]]:
        """Like `write`, but one call of `work` takes all the items that wait, and gives a result for each."""
        done: asyncio.Future[list[T]] = self._loop.create_future()
        self._waiting.append(_Write(work, items, done))
        if not self._is_committing:
            self._commit_waiting()
        return done

    async def write_alone(self, work: Work[T]) -> T:
        """Run long `work` in a transaction of its own, so that whatever it raises undoes nobody else's."""
        with _failing_as_unavailable():
            return await self._write_thread.run(lambda: self._commit(work))

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A connection that sees the store as it stands at its first read, and holds up no other."""
        with _failing_as_unavailable(), _connect(self._file) as connection:
            connection.execute("BEGIN")
            self._snapshots += 1
            try:
                yield connection
            finally:
                self._snapshots -= 1

    async def vacuum(self) -> None:
        """Rebuild the file. `secure_delete` clears a deleted row, but not its copies in pages that it moved from."""

        def rebuild() -> None:
            # The copy is as large as the store, and may not fit in memory.
            self._writer.execute("PRAGMA temp_store = FILE")
            try:
                self._writer.execute("VACUUM")
            finally:
                self._writer.execute("PRAGMA temp_store = MEMORY")

        with _failing_as_unavailable():
            await self._write_thread.run(rebuild)

    async def empty_journal(self) -> None:
        """Truncate the write-ahead log, which still has copies of deleted rows.

        If a backup or another long reader needs it, this returns at once, and it is truncated when they end.
        """
        if not await self._try_truncating() and (not self._truncating or self._truncating.done()):
            self._truncating = asyncio.create_task(self._truncate_when_free())

    async def _try_truncating(self) -> bool:
        with _failing_as_unavailable():
            return not self._snapshots and await self._write_thread.run(partial(_truncate, self._writer))

    async def _truncate_when_free(self) -> None:
        while True:
            await asyncio.sleep(TRUNCATE_RETRY_S)
            with suppress(Unavailable):
                if await self._try_truncating():
                    return

    async def close(self) -> None:
        if self._truncating:
            self._truncating.cancel()
        while self._is_committing:
            with suppress(Unavailable):
                await self.write(lambda db: None)
        self._opened.close()

    def _commit_waiting(self) -> None:
        group, self._waiting = self._waiting, []
        self._is_committing = bool(group)
        if group:
            self._write_thread.submit(
                partial(_commit_group, self._writer, group), partial(self._answer, group)
            )

    def _answer(self, group: list[_Write], results: list[Any] | None, error: BaseException | None) -> None:
        failure = _unavailable(error) if error else None
        remaining = iter(results or ())
        for write in group:
            settle(write.done, list(itertools.islice(remaining, len(write.items))), failure)
        self._commit_waiting()

    def _commit(self, work: Work[T]) -> T:
        with transaction(self._writer):
            return work(self._writer)


def _commit_group(db: sqlite3.Connection, group: list[_Write]) -> list[Any]:
    runs = [
        (work, [item for write in writes for item in write.items])
        for work, writes in itertools.groupby(group, lambda write: write.work)
    ]
    with transaction(db):
        return [result for work, items in runs for result in work(db, items)]


def _truncate(db: sqlite3.Connection) -> bool:
    db.execute(f"PRAGMA busy_timeout = {TRUNCATE_TIMEOUT_MS}")
    try:
        ((is_busy, _, _),) = db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_MS}")
    return not is_busy


def _run_each(db: sqlite3.Connection, works: list[Work[T]]) -> list[T]:
    return [work(db) for work in works]


def _connect(file: Path) -> closing[sqlite3.Connection]:
    return closing(
        sqlite3.connect(file, BUSY_TIMEOUT_MS / 1000, isolation_level=None, check_same_thread=False)
    )


@contextmanager
def _failing_as_unavailable() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise _unavailable(error) from error


def _unavailable(error: BaseException) -> Unavailable:
    logger.error("SQLite failed: %s", error)
    return Unavailable(f"The server's store failed: {error}.", "Retry with the same key.")
