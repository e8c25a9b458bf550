"""The steps of a write, and group commit, in which the quick writes of several logs take those steps together."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, Protocol

from thoughtbox_server.engine.batch import MAX_BATCH_S, Batch, Command, new_mark
from thoughtbox_server.storage.ports import Append, LogHead, Logs

# Few enough that the store works on one group while the node decides the next.
MAX_LOGS_PER_GROUP = 32


class Writer(Protocol):
    """A log's part in the steps. `LogWriter` implements and documents it."""

    log_id: str

    def next_commands(self, *, may_wait: bool) -> list[Command[Any]]: ...

    async def decide(
        self, log_head: LogHead, commands: list[Command[Any]], mark: str, may_wait: bool
    ) -> Batch | None: ...

    def preparation(self, batch: Batch) -> Awaitable[None] | None: ...

    def answer(self, batch: Batch) -> None: ...

    def abandon_batch(self, failure: BaseException | None) -> None: ...


async def commit_batches(logs: Logs, writers: Sequence[Writer], *, may_wait: bool) -> None:
    """Take one batch of each writer's queue through lock, decide, prepare, append and answer.

    With `may_wait` there is one writer, which may wait for the lock, a load or the solver. Without it, a
    writer that would have to wait drops out, and continues in a task of its own. A log that fails does so alone.
    """
    commands = {writer: writer.next_commands(may_wait=may_wait) for writer in writers}
    keys = {writer.log_id: [each.key for each in some if each.key] for writer, some in commands.items()}
    batches: dict[Writer, Batch] = {}

    def drop_out(writer: Writer, failure: BaseException | None) -> None:
        del commands[writer]
        batches.pop(writer, None)
        writer.abandon_batch(failure)

    writing = not may_wait or any(each.writes for each in commands[writers[0]])
    try:
        async with _wait_for_lock(logs, keys, writing) if may_wait else logs.lock_available(keys) as heads:
            mark, deadline, preparations = new_mark(), time.monotonic() + MAX_BATCH_S, {}
            for writer in writers:
                head = heads.get(writer.log_id) if may_wait or time.monotonic() < deadline else None
                try:
                    if head and (batch := await writer.decide(head, commands[writer], mark, may_wait)):
                        batches[writer] = batch
                        if preparation := writer.preparation(batch):
                            preparations[writer] = preparation
                    else:
                        drop_out(writer, None)
                except Exception as error:
                    drop_out(writer, error)

            if preparations:
                failures = await asyncio.gather(*preparations.values(), return_exceptions=True)
                for writer, failure in zip(preparations, failures, strict=True):
                    if failure:
                        drop_out(writer, failure)

            appends = {
                writer: Append(writer.log_id, batch.after, batch.entries, batch.receipts)
                for writer, batch in batches.items()
                if batch.entries or batch.receipts
            }
            refusals = await logs.append_each(list(appends.values())) if appends else []
            for writer, refusal in zip(appends, refusals, strict=True):
                if refusal:
                    drop_out(writer, refusal)

            for writer, batch in batches.items():
                writer.answer(batch)
                del commands[writer]
    except Exception as error:
        for writer in list(commands):
            drop_out(writer, error)


@asynccontextmanager
async def _wait_for_lock(
    logs: Logs, keys: Mapping[str, Collection[str]], writing: bool
) -> AsyncIterator[dict[str, LogHead]]:
    (log_id,) = keys
    async with logs.lock(log_id, keys[log_id], writing=writing) as head:
        yield {log_id: head}


class GroupCommitter:
    """Collects writers into groups. A group starts in the event loop's next pass, and does not wait for the
    group before it, which has other logs.
    """

    def __init__(self, logs: Logs) -> None:
        self._logs = logs
        self._loop = asyncio.get_running_loop()
        self._joined: list[Writer] = []
        self._next: asyncio.Task[None] | None = None

    def join(self, writer: Writer) -> asyncio.Task[None]:
        """Add a writer to the next group, and return the task that will commit it."""
        if self._next is None or len(self._joined) == MAX_LOGS_PER_GROUP:
            self._joined = []
            self._next = self._loop.create_task(self._run(self._joined))
        self._joined.append(writer)
        return self._next

    async def _run(self, writers: list[Writer]) -> None:
        if writers is self._joined:
            self._joined, self._next = [], None
        await commit_batches(self._logs, writers, may_wait=False)
