"""The single writer of one log on this node. Every read and write of the log's state goes through its queue.

Commands run in arrival order, in batches: take the lock, catch up with the store, run the rules, write the
index entries, append, and only then answer the callers and publish to subscribers.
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

T = TypeVar("T")
# Called under the lock, before a batch is appended. What it returns is awaited, and must succeed.
BeforeCommit = Callable[[Batch], Awaitable[None] | None]

MAX_BATCH_COMMANDS = 256
MAX_ATTEMPTS = 3
# A writer further behind than this catches up without the lock, so that other nodes need not wait.
MAX_EVENTS_BEHIND = MAX_PAGE_ITEMS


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
        # The one task that is serving the queue: this writer's own, or a group commit's. None when idle.
        self.worker: asyncio.Task[None] | None = None
        self._logs = logs
        self._indexes = indexes
        self._presence = presence
        self._group_committer = group_committer
        self._before_commit = before_commit
        self._replica = Replica(self.feed, logs)
        # Each connection has a bounded number of calls in flight, and those bound this queue.
        self._queue: deque[Command[Any]] = deque()
        # True from when a batch changes the state until its append succeeds.
        self._is_ahead_of_store = False
        self._lost_races = 0
        self._should_listen = True
        self._may_join_group = False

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

    # The steps of a write. A group commit calls these, and `_run_batch` shares some of them.

    def routine_commands(self) -> list[Command[Any]]:
        """The commands at the front of the queue that a group commit can run."""
        commands: list[Command[Any]] = []
        for command in self._queue:
            if not command.is_routine or len(commands) == MAX_BATCH_COMMANDS:
                break
            commands.append(command)
        return commands

    def decide_without_waiting(
        self, log_head: LogHead, commands: list[Command[Any]], mark: str
    ) -> Batch | None:
        """Run the commands if that needs no I/O and no solver, and return the batch to append.

        Returns None if it would have to wait, or if there is nothing to store. The commands stay queued, and
        can be run again.
        """
        replica = self._replica
        if replica.has_pending:
            replica.apply_pending(up_to=log_head.head.seq)
        state = replica.state
        if replica.is_stale or state is None or state.position != log_head.head:
            return None
        if state.unsaved or state.claims.ledger.may_be_slow:
            return None
        self._is_ahead_of_store = True
        batch = Batch(state, log_head.receipts, {}, mark)
        decide(batch, commands)
        self._is_ahead_of_store = bool(batch.entries)
        # A group commit's head may be a cached one. Only an append checks it, so without one nobody is answered.
        return batch if batch.entries else None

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

    def recover(self, error: BaseException) -> None:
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

    def leave_group(self, *, may_join_next: bool) -> None:
        self.worker, self._may_join_group = None, may_join_next
        if self._has_work:
            self._start_work()

    @property
    def _has_work(self) -> bool:
        replica = self._replica
        return bool(self._queue or replica.has_pending or (replica.state and replica.state.unsaved))

    def _start_work(self) -> None:
        if self.worker:
            return
        if self._may_join_group and self._queue and self._queue[0].is_routine:
            self.worker = self._group_committer.join(self)
        else:
            self.worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        replica = self._replica
        while self._has_work:
            try:
                replica.apply_pending()
                if self._queue or replica.is_stale:
                    replica.is_stale = False
                    await self._lock_and_run()
                    self._listen()
                if replica.state and replica.state.unsaved:
                    await save_snapshots(self._logs, replica.state)
            except Exception as error:
                self.recover(error)
        state = replica.state
        self._may_join_group = bool(state and not (self._should_listen or state.claims.ledger.may_be_slow))
        self.worker = None

    async def _lock_and_run(self, *, may_catch_up_first: bool = True) -> None:
        """Take the lock, read the head and the idempotency keys, and run one batch.

        If this raises, the caller must call `recover`.
        """
        commands = list(itertools.islice(self._queue, MAX_BATCH_COMMANDS))
        keys, writing = (
            {command.key for command in commands if command.key},
            any(command.writes for command in commands),
        )
        async with self._logs.lock(self.log_id, keys, writing=writing) as log_head:
            if not (
                writing
                and may_catch_up_first
                and self._replica.events_behind(log_head.head) > MAX_EVENTS_BEHIND
            ):
                await self._run_batch(log_head, commands)
                return
        await self._replica.catch_up(log_head.head)
        await self._lock_and_run(may_catch_up_first=False)

    async def _run_batch(self, log_head: LogHead, commands: list[Command[Any]]) -> None:
        state = await self._replica.catch_up(log_head.head)
        attendees = {each for command in commands if command.attending for each in command.attendees(state)}
        attendance = await self._presence.attendance(attendees) if attendees else {}
        self._is_ahead_of_store = True
        batch = Batch(state, log_head.receipts, attendance, new_mark())
        if state.claims.ledger.may_be_slow or any(command.is_long for command in commands):
            # The solver may use its whole budget, and that must delay this log alone.
            await asyncio.to_thread(decide, batch, commands)
        else:
            decide(batch, commands)
        if preparation := self.preparation(batch):
            await preparation
        if batch.entries or batch.receipts:
            await self._logs.append(self.log_id, batch.after, batch.entries, batch.receipts)
        self.answer(batch)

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
