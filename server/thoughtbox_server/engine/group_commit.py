"""Group commit: one task, one lock request and one append serve the routine writes of several logs.

A log that would hold the others up leaves the group, and continues in a task of its own.
"""

import asyncio
import time
from collections.abc import Awaitable, Mapping
from typing import Any, Protocol

from thoughtbox_server.engine.batch import MAX_BATCH_S, Batch, Command, new_mark
from thoughtbox_server.storage.ports import Append, LogHead, Logs

# Few enough that the store works on one group while the node decides the next.
MAX_LOGS_PER_GROUP = 12


class Participant(Protocol):
    """What a group commit needs of a log. `LogWriter` implements and documents these steps."""

    log_id: str

    def routine_commands(self) -> list[Command[Any]]: ...

    def decide_without_waiting(
        self, log_head: LogHead, commands: list[Command[Any]], mark: str
    ) -> Batch | None: ...

    def preparation(self, batch: Batch) -> Awaitable[None] | None: ...

    def answer(self, batch: Batch) -> None: ...

    def recover(self, error: BaseException) -> None: ...

    def leave_group(self, *, may_join_next: bool) -> None: ...


class GroupCommitter:
    """Collects logs into groups. A group starts in the event loop's next pass, and does not wait for the
    group before it, which has other logs.
    """

    def __init__(self, logs: Logs) -> None:
        self._logs = logs
        self._loop = asyncio.get_running_loop()
        self._joined: list[Participant] = []
        self._next: asyncio.Task[None] | None = None

    def join(self, log: Participant) -> asyncio.Task[None]:
        """Add a log to the next group, and return the task that will commit it."""
        if self._next is None or len(self._joined) == MAX_LOGS_PER_GROUP:
            self._joined = []
            self._next = self._loop.create_task(self._run(self._joined))
        self._joined.append(log)
        return self._next

    async def _run(self, participants: list[Participant]) -> None:
        if participants is self._joined:
            self._joined, self._next = [], None
        await _GroupCommit(participants).run(self._logs)


class _GroupCommit:
    """One group's way through lock, decide, prepare and append. A log that fails does so alone."""

    def __init__(self, participants: list[Participant]) -> None:
        # Only the logs that are still in the group.
        self._commands = {log: log.routine_commands() for log in participants}
        self._batches: dict[Participant, Batch] = {}
        self._preparations: dict[Participant, Awaitable[None]] = {}

    async def run(self, logs: Logs) -> None:
        keys = {
            log.log_id: {command.key for command in commands if command.key}
            for log, commands in self._commands.items()
        }
        try:
            async with logs.lock_available(keys) as heads:
                self._decide(heads)
                if self._preparations:
                    await self._prepare()
                if self._batches:
                    await self._store(logs)
        except Exception as error:
            for log in list(self._commands):
                self._remove(log, error)

    def _decide(self, heads: Mapping[str, LogHead]) -> None:
        mark, deadline = new_mark(), time.monotonic() + MAX_BATCH_S
        for log, commands in list(self._commands.items()):
            head = heads.get(log.log_id) if time.monotonic() < deadline else None
            try:
                if head and (batch := log.decide_without_waiting(head, commands, mark)):
                    self._batches[log] = batch
                    if preparation := log.preparation(batch):
                        self._preparations[log] = preparation
                else:
                    self._remove(log, None)
            except Exception as error:
                self._remove(log, error)

    async def _prepare(self) -> None:
        failures = await asyncio.gather(*self._preparations.values(), return_exceptions=True)
        for log, failure in zip(self._preparations, failures, strict=True):
            if failure:
                self._remove(log, failure)

    async def _store(self, logs: Logs) -> None:
        batches = list(self._batches.items())
        appends = [Append(log.log_id, batch.after, batch.entries, batch.receipts) for log, batch in batches]
        for (log, batch), failure in zip(batches, await logs.append_each(appends), strict=True):
            try:
                if failure:
                    raise failure
                log.answer(batch)
            except Exception as error:
                self._remove(log, error)
            else:
                del self._commands[log]
                log.leave_group(may_join_next=True)

    def _remove(self, log: Participant, failure: BaseException | None) -> None:
        del self._commands[log]
        self._batches.pop(log, None)
        if failure:
            log.recover(failure)
        log.leave_group(may_join_next=False)
