"""One loaded log. All calls to it take its turn, in the order they came.

Its `worker` takes the turns: a round that it shares with other logs, or else a task of its own.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.live.jobs import Job, shutting_down
from thoughtbox_server.live.rounds import Rounds
from thoughtbox_server.live.skipping import save_snapshots
from thoughtbox_server.live.turns import Turns
from thoughtbox_server.log.ports import START, Commit, Logs
from thoughtbox_server.state import State

T = TypeVar("T")


class LiveLog:
    def __init__(self, turns: Turns, logs: Logs, rounds: Rounds) -> None:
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

    def submit(self, job: Job[T]) -> asyncio.Future[T]:
        done = job.future()
        self.enqueue(job)
        return done

    def enqueue(self, job: Job[Any]) -> None:
        self._queue.append(job)
        self.last_used = time.monotonic()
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
                if self._queue or replica.is_in_doubt:
                    replica.is_in_doubt = False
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
