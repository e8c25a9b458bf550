"""One loaded log. All calls to it take its turn, in the order they came.

Its `worker` takes the turns: a round that it shares with other logs, or else a task of its own.
"""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar

from thoughtbox_protocol.errors import ThoughtboxError, Unavailable
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_server import metrics
from thoughtbox_server.live.batch import Batch, new_mark
from thoughtbox_server.live.jobs import Job, Spoiled, decide, internal_error, shutting_down
from thoughtbox_server.live.replica import Replica
from thoughtbox_server.live.rounds import Rounds
from thoughtbox_server.live.skipping import save_snapshots
from thoughtbox_server.log.ports import START, Commit, Logs, StaleHead, Turn
from thoughtbox_server.lookups import Lookups
from thoughtbox_server.presence import Presence
from thoughtbox_server.state import State
from thoughtbox_server.streams.feed import Feed

T = TypeVar("T")

# Called in the log's turn, before a batch's events are appended. What it returns is awaited, and must succeed.
BeforeCommit = Callable[[Batch], Awaitable[None] | None]

MAX_BATCH_JOBS = 256
MAX_ATTEMPTS = 3
# A writer further behind than this catches up before it makes the other nodes wait.
MAX_EVENTS_BEHIND = MAX_PAGE_ITEMS


