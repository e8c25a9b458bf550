"""This node's search indexes. Each is built and updated on demand, so a write never waits for one."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from thoughtbox_protocol.errors import HistoryChanged, Unavailable
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.engine.replay import read_page
from thoughtbox_server.search.index import SearchIndex
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Logs
from thoughtbox_server.storage.worker_thread import WorkerThread

T = TypeVar("T")

MAX_INDEXES = 128
# Other workspaces' searches get the thread between two pages.
PAGE_EVENTS = 250

logger = logging.getLogger(__name__)


class LiveIndex:
    """The event loop's handle on an index, which lives on the search thread."""

    def __init__(self, log_id: str, logs: Logs, thread: WorkerThread) -> None:
        self.position = START
        self.is_closed = False
        # The head when the index began to be built. A redaction that finished later may have left terms in it.
        self.began_at = 0
        self._log_id = log_id
        self._logs = logs
        self._thread = thread
        self._index: SearchIndex | None = None
        self._reading = asyncio.Lock()
        self._updates: dict[Position, asyncio.Task[None]] = {}

    def update(self, head: Position) -> asyncio.Task[None]:
        """Read the log up to `head`. Wait for it with `asyncio.wait`: it should go on if the caller gives up."""
        if head not in self._updates:
            self._updates[head] = task = asyncio.create_task(self._read_to(head))
            task.add_done_callback(lambda _: self._finish(head))
        return self._updates[head]

    async def run(self, call: Callable[[SearchIndex], T]) -> T:
        def on_thread() -> T:
            if self.is_closed:
                raise _dropped()
            self._index = self._index or SearchIndex()
            return call(self._index)

        try:
            return await self._thread.run(on_thread)
        except sqlite3.OperationalError as error:
            logger.error("The search index of %s failed: %s", self._log_id, error)
            self.close()
            raise Unavailable(
                f"The search index failed: {error}.", "See that the server's temporary folder has room."
            ) from None

    def close(self) -> None:
        self.is_closed = True
        self._thread.run(self._discard)

    async def _read_to(self, head: Position) -> None:
        async with self._reading:
            try:
                await self._read_on(head)
            except HistoryChanged:
                self.position = START
                await self._thread.run(self._discard)
                await self._read_on(head)

    async def _read_on(self, head: Position) -> None:
        if self.position.seq > head.seq:
            # Either a later call came first, or the log has lost history.
            await self._logs.read(self._log_id, head.seq, 1, 0, within=self.position)
            return
        while (start := self.position).seq < head.seq:
            page = await read_page(self._logs, self._log_id, start.seq, head.seq, PAGE_EVENTS, start)
            if start == START:
                self.began_at = head.seq
            redacted_at = await self.run(lambda index, page=page: index.add(page))  # type: ignore[misc]
            if redacted_at > self.began_at:
                raise HistoryChanged("The log was redacted while it was searched.", "Call again.")
            self.position = page[-1].position
        if self.position != head:
            raise HistoryChanged("The log changed while it was searched.", "Call again.")

    def _finish(self, head: Position) -> None:
        task = self._updates.pop(head)
        # Retrieve the exception here, since the task may have no waiter left.
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, Unavailable | HistoryChanged):
            logger.error("The search index of %s could not be built", self._log_id, exc_info=error)
            self.close()

    def _discard(self) -> None:
        if self._index:
            self._index.close()
            self._index = None

    async def finish(self) -> None:
        self.close()
        for task in self._updates.values():
            task.cancel()
        await asyncio.gather(*self._updates.values(), return_exceptions=True)


class SearchIndexes:
    """An LRU cache of indexes by log id."""

    def __init__(self, logs: Logs, indexes: Indexes) -> None:
        self._logs = logs
        self._indexes = indexes
        self._thread = WorkerThread("search")
        self._by_last_use: dict[str, LiveIndex] = {}

    def __getitem__(self, log_id: str) -> LiveIndex:
        index = self._by_last_use.pop(log_id, None)
        if index is None or index.is_closed:
            index = LiveIndex(log_id, self._logs, self._thread)
        self._by_last_use[log_id] = index
        if len(self._by_last_use) > MAX_INDEXES:
            self.drop(next(iter(self._by_last_use)))
        return index

    def drop(self, log_id: str) -> None:
        """Erase a workspace's index on this node. The next search builds it again from the log."""
        if index := self._by_last_use.pop(log_id, None):
            index.close()

    async def drop_erased(self) -> None:
        """Drop the indexes of workspaces that another node has deleted or redacted."""
        if built := [log_id for log_id, index in self._by_last_use.items() if index.position != START]:
            for log_id, head in (await self._logs.heads(built)).items():
                index = self._by_last_use.get(log_id)
                if head == START or (
                    index and await self._indexes.last_redaction_seq(log_id) > index.began_at
                ):
                    self.drop(log_id)

    async def close(self) -> None:
        await asyncio.gather(*(index.finish() for index in self._by_last_use.values()))
        self._thread.close()


def _dropped() -> Unavailable:
    return Unavailable("The search index was dropped while in use.", "Call again.")
