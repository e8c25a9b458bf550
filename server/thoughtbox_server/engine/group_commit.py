"""Logs with routine writes waiting take their turns together, in a round.

One task, one look and one append then serve them all, where each log would pay for its own. A log that would hold
the others up leaves the round, for a task of its own.
"""

import asyncio
import time
from collections.abc import Awaitable, Mapping
from typing import TYPE_CHECKING, Protocol

from thoughtbox_server.engine.batch import MAX_BATCH_S, Batch, new_mark
from thoughtbox_server.storage.ports import Append, LogHead, Logs

if TYPE_CHECKING:
    from thoughtbox_server.engine.writer import Turns

# Few enough that the store works on one round while the node decides the next.
MAX_LOGS_PER_GROUP = 12


class Participant(Protocol):
    log_id: str
    turns: "Turns"

    def leave_round(self, *, may_join_next: bool) -> None: ...


class GroupCommitter:
    """A round begins in the event loop's next pass. It does not wait for the one before, which has other logs."""

    def __init__(self, logs: Logs) -> None:
        self._logs = logs
        self._loop = asyncio.get_running_loop()
        self._joined: list[Participant] = []
        self._next: asyncio.Task[None] | None = None

    def join(self, log: Participant) -> asyncio.Task[None]:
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
    def __init__(self, participants: list[Participant]) -> None:
        # Of those that have not left.
        self._jobs = {log: log.turns.routine_jobs() for log in participants}
        self._batches: dict[Participant, Batch] = {}
        self._preparations: dict[Participant, Awaitable[None]] = {}

    async def run(self, logs: Logs) -> None:
        keys = {log.log_id: {job.key for job in jobs if job.key} for log, jobs in self._jobs.items()}
        try:
            async with logs.lock_available(keys) as turns:
                self._decide(turns)
                if self._preparations:
                    await self._prepare()
                if self._batches:
                    await self._store(logs)
        except Exception as error:
            for log in list(self._jobs):
                self._dismiss(log, error)

    def _decide(self, turns: Mapping[str, LogHead]) -> None:
        mark, deadline = new_mark(), time.monotonic() + MAX_BATCH_S
        for log, jobs in list(self._jobs.items()):
            turn = turns.get(log.log_id) if time.monotonic() < deadline else None
            try:
                if turn and (batch := log.turns.decide_at_once(turn, jobs, mark)):
                    self._batches[log] = batch
                    if preparation := log.turns.preparation(batch):
                        self._preparations[log] = preparation
                else:
                    self._dismiss(log, None)
            except Exception as error:
                self._dismiss(log, error)

    async def _prepare(self) -> None:
        failures = await asyncio.gather(*self._preparations.values(), return_exceptions=True)
        for log, failure in zip(self._preparations, failures, strict=True):
            if failure:
                self._dismiss(log, failure)

    async def _store(self, logs: Logs) -> None:
        batches = list(self._batches.items())
        appends = [Append(log.log_id, batch.after, batch.entries, batch.receipts) for log, batch in batches]
        for (log, batch), failure in zip(batches, await logs.append_each(appends), strict=True):
            try:
                if failure:
                    raise failure
                log.turns.answer(batch)
            except Exception as error:
                self._dismiss(log, error)
            else:
                del self._jobs[log]
                log.leave_round(may_join_next=True)

    def _dismiss(self, log: Participant, failure: BaseException | None) -> None:
        del self._jobs[log]
        self._batches.pop(log, None)
        if failure:
            log.turns.recover(failure)
        log.leave_round(may_join_next=False)