class LiveLog:
    def __init__(
        self,
        log_id: str,
        logs: Logs,
        lookups: Lookups,
        presence: Presence,
        rounds: Rounds,
        before_commit: BeforeCommit | None = None,
    ) -> None:
        self.log_id = log_id
        self.feed = Feed(log_id)
        self.last_used = time.monotonic()
        self.worker: asyncio.Task[None] | None = None
        self._logs = logs
        self._lookups = lookups
        self._presence = presence
        self._rounds = rounds
        self._before_commit = before_commit
        self._replica = Replica(self.feed, logs)
        self._should_listen = True
        self._suits_rounds = False
        self._is_ahead_of_store = False
        self._lost_races = 0
        # Each connection has a bounded number of calls in flight, and those bound this queue.
        self._queue: deque[Job[Any]] = deque()
        self._lined_up: list[Job[Any]] = []

    @property
    def is_loaded(self) -> bool:
        return self._replica.state is not None

    @property
    def member_ids(self) -> Collection[str]:
        """Read outside the turn, so it may name an agent whose joining is not durable yet."""
        state = self._replica.state
        return state.members.ids if state else self.feed.online.keys()

    def submit(self, job: Job[T]) -> asyncio.Future[T]:
        done = job.future()
        self.enqueue(job)
        return done

    def enqueue(self, job: Job[Any]) -> None:
        self._queue.append(job)
        self.last_used = time.monotonic()
        if not self.worker:
            self._start_work()

    def inspect(self, view: Callable[[State], T]) -> asyncio.Future[T]:
        """Read the state in its turn, for the server's own purposes: this checks nobody's access."""
        return self.submit(Job(lambda batch: view(batch.state)))

    async def look_for_damage(self) -> None:
        """A read has met damage. Unless the state knows of it, it is loaded again, from events and not snapshots."""
        if not await self.inspect(lambda state: state.damage is not None):
            with contextlib.suppress(Unavailable):
                await self._logs.drop_snapshots(self.log_id)
            await self.inspect(lambda _: self._replica.forget())

    def hear(self, commit: Commit) -> None:
        self._replica.hear(commit)
        self._start_work()

    def refresh(self) -> None:
        """Catch up with the store, for the sake of this node's subscribers."""
        if self.is_loaded or self.feed.readers:
            self._replica.is_in_doubt = True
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

    def line_up(self) -> set[str]:
        self._lined_up, keys = [], set()
        for job in self._queue:
            if not job.is_routine or len(self._lined_up) == MAX_BATCH_JOBS:
                break
            self._lined_up.append(job)
            if job.key:
                keys.add(job.key)
        return keys

    def decide_at_once(self, turn: Turn, mark: str) -> Batch | None:
        if self._replica.has_news:
            self._replica.apply_heard(up_to=turn.head.seq)
            if self._replica.is_in_doubt:
                return None
        state = self._replica.state
        if state is None or state.position != turn.head or state.unsaved or state.claims.ledger.has_formulas:
            return None
        self._is_ahead_of_store = True
        batch = Batch(state, turn.receipts, {}, mark)
        jobs, self._lined_up = self._lined_up, []
        decide(batch, jobs)
        self._is_ahead_of_store = bool(batch.entries)
        # Only an append shows that a round's turn still stood. With no event, the state is as it was.
        return batch if batch.entries else None

    def preparation(self, batch: Batch) -> Awaitable[None] | None:
        first = self._before_commit(batch) if self._before_commit and batch.entries else None
        return self._record_lookups(batch, after=first) if batch.lookups else first

    def leave_stored(self, batch: Batch) -> None:
        self._answer(batch)
        self.worker = None
        if self._has_work:
            self._start_work()

    def leave_undecided(self) -> None:
        self.worker = asyncio.create_task(self._work())

    def leave_failed(self, error: BaseException) -> None:
        self._recover(error)
        self.leave_undecided()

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
                if self._queue or replica.is_in_doubt:
                    replica.is_in_doubt = False
                    await self._take_turn()
                    self._listen()
                if replica.state and replica.state.unsaved:
                    await save_snapshots(self._logs, replica.state)
            except Exception as error:
                self._recover(error)
        state = replica.state
        self._suits_rounds = bool(state and not (self._should_listen or state.claims.ledger.has_formulas))
        self.worker = None

    def _recover(self, error: BaseException) -> None:
        if self._is_ahead_of_store:
            # There is no undo: the state may hold events that the store doesn't.
            self._is_ahead_of_store = False
            self._replica.forget()
        if isinstance(error, Spoiled):
            self._queue.remove(error.job)
            error.job.finish(error.refusal)
        elif isinstance(error, StaleHead):
            self._lost_races += 1
            if self._lost_races >= MAX_ATTEMPTS:
                self._fail_all(
                    Unavailable("The log kept changing under this node.", "Retry with the same key.")
                )
        else:
            self._fail_all(error if isinstance(error, ThoughtboxError) else internal_error(error))

    def _fail_all(self, error: ThoughtboxError) -> None:
        self._lost_races = 0
        # Those still queued fail too: at once, and without overtaking a write that must be retried.
        while self._queue:
            self._queue.popleft().finish(error)

    def _listen(self) -> None:
        # Not before there is an event: anyone can name a log that doesn't exist.
        if self._should_listen and self.feed.head != START:
            self._should_listen = False
            self._logs.listen(self.log_id, self)

    async def _take_turn(self, *, may_step_aside: bool = True) -> None:
        jobs = [self._queue[index] for index in range(min(len(self._queue), MAX_BATCH_JOBS))]
        keys, writing = {job.key for job in jobs if job.key}, any(job.writes for job in jobs)
        async with self._logs.turn(self.log_id, keys, writing=writing) as turn:
            if not (
                writing and may_step_aside and self._replica.events_behind(turn.head) > MAX_EVENTS_BEHIND
            ):
                await self._run_batch(turn, jobs)
                return
        await self._replica.catch_up(turn.head)
        await self._take_turn(may_step_aside=False)

    async def _run_batch(self, turn: Turn, jobs: list[Job[Any]]) -> None:
        state = await self._replica.catch_up(turn.head)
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
            await self._logs.append(self.log_id, batch.after, batch.entries, batch.receipts)
        self._answer(batch)

    async def _record_lookups(self, batch: Batch, after: Awaitable[None] | None) -> None:
        if after:
            await after
        await self._lookups.record(batch.lookups)

    def _answer(self, batch: Batch) -> None:
        self._is_ahead_of_store, self._lost_races = False, 0
        for outcome in batch.outcomes:
            self._queue.popleft().finish(outcome)
        if batch.entries:
            self.feed.publish(batch.entries)
            metrics.count_commit(batch.events)
