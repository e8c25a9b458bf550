"""A call that waits for a log's turn, and running those that share one."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from msgspec import Struct

from thoughtbox_protocol.errors import Internal, ThoughtboxError, Unavailable
from thoughtbox_protocol.limits import KIB
from thoughtbox_server.live.batch import Batch
from thoughtbox_server.log.futures import settle
from thoughtbox_server.state import State

T = TypeVar("T")

MAX_BATCH_BYTES = 4096 * KIB
# Deciding holds the event loop, so other logs and sockets get a look in at least this often.
MAX_BATCH_S = 0.02

logger = logging.getLogger(__name__)


class Job(Struct, Generic[T], eq=False):
    """`run` gets the turn. What it returns or raises reaches `then` only once its batch is durable.

    `is_long` says that it has a long text to read for claims.
    """

    run: Callable[[Batch], T]
    writes: bool = False
    is_long: bool = False
    key: str | None = None
    attending: Callable[[State], Iterable[str]] | None = None
    then: Callable[[T | ThoughtboxError], None] | None = None

    @property
    def is_routine(self) -> bool:
        """A write that is quick to decide, from the state alone."""
        return self.writes and not (self.is_long or self.attending)

    def attendees(self, state: State) -> list[str]:
        try:
            return list(self.attending(state)) if self.attending else []
        except ThoughtboxError:
            # `run` meets the same fault in the arguments, and there it fails this job alone.
            return []

    def finish(self, outcome: T | ThoughtboxError) -> None:
        """Only the first outcome counts."""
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


class Spoiled(Exception):
    """A job failed after it had changed the state, so its whole batch must be decided again."""

    def __init__(self, job: Job[Any], refusal: ThoughtboxError) -> None:
        self.job = job
        self.refusal = refusal


def decide(batch: Batch, jobs: list[Job[Any]]) -> None:
    """Give the batch the outcomes of as many of `jobs`, from the first, as fit in it."""
    outcomes, deadline = batch.outcomes, time.monotonic() + MAX_BATCH_S
    for job in jobs:
        emitted = len(batch.entries)
        try:
            outcomes.append(job.run(batch))
        except Exception as error:
            refusal = error if isinstance(error, ThoughtboxError) else internal_error(error)
            if len(batch.entries) > emitted:
                raise Spoiled(job, refusal) from error
            outcomes.append(refusal)
        if batch.size_bytes >= MAX_BATCH_BYTES or time.monotonic() >= deadline:
            break


def internal_error(error: BaseException) -> Internal:
    logger.error("A call failed unexpectedly", exc_info=error)
    return Internal("The server met a fault of its own.", "Its log has the details; please report them.")


def shutting_down() -> Unavailable:
    return Unavailable("This node is shutting down.", "Retry on another, with the same key.")
