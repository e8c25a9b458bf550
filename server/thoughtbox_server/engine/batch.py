"""Commands, and the batch in which several of them share one lock, one append and one fsync."""

import asyncio
import gc
import logging
import os
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

from msgspec import Struct

from thoughtbox_protocol.errors import Internal, ThoughtboxError, TooLarge, Unavailable
from thoughtbox_protocol.events import Event, ThoughtAdded, encode_event
from thoughtbox_protocol.limits import KIB, MAX_FRAME_BYTES
from thoughtbox_server.domain.rules import Call, Decision, PresenceMap
from thoughtbox_server.domain.state import State
from thoughtbox_server.storage.indexes import IndexEntry, index_entries_for
from thoughtbox_server.storage.ports import Entry, Receipt
from thoughtbox_server.storage.worker_thread import settle

T = TypeVar("T")

MAX_EVENT_BYTES = MAX_FRAME_BYTES - KIB
MAX_BATCH_BYTES = 4096 * KIB
# Deciding blocks the event loop, so a batch ends after this long, to let other logs and sockets run.
MAX_BATCH_S = 0.02
# Python collects when allocations outnumber frees. A long retraction frees as much as it allocates, so all its
# objects would be left to one collection, which stops every thread.
EVENTS_PER_COLLECTION = 1000

logger = logging.getLogger(__name__)


def random_id() -> str:
    """The `new_id` that is handed to a rule."""
    return str(uuid.uuid4())


def new_mark() -> str:
    """A random tag for a batch's events. It tells two histories apart where they have the same seq."""
    return os.urandom(4).hex()


class Batch:
    """The events, receipts and index entries of one append, and the outcome of each command.

    Events are applied as they are decided, so `state` runs ahead of the store until the append.
    """

    def __init__(
        self, state: State, receipts: Mapping[str, Receipt], attendance: PresenceMap, mark: str
    ) -> None:
        self.state = state
        self.attendance = attendance
        self.after = state.position
        self.events: list[Event] = []
        self.entries: list[Entry] = []
        self.receipts: dict[str, Receipt] = {}
        self.indexes: list[IndexEntry] = []
        self.outcomes: list[object] = []
        self.size_bytes = 0
        self._stored_receipts = receipts
        self._mark = mark

    def receipt(self, key: str) -> Receipt | None:
        """The result of an earlier write with this idempotency key, in this batch or in the store."""
        return self.receipts.get(key) or self._stored_receipts.get(key)

    def carry_out(self, decision: Decision[T], call: Call, *, ends_redaction: bool = False) -> T:
        """Run a rule: stamp, record and apply each event that it yields, and return its result."""
        if self.state.damage:
            raise self.state.damage.with_traceback(None)
        if self.state.redacting and not ends_redaction:
            # A write now could copy the text again, and would move the head of the log that is being rewritten.
            raise Unavailable(
                "A text is being erased from this workspace.", "Nothing was written. Retry in a moment."
            )
        while True:
            try:
                event = next(decision)
            except StopIteration as finished:
                result: T = finished.value
                return result
            self._emit(event, call)

    def _emit(self, event: Event, call: Call) -> None:
        actor = call.actor
        event.seq, event.mark, event.at = self.state.position.seq + 1, self._mark, call.now
        event.agent_id, event.agent_name, event.admin = actor.agent_id, actor.name, actor.is_admin
        event.on_behalf_of = actor.on_behalf_of
        body = encode_event(event)
        if len(body) > MAX_EVENT_BYTES:
            raise TooLarge(
                f"This would be an event of {len(body):,} bytes; the limit is {MAX_EVENT_BYTES:,}.",
                "Shorten the text, or split it over several calls.",
            )
        self.entries.append(Entry(event.seq, event.mark, body))
        self.events.append(event)
        self.size_bytes += len(body)
        self.state.size_bytes += len(body)
        if not isinstance(event, ThoughtAdded):
            self.indexes.extend(index_entries_for(self.state.log_id, event))
        self.state.apply(event)
        if not len(self.entries) % EVENTS_PER_COLLECTION:
            gc.collect(1)


class Command(Struct, Generic[T], eq=False):
    """A read or write that waits in a log's queue.

    What `run` returns or raises reaches `then` only once the batch is durable. `is_long` means that it has a
    long text to parse for claims, and so runs on a thread. `key` is its idempotency key. `attending` names
    the agents whose presence the rule needs, which is fetched before it runs.
    """

    run: Callable[[Batch], T]
    writes: bool = False
    is_long: bool = False
    key: str | None = None
    attending: Callable[[State], Iterable[str]] | None = None
    then: Callable[[T | ThoughtboxError], None] | None = None

    @property
    def is_quick_write(self) -> bool:
        """A write that is quick to decide, from the state alone."""
        return self.writes and not (self.is_long or self.attending)

    def attendees(self, state: State) -> list[str]:
        try:
            return list(self.attending(state)) if self.attending else []
        except ThoughtboxError:
            # `run` meets the same fault in the arguments, and there it fails this command alone.
            return []

    def finish(self, outcome: T | ThoughtboxError) -> None:
        """Deliver the outcome. Later calls do nothing."""
        then, self.then = self.then, None
        try:
            if then:
                then(outcome)
        except Exception:
            logger.exception("A call could not be answered")

    def future(self) -> asyncio.Future[T]:
        """Have the outcome go to a future."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self.then = lambda outcome: settle(
            done, outcome, outcome if isinstance(outcome, ThoughtboxError) else None
        )
        return done


class DirtyAbort(Exception):
    """A command failed after it had changed the state, so the rest of its batch must be decided again."""

    def __init__(self, command: Command[Any], refusal: ThoughtboxError) -> None:
        self.command = command
        self.refusal = refusal


def decide(batch: Batch, commands: list[Command[Any]]) -> None:
    """Run commands in order, and record their outcomes, until the batch reaches its size or time limit."""
    outcomes, deadline = batch.outcomes, time.monotonic() + MAX_BATCH_S
    for command in commands:
        emitted = len(batch.entries)
        try:
            outcomes.append(command.run(batch))
        except Exception as error:
            refusal = error if isinstance(error, ThoughtboxError) else internal_error(error)
            if len(batch.entries) > emitted:
                raise DirtyAbort(command, refusal) from error
            outcomes.append(refusal)
        if batch.size_bytes >= MAX_BATCH_BYTES or time.monotonic() >= deadline:
            break


def internal_error(error: BaseException) -> Internal:
    logger.error("A call failed unexpectedly", exc_info=error)
    return Internal("The server met a fault of its own.", "Its log has the details; please report them.")


def shutting_down() -> Unavailable:
    return Unavailable("This node is shutting down.", "Retry on another, with the same key.")
