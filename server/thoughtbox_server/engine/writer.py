"""The single writer of one log on this node. Every read and write of the log's state goes through its queue.

Commands run in arrival order, in batches. `commit_batches`, in group_commit.py, takes a batch through its steps.
"""

import asyncio
import contextlib
import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from typing import Any, TypeVar

from thoughtbox_protocol.errors import ThoughtboxError, Unavailable
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_server import metrics
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.rules import PresenceMap
from thoughtbox_server.domain.state import State
from thoughtbox_server.engine.batch import (
    MAX_BATCH_S,
    Batch,
    Command,
    DirtyAbort,
    decide,
    internal_error,
    shutting_down,
)
from thoughtbox_server.engine.group_commit import GroupCommitter, commit_batches
from thoughtbox_server.engine.replay import save_snapshots
from thoughtbox_server.engine.replica import Replica
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Commit, LogHead, Logs, StaleHead
from thoughtbox_server.streams.feed import Feed

T = TypeVar("T")
# Called under the lock, before a batch is appended. What it returns is awaited, and must succeed.
BeforeCommit = Callable[[Batch], Awaitable[None] | None]

MAX_BATCH_COMMANDS = 256
MAX_ATTEMPTS = 3
# A writer further behind than this catches up without the lock, so that other nodes need not wait.
MAX_EVENTS_BEHIND = MAX_PAGE_ITEMS

MAX_DECIDING_THREADS = 64

# These are apart from asyncio's own threads, on which reads are rendered. They start as they are needed.
_deciding_threads = ThreadPoolExecutor(MAX_DECIDING_THREADS, "decide")
# Every busy thread competes with the event loop for the GIL, so logs whose last batch was slow take turns on one.
_slow_thread = ThreadPoolExecutor(1, "decide-slow")
# A long text may prove slow, but most do not, and should not wait behind those that have.
_long_text_thread = ThreadPoolExecutor(1, "decide-long")


class _Mode(Enum):
    """Who serves a writer's queue. At most one task does, which is `LogWriter.worker`."""

    IDLE = auto()  # nobody; the next command starts a task of the writer's own
    READY = auto()  # nobody, but the log is loaded and quick to decide, so a quick write joins a group
    ALONE = auto()  # its own task, which may wait. Ends as IDLE or READY, once there is no work
    IN_GROUP = auto()  # a group's task, for one batch. Ends as READY if that is answered, and else as IDLE


