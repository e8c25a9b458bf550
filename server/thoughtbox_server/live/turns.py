"""The calls that wait for one log, and the steps of a turn: decide, prepare, store and answer, or else recover."""

import asyncio
import itertools
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from thoughtbox_protocol.errors import ThoughtboxError, Unavailable
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_server import metrics
from thoughtbox_server.live.batch import Batch, new_mark
from thoughtbox_server.live.jobs import Job, Spoiled, decide, internal_error
from thoughtbox_server.live.replica import Replica
from thoughtbox_server.log.ports import Logs, StaleHead, Turn
from thoughtbox_server.lookups import Lookups
from thoughtbox_server.presence import Presence
from thoughtbox_server.streams.feed import Feed

# Called in the log's turn, before a batch's events are appended. What it returns is awaited, and must succeed.
BeforeCommit = Callable[[Batch], Awaitable[None] | None]

MAX_BATCH_JOBS = 256
MAX_ATTEMPTS = 3
# A writer further behind than this catches up before it makes the other nodes wait.
MAX_EVENTS_BEHIND = MAX_PAGE_ITEMS


class Turns:
    def __init__(
        self,
        log_id: str,
        logs: Logs,
        lookups: Lookups,
        presence: Presence,
        before_commit: BeforeCommit | None,
    ) -> None:
        self.feed = Feed(log_id)
        self.replica = Replica(self.feed, logs)
        # Each connection has a bounded number of calls in flight, and those bound this queue.
        self.queue: deque[Job[Any]] = deque()
        self._log_id = log_id
        self._logs = logs
        self._lookups = lookups
        self._presence = presence
        self._before_commit = before_commit
        self._is_ahead_of_store = False
        self._lost_races = 0

    async def take(self, *, may_step_aside: bool = True) -> None:
        """A whole turn, with whatever waiting it needs. If it raises, the caller must `recover`."""
        jobs = list(itertools.islice(self.queue, MAX_BATCH_JOBS))
        keys, writing = {job.key for job in jobs if job.key}, any(job.writes for job in jobs)
        async with self._logs.turn(self._log_id, keys, writing=writing) as turn:
            if not (writing and may_step_aside and self.replica.events_behind(turn.head) > MAX_EVENTS_BEHIND):
                await self._run_batch(turn, jobs)
                return
        await self.replica.catch_up(turn.head)
        await self.take(may_step_aside=False)

    def routine_jobs(self) -> list[Job[Any]]:
        """Those at the front of the queue."""
        jobs: list[Job[Any]] = []
        for job in self.queue:
            if not job.is_routine or len(jobs) == MAX_BATCH_JOBS:
                break
            jobs.append(job)
        return jobs

    def decide_at_once(self, turn: Turn, jobs: list[Job[Any]], mark: str) -> Batch | None:
        """None if there is something to wait for first, or nothing to store. The jobs can then be run again."""
        replica = self.replica
        if replica.has_news:
            replica.apply_heard(up_to=turn.head.seq)
        state = replica.state
        if replica.is_in_doubt or state is None or state.position != turn.head:
            return None
        if state.unsaved or state.claims.ledger.has_formulas:
            return None
        self._is_ahead_of_store = True
        batch = Batch(state, turn.receipts, {}, mark)
        decide(batch, jobs)
        self._is_ahead_of_store = bool(batch.entries)
        # Only an append shows that a round's head was still the log's, so without one nobody may be answered.
        return batch if batch.entries else None

    def preparation(self, batch: Batch) -> Awaitable[None] | None:
        """What must succeed before the batch is appended, if anything."""
        first = self._before_commit(batch) if self._before_commit and batch.entries else None
        return self._record_lookups(batch, after=first) if batch.lookups else first

    def answer(self, batch: Batch) -> None:
        """The batch is durable."""
        self._is_ahead_of_store, self._lost_races = False, 0
        for outcome in batch.outcomes:
            self.queue.popleft().finish(outcome)
        if batch.entries:
            self.feed.publish(batch.entries)
            metrics.count_commit(batch.events)

    def recover(self, error: BaseException) -> None:
        if self._is_ahead_of_store:
            # There is no undo: the state may hold events that the store doesn't.
            self._is_ahead_of_store = False
            self.replica.forget()
        if isinstance(error, Spoiled):
            self.queue.remove(error.job)
            error.job.finish(error.refusal)
        elif isinstance(error, StaleHead):
            self._lost_races += 1
            if self._lost_races >= MAX_ATTEMPTS:
                self._fail_all(
                    Unavailable("The log kept changing under this node.", "Retry with the same key.")
                )
        else:
            self._fail_all(error if isinstance(error, ThoughtboxError) else internal_error(error))

    async def _run_batch(self, turn: Turn, jobs: list[Job[Any]]) -> None:
        state = await self.replica.catch_up(turn.head)
        attendees = {each for job in jobs if job.attending for each in job.attendees(state)}
        attendance = await self._presence.attendance(attendees) if attendees else {}
        self._is_ahead_of_store = True
        batch = Batch(state, turn.receipts, attendance, new_mark())
        if state.claims.ledger.has_formulas or any(job.is_long for job in jobs):
            # The solver may use its whole budget, and that must delay this log alone.
            await asyncio.to_thread(decide, batch, jobs)
        else:
            decide(batch, jobs)
        if preparation := self.preparation(batch):
            await preparation
        if batch.entries or batch.receipts:
            await self._logs.append(self._log_id, batch.after, batch.entries, batch.receipts)
        self.answer(batch)

    async def _record_lookups(self, batch: Batch, after: Awaitable[None] | None) -> None:
        if after:
            await after
        await self._lookups.record(batch.lookups)

    def _fail_all(self, error: ThoughtboxError) -> None:
        self._lost_races = 0
        # Those still queued fail too: at once, and without overtaking a write that must be retried.
        while self.queue:
            self.queue.popleft().finish(error)
