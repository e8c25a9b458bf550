"""The calls that wait for one log, and the steps of a turn: decide, prepare, store and answer, or else recover.

One loaded log. All calls to it take its turn, in the order they came.

Its `worker` takes the turns: a round that it shares with other logs, or else a task of its own.
"""

import asyncio
import contextlib
import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar

from thoughtbox_protocol.errors import ThoughtboxError, Unavailable
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_server import metrics
from thoughtbox_server.domain.position import START
from thoughtbox_server.domain.state import State
from thoughtbox_server.engine.batch import (
    Batch,
    Command,
    DirtyAbort,
    decide,
    internal_error,
    new_mark,
    shutting_down,
)
from thoughtbox_server.engine.group_commit import GroupCommitter
from thoughtbox_server.engine.replay import save_snapshots
from thoughtbox_server.engine.replica import Replica
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Commit, LogHead, Logs, StaleHead
from thoughtbox_server.streams.feed import Feed

# Called in the log's turn, before a batch's events are appended. What it returns is awaited, and must succeed.
BeforeCommit = Callable[[Batch], Awaitable[None] | None]

MAX_BATCH_COMMANDS = 256
MAX_ATTEMPTS = 3
# A writer further behind than this catches up before it makes the other nodes wait.
MAX_EVENTS_BEHIND = MAX_PAGE_ITEMS


class Turns:
    def __init__(
        self,
        log_id: str,
        logs: Logs,
        indexes: Indexes,
        presence: Presence,
        before_commit: BeforeCommit | None,
    ) -> None:
        self.feed = Feed(log_id)
        self.replica = Replica(self.feed, logs)
        # Each connection has a bounded number of calls in flight, and those bound this queue.
        self.queue: deque[Command[Any]] = deque()
        self._log_id = log_id
        self._logs = logs
        self._indexes = indexes
        self._presence = presence
        self._before_commit = before_commit
        self._is_ahead_of_store = False
        self._lost_races = 0

    async def take(self, *, may_step_aside: bool = True) -> None:
        """A whole turn, with whatever waiting it needs. If it raises, the caller must `recover`."""
        jobs = list(itertools.islice(self.queue, MAX_BATCH_COMMANDS))
        keys, writing = {job.key for job in jobs if job.key}, any(job.writes for job in jobs)
        async with self._logs.lock(self._log_id, keys, writing=writing) as turn:
            if not (writing and may_step_aside and self.replica.events_behind(turn.head) > MAX_EVENTS_BEHIND):
                await self._run_batch(turn, jobs)
                return
        await self.replica.catch_up(turn.head)
        await self.take(may_step_aside=False)

    def routine_jobs(self) -> list[Command[Any]]:
        """Those at the front of the queue."""
        jobs: list[Command[Any]] = []
        for job in self.queue:
            if not job.is_routine or len(jobs) == MAX_BATCH_COMMANDS:
                break
            jobs.append(job)
        return jobs

    def decide_at_once(self, turn: LogHead, jobs: list[Command[Any]], mark: str) -> Batch | None:
        """None if there is something to wait for first, or nothing to store. The jobs can then be run again."""
        replica = self.replica
        if replica.has_news:
            replica.apply_heard(up_to=turn.head.seq)
        state = replica.state
        if replica.is_stale or state is None or state.position != turn.head:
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
        return self._record_lookups(batch, after=first) if batch.indexes else first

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
        if isinstance(error, DirtyAbort):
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

    async def _run_batch(self, turn: LogHead, jobs: list[Command[Any]]) -> None:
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
        await self._indexes.record(batch.indexes)

    def _fail_all(self, error: ThoughtboxError) -> None:
        self._lost_races = 0
        # Those still queued fail too: at once, and without overtaking a write that must be retried.
        while self.queue:
            self.queue.popleft().finish(error)


T = TypeVar("T")


class LogWriter:
    def __init__(self, turns: Turns, logs: Logs, rounds: GroupCommitter) -> None:
        self.log_id = turns.feed.log_id
        self.feed = turns.feed
        self.turns = turns
        self.last_used = time.monotonic()
        self.worker: asyncio.Task[None] | None = None
        self._logs = logs
        self._rounds = rounds
        self._replica = turns.replica
        self._queue = turns.queue
        self._should_listen = True
        self._suits_rounds = False

    @property
    def is_loaded(self) -> bool:
        return self._replica.state is not None

    @property
    def member_ids(self) -> Collection[str]:
        """Read outside the turn, so it may name an agent whose joining is not durable yet."""
        state = self._replica.state
        return state.members.ids if state else self.feed.online.keys()

    def submit(self, job: Command[T]) -> asyncio.Future[T]:
        done = job.future()
        self.enqueue(job)
        return done

    def enqueue(self, job: Command[Any]) -> None:
        self._queue.append(job)
        self.last_used = time.monotonic()
        self._start_work()

    def inspect(self, view: Callable[[State], T]) -> asyncio.Future[T]:
        """Read the state in its turn, for the server's own purposes: this checks nobody's access."""
        return self.submit(Command(lambda batch: view(batch.state)))

    async def reload_after_damage(self) -> None:
        """A read has met damage. Unless the state knows of it, it is loaded again, from events and not snapshots."""
        if not await self.inspect(lambda state: state.damage is not None):
            with contextlib.suppress(Unavailable):
                await self._logs.drop_snapshots(self.log_id)
            await self.inspect(lambda _: self._replica.forget())

    def on_commit(self, commit: Commit) -> None:
        self._replica.on_commit(commit)
        self._start_work()

    def refresh(self) -> None:
        """Catch up with the store, for the sake of this node's subscribers."""
        if self.is_loaded or self.feed.readers:
            self._replica.is_stale = True
            self._start_work()

    def give_up_long_reads(self) -> None:
        self._replica.is_stopping = True

    def answer_waiting_calls(self) -> None:
        """They may still be carried out, which `unavailable` allows."""
        for job in self._queue:
            job.finish(shutting_down())

    def close(self) -> None:
        self._should_listen = False
        self._logs.stop_listening(self.log_id)

    def leave_round(self, *, may_join_next: bool) -> None:
        self.worker, self._suits_rounds = None, may_join_next
        if self._has_work:
            self._start_work()

    @property
    def _has_work(self) -> bool:
        replica = self._replica
        return bool(self._queue or replica.has_news or (replica.state and replica.state.unsaved))

    def _start_work(self) -> None:
        if self.worker:
            return
        if self._suits_rounds and self._queue and self._queue[0].is_routine:
            self.worker = self._rounds.join(self)
        else:
            self.worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        replica = self._replica
        while self._has_work:
            try:
                replica.apply_heard()
                if self._queue or replica.is_stale:
                    replica.is_stale = False
                    await self.turns.take()
                    self._listen()
                if replica.state and replica.state.unsaved:
                    await save_snapshots(self._logs, replica.state)
            except Exception as error:
                self.turns.recover(error)
        state = replica.state
        self._suits_rounds = bool(state and not (self._should_listen or state.claims.ledger.has_formulas))
        self.worker = None

    def _listen(self) -> None:
        # Not before there is an event: anyone can name a log that doesn't exist.
        if self._should_listen and self.feed.head != START:
            self._should_listen = False
            self._logs.listen(self.log_id, self)