class LogWriter:
    """One loaded log: its state, its queue of commands, and its feed to subscribers."""

    def __init__(
        self,
        log_id: str,
        logs: Logs,
        indexes: Indexes,
        presence: Presence,
        group_committer: GroupCommitter,
        before_commit: BeforeCommit | None,
    ) -> None:
        self.log_id = log_id
        self.feed = Feed(log_id)
        self.last_used = time.monotonic()
        self.worker: asyncio.Task[None] | None = None
        self._logs = logs
        self._indexes = indexes
        self._presence = presence
        self._group_committer = group_committer
        self._before_commit = before_commit
        self._replica = Replica(self.feed, logs, indexes)
        # Each connection has a bounded number of calls in flight, and those bound this queue.
        self._queue: deque[Command[Any]] = deque()
        self._mode = _Mode.IDLE
        # Set while the writer catches up to this head without the lock, and for the batch after that.
        self._distant_head: Position | None = None
        # True from when a batch changes the state until its append succeeds.
        self._is_ahead_of_store = False
        self._lost_races = 0
        self._was_slow = False
        self._should_listen = True

    @property
    def is_loaded(self) -> bool:
        return self._replica.state is not None

    @property
    def memory_bytes(self) -> int:
        return self._replica.memory_bytes

    @property
    def member_ids(self) -> Collection[str]:
        """Read outside the queue, so it may include an agent whose joining is not durable yet."""
        state = self._replica.state
        return state.members.ids if state else self.feed.online.keys()

    def submit(self, command: Command[T]) -> asyncio.Future[T]:
        """Queue a command, and return a future for its outcome."""
        done = command.future()
        self.enqueue(command)
        return done

    def enqueue(self, command: Command[Any]) -> None:
        """Queue a command whose outcome goes to its own `then` callback."""
        self._queue.append(command)
        self.last_used = time.monotonic()
        self._start_work()

    def inspect(self, view: Callable[[State], T]) -> asyncio.Future[T]:
        """Read the state through the queue, for the server's own purposes. This checks nobody's access."""
        return self.submit(Command(lambda batch: view(batch.state)))

    async def reload_after_damage(self) -> None:
        """Call when a read finds a damaged event. If the state doesn't know of the damage, a snapshot may
        have hidden it, so drop the snapshots and replay the events.
        """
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
        """Fail the queued commands with `unavailable`. They may still be carried out, which that error allows."""
        for command in self._queue:
            command.finish(shutting_down())

    def close(self) -> None:
        self._should_listen = False
        self._logs.stop_listening(self.log_id)

    # What `commit_batches` calls, in order.

    def next_commands(self, *, may_wait: bool) -> list[Command[Any]]:
        """The commands for the next batch. They stay queued until they are answered."""
        commands = []
        for command in itertools.islice(self._queue, MAX_BATCH_COMMANDS):
            if not (may_wait or command.is_quick_write):
                break
            commands.append(command)
        return commands

    async def decide(
        self, log_head: LogHead, commands: list[Command[Any]], mark: str, may_wait: bool
    ) -> Batch | None:
        """Bring the state to the head and run the commands, or return None to be asked again.

        Unless it `may_wait`, this never suspends.
        """
        state = (
            await self._catch_up(log_head.head, commands) if may_wait else self._ready_state(log_head.head)
        )
        if state is None:
            return None
        attendance: PresenceMap = {}
        if may_wait and (attendees := {each for command in commands for each in command.attendees(state)}):
            attendance = await self._presence.attendance(attendees)
        self._is_ahead_of_store = True
        batch = Batch(state, log_head.receipts, attendance, mark)
        is_long = may_wait and any(command.is_long for command in commands)
        if is_long or (may_wait and state.claims.ledger.may_be_slow):
            # The solver may use its whole budget, and that must delay this log alone.
            threads = _slow_thread if self._was_slow else _long_text_thread if is_long else _deciding_threads
            await asyncio.get_running_loop().run_in_executor(threads, self._decide_timed, batch, commands)
        else:
            decide(batch, commands)
        if may_wait or batch.entries:
            return batch
        # A group's head may be a cached one. Only an append checks it, so without one nobody is answered.
        self._is_ahead_of_store = False
        return None

    def preparation(self, batch: Batch) -> Awaitable[None] | None:
        """What must succeed before the batch is appended, if anything: the hook, then the index entries."""
        first = self._before_commit(batch) if self._before_commit and batch.entries else None
        return self._record_index_entries(batch, after=first) if batch.indexes else first

    def answer(self, batch: Batch) -> None:
        """Answer the callers and publish the events. The batch must be durable."""
        self._is_ahead_of_store, self._lost_races = False, 0
        for outcome in batch.outcomes:
            self._queue.popleft().finish(outcome)
        if batch.entries:
            self.feed.publish(batch.entries)
            metrics.count_commit(batch.events)
            self._replica.forget_if_redacted()
        if self._mode is _Mode.IN_GROUP:
            self._rest(_Mode.READY)

    def abandon_batch(self, failure: BaseException | None) -> None:
        """In place of `answer`, for a batch that failed or was put off."""
        if failure:
            self._recover(failure)
        if self._mode is _Mode.IN_GROUP:
            self._rest(_Mode.IDLE)

    def _recover(self, error: BaseException) -> None:
        """Handle a failed batch. Commands that this leaves in the queue are run again."""
        if self._is_ahead_of_store:
            # There is no undo: the state may hold events that the store doesn't.
            self._is_ahead_of_store = False
            self._replica.forget()
        if isinstance(error, DirtyAbort):
            self._queue.remove(error.command)
            error.command.finish(error.refusal)
        elif isinstance(error, StaleHead):
            self._lost_races += 1
            if self._lost_races >= MAX_ATTEMPTS:
                self._fail_all(
                    Unavailable("The log kept changing under this node.", "Retry with the same key.")
                )
        else:
            self._fail_all(error if isinstance(error, ThoughtboxError) else internal_error(error))

    @property
    def _has_work(self) -> bool:
        replica = self._replica
        return bool(self._queue or replica.has_pending or (replica.state and replica.state.unsaved))

    def _start_work(self) -> None:
        if self._mode is _Mode.READY and self._queue and self._queue[0].is_quick_write:
            self._mode, self.worker = _Mode.IN_GROUP, self._group_committer.join(self)
        elif not self.worker:
            self._mode, self.worker = _Mode.ALONE, asyncio.create_task(self._work_alone())

    def _rest(self, mode: _Mode) -> None:
        self._mode, self.worker = mode, None
        if self._has_work:
            self._start_work()

    async def _work_alone(self) -> None:
        replica = self._replica
        while self._has_work:
            try:
                replica.apply_pending()
                if self._queue or replica.is_stale:
                    replica.is_stale = False
                    await commit_batches(self._logs, [self], may_wait=True)
                    if self._distant_head:
                        await replica.catch_up(self._distant_head)
                        await commit_batches(self._logs, [self], may_wait=True)
                    self._listen()
                if replica.state and replica.state.unsaved:
                    await save_snapshots(self._logs, replica.state)
            except Exception as error:
                self._recover(error)
            self._distant_head = None
        state = replica.state
        is_ready = state and not (self._should_listen or state.claims.ledger.may_be_slow)
        self._rest(_Mode.READY if is_ready else _Mode.IDLE)

    async def _catch_up(self, head: Position, commands: list[Command[Any]]) -> State | None:
        """The state at `head`, or None if that is too far to go while holding the lock."""
        is_far = not self._distant_head and self._replica.events_behind(head) > MAX_EVENTS_BEHIND
        if is_far and any(command.writes for command in commands):
            self._distant_head = head
            return None
        return await self._replica.catch_up(head)

    def _decide_timed(self, batch: Batch, commands: list[Command[Any]]) -> None:
        began = time.thread_time()
        decide(batch, commands)
        # Twice, because a batch of quick commands may run just past its limit.
        self._was_slow = time.thread_time() - began > 2 * MAX_BATCH_S

    def _ready_state(self, head: Position) -> State | None:
        """The state at `head`, if neither reaching it nor deciding on it would hold up a group."""
        replica = self._replica
        if replica.has_pending:
            replica.apply_pending(up_to=head.seq)
        state = replica.state
        if replica.is_stale or state is None or state.position != head:
            return None
        return None if state.unsaved or state.claims.ledger.may_be_slow else state

    async def _record_index_entries(self, batch: Batch, after: Awaitable[None] | None) -> None:
        if after:
            await after
        await self._indexes.record(batch.indexes)

    def _fail_all(self, error: ThoughtboxError) -> None:
        self._lost_races = 0
        # Later commands fail too, so that none overtakes a write that its caller must retry.
        while self._queue:
            self._queue.popleft().finish(error)

    def _listen(self) -> None:
        # Not before there is an event: anyone can name a log that doesn't exist.
        if self._should_listen and self.feed.head != START:
            self._should_listen = False
            self._logs.listen(self.log_id, self)
