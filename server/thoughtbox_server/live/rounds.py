"""Logs with only routine writes waiting take their turns together, in a round.

One task, one look and one append then serve them all, so a write to each of many logs costs little more than as
many writes to one. A log that would hold the others up is left to a task of its own.
"""

import asyncio
import time
from collections.abc import Awaitable, Collection, Mapping
from typing import Protocol

from thoughtbox_server.live.batch import Batch, new_mark
from thoughtbox_server.live.jobs import MAX_BATCH_S
from thoughtbox_server.log.ports import Append, Logs, Turn


# Few enough that the store works on one round while the node decides the next.
MAX_LOGS_PER_ROUND = 8


class Participant(Protocol):
    """It leaves its round by one of the last three methods."""

    log_id: str

    def line_up(self) -> Collection[str]:
        """Choose the calls for this round, and return their keys."""

    def decide_at_once(self, turn: Turn, mark: str) -> Batch | None:
        """None if there is something to wait for first, or nothing to store."""

    def preparation(self, batch: Batch) -> Awaitable[None] | None:
        """What must succeed before the batch is appended, if anything."""

    def leave_stored(self, batch: Batch) -> None: ...

    def leave_undecided(self) -> None: ...

    def leave_failed(self, error: BaseException) -> None: ...


class Rounds:
    """A round begins in the event loop's next pass. It does not wait for the one before, which has other logs."""

    def __init__(self, logs: Logs) -> None:
        self._logs = logs
        self._loop = asyncio.get_running_loop()
        self._joined: list[Participant] = []
        self._next: asyncio.Task[None] | None = None

    def join(self, log: Participant) -> asyncio.Task[None]:
        if self._next is None or len(self._joined) == MAX_LOGS_PER_ROUND:
            self._joined = []
            self._next = self._loop.create_task(self._run(self._joined))
        self._joined.append(log)
        return self._next

    async def _run(self, logs: list[Participant]) -> None:
        if logs is self._joined:
            self._joined, self._next = [], None
        this = _Round(logs)
        try:
            async with self._logs.free_turns(this.wanted()) as turns:
                this.decide(turns)
                if this.preparations:
                    await this.prepare()
                if appends := this.appends():
                    this.conclude(await self._logs.append_each(appends))
        except Exception as error:
            for log in list(this.logs):
                this.fail(log, error)


class _Round:
    def __init__(self, logs: list[Participant]) -> None:
        self.logs = dict.fromkeys(logs)
        self.preparations: dict[Participant, Awaitable[None]] = {}
        self._batches: dict[Participant, Batch] = {}

    def wanted(self) -> dict[str, Collection[str]]:
        return {log.log_id: log.line_up() for log in self.logs}

    def decide(self, turns: Mapping[str, Turn]) -> None:
        mark, deadline = new_mark(), time.monotonic() + MAX_BATCH_S
        for log in list(self.logs):
            turn = turns.get(log.log_id) if time.monotonic() < deadline else None
            try:
                if turn and (batch := log.decide_at_once(turn, mark)):
                    self._batches[log] = batch
                    if preparation := log.preparation(batch):
                        self.preparations[log] = preparation
                else:
                    del self.logs[log]
                    log.leave_undecided()
            except Exception as error:
                self.fail(log, error)

    async def prepare(self) -> None:
        failures = await asyncio.gather(*self.preparations.values(), return_exceptions=True)
        for log, failure in zip(self.preparations, failures, strict=True):
            if failure:
                self.fail(log, failure)

    def appends(self) -> list[Append]:
        return [
            Append(log.log_id, each.after, each.entries, each.receipts) for log, each in self._batches.items()
        ]

    def conclude(self, failures: list[Exception | None]) -> None:
        for (log, batch), failure in zip(list(self._batches.items()), failures, strict=True):
            if failure:
                self.fail(log, failure)
            else:
                log.leave_stored(batch)
                del self.logs[log]

    def fail(self, log: Participant, error: BaseException) -> None:
        del self.logs[log]
        self._batches.pop(log, None)
        log.leave_failed(error)
