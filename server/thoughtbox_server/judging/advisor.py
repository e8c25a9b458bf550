"""The background loop that has a model judge new claims. It goes round the logs, a short step for each.

Its input is the ledger's group changes: the list, in order, of the statements that became or ceased to be live.
"""

import abc
import asyncio
import contextlib
import functools
import logging
from collections.abc import AsyncIterator, Awaitable, Sequence
from dataclasses import dataclass, field

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import ThoughtboxError, Unavailable
from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict
from thoughtbox_reasoning.ledger.dry_run import DryRunClaims
from thoughtbox_server import metrics
from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.actor import SYSTEM
from thoughtbox_server.domain.conflicts import advise
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.claims import TextEvent
from thoughtbox_server.engine.batch import Batch, Command, random_id
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.judging.bookmarks import Bookmark, Bookmarks
from thoughtbox_server.judging.steps import JudgingStep, Work, next_step
from thoughtbox_server.settings import Settings
from thoughtbox_server.storage.ports import Stores

# A step costs the server as much for one claim as for many, so wait briefly to batch them.
BATCH_DELAY_S = 0.2
RETRY_S = 0.25
SWEEP_INTERVAL_S = 5.0
SWEEP_PAGE_PAUSE_S = 1.0
# Logs beyond this limit are found later, by the sweep.
MAX_BACKLOGS = 10_000
DRY_RUN_TIMEOUT_S = 10.0
MAX_DRY_RUNS = 32

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _Backlog:
    """How much of a log's group changes has been judged, and its length, as this node last saw them."""

    judged: int
    total: int


@dataclass
class Opinion:
    """The model's answer to a dry run. Unless `is_complete`, some statements were not judged, or not against the
    newest claims.
    """

    model: str
    suspicions: list[SuspectedConflict] = field(default_factory=list)
    is_complete: bool = False


class Advisor(abc.ABC):
    """Schedules the judging, and records the findings as conflicts. A subclass supplies the model."""

    def __init__(self, settings: Settings, stores: Stores, writers: LogWriters, lease_s: float) -> None:
        self.model = ""
        self._settings = settings
        self._writers = writers
        self._bookmarks = Bookmarks(stores, lease_s, is_shared=settings.redis_url is not None)
        self._backlogs: dict[str, _Backlog] = {}
        self._due: dict[str, None] = {}
        self._has_work = asyncio.Event()
        self._is_behind = False
        self._model_lock = asyncio.Lock()
        self._dry_runs: set[asyncio.Task[None]] = set()

    @abc.abstractmethod
    def _running(self) -> contextlib.AbstractAsyncContextManager[None]:
        """Start the model on entry, and stop it on exit."""

    @abc.abstractmethod
    def _plan(self, state: State, start: int, waiting: list[ClaimText]) -> Work:
        """What to ask about the group changes from `start` on."""

    @abc.abstractmethod
    async def _judge_dry_run(
        self, log_id: str, trial: DryRunClaims, opinion: Opinion, deadline: float
    ) -> None:
        """Judge statements that are not in the log, adding findings to `opinion` until the deadline."""

    @property
    def lag(self) -> int:
        return sum(max(each.total - each.judged, 0) for each in self._backlogs.values())

    def note(self, batch: Batch) -> Awaitable[None] | None:
        """Called before each commit. A log's bookmark is stored before its first claims, so a crash cannot leave
        them unjudged.
        """
        state = batch.state
        total, backlog = state.claims.ledger.group_change_count, self._backlogs.get(state.log_id)
        if backlog is None and (moves := sum(map(_moves_in, batch.events))):
            return self._begin(state.log_id, Bookmark.at(state, max(total - moves, 0)), total)
        if backlog and backlog.total != total:
            backlog.total = total
            self._make_due(state.log_id)
        return None

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator["Advisor"]:
        """Start the model and the loops, before any log is loaded. Raises CannotLoad."""
        async with self._running():
            logger.info("The model %s judges claims by their meaning.", self.model)
            self._writers.before_commit.append(self.note)
            metrics.SEMANTIC_LAG.set_function(lambda: self.lag)
            loops = [asyncio.create_task(self._judge()), asyncio.create_task(self._sweep())]
            try:
                yield self
            finally:
                for each in (*loops, *self._dry_runs):
                    each.cancel()
                await asyncio.wait(loops)

    async def opinion_on(self, log_id: str, trial: DryRunClaims) -> Opinion:
        """What the model finds in a dry run within DRY_RUN_TIMEOUT_S."""
        opinion = Opinion(self.model)

        async def attempt(deadline: float) -> None:
            with contextlib.suppress(ThoughtboxError):
                await self._judge_dry_run(log_id, trial, opinion, deadline)

        if len(self._dry_runs) < MAX_DRY_RUNS:
            deadline = asyncio.get_running_loop().time() + DRY_RUN_TIMEOUT_S
            # A task of its own, since a caller that leaves must not break off a request to the worker.
            task = asyncio.create_task(attempt(deadline))
            self._dry_runs.add(task)
            task.add_done_callback(self._dry_runs.discard)
            await asyncio.wait([task], timeout=DRY_RUN_TIMEOUT_S)
        return opinion

    async def _begin(self, log_id: str, start: Bookmark, total: int) -> None:
        bookmark = await self._bookmarks.begin(log_id, start)
        self._track(log_id, bookmark.count, total)
        self._make_due(log_id)

    async def _judge(self) -> None:
        while await self._has_work.wait():
            if not self._is_behind:
                await asyncio.sleep(BATCH_DELAY_S)
            self._has_work.clear()
            self._is_behind = False
            has_moved = False
            for log_id in list(self._due):
                del self._due[log_id]
                try:
                    async with self._model_lock:
                        has_moved |= await self._step(log_id)
                except Unavailable:
                    self._make_due(log_id)
                except Exception:
                    logger.exception("Judging the claims of log %s failed. The sweep will try again.", log_id)
            if self._due and not has_moved:
                await asyncio.sleep(RETRY_S)

    async def _step(self, log_id: str) -> bool:
        """Judge the log's next few claims. Returns False if this node could not take the step."""
        bookmark = await self._bookmarks.read(log_id)
        plan = functools.partial(next_step, bookmark=bookmark, plan=self._plan)
        step = await self._writers[log_id].inspect(plan)
        if not isinstance(step, JudgingStep):
            await self._start_over(log_id, step)
            return True
        assert bookmark is not None
        backlog, judged = self._track(log_id, bookmark.count, step.total), 0
        if step.work and not step.work.judges:
            await step.work.ask()
            self._carry_on(log_id)
            return True
        if step.work is None and bookmark.head == step.head:
            return True
        # A node whose worker is down must not keep the step from the others.
        if (step.work and not step.work.is_ready) or not await self._bookmarks.take_step(log_id, bookmark):
            self._make_due(log_id)
            return False
        if step.work:
            judged, suspicions = await step.work.ask()
            if suspicions:
                record = functools.partial(self._record, suspicions)
                await self._writers[log_id].submit(Command(record, writes=True))
        await self._bookmarks.finish_step(log_id, bookmark, step.outcome(bookmark, judged))
        backlog.judged += judged
        if backlog.judged < step.total:
            self._carry_on(log_id)
        return True

    def _record(self, suspicions: Sequence[SuspectedConflict], batch: Batch) -> None:
        if _takes_writes(batch.state, self._settings.max_workspace_bytes):
            call = Call(SYSTEM, now_ms(), random_id, self._settings.lease_s)
            batch.carry_out(advise(batch.state, call, suspicions, self.model), call)
        else:
            logger.warning(
                "Log %s takes no writes, so %d of the model's findings are dropped.",
                batch.state.log_id,
                len(suspicions),
            )

    def _forget(self, log_id: str) -> None:
        self._backlogs.pop(log_id, None)

    async def _start_over(self, log_id: str, bookmark: Bookmark | None) -> None:
        self._forget(log_id)
        if bookmark is None:
            await self._bookmarks.erase(log_id)
        else:
            await self._bookmarks.move(log_id, bookmark)
            self._make_due(log_id)

    async def _sweep(self) -> None:
        """Find work that no write on this node announced: left from before a restart, or by a node that has died."""
        behind_before: dict[str, Bookmark] | None = None
        while True:
            behind: dict[str, Bookmark] = {}
            try:
                async for log_id, bookmark in self._bookmarks.behind(
                    0 if behind_before is None else SWEEP_PAGE_PAUSE_S
                ):
                    # Another node's log is loaded here only once its bookmark has stopped moving.
                    if (
                        behind_before is None
                        or log_id in self._backlogs
                        or behind_before.get(log_id) == bookmark
                    ):
                        self._make_due(log_id)
                    elif len(behind) < MAX_BACKLOGS:
                        behind[log_id] = bookmark
                behind_before = behind
            except Unavailable:
                pass
            except Exception:
                logger.exception("The sweep for claims to judge failed")
            await asyncio.sleep(SWEEP_INTERVAL_S)

    def _track(self, log_id: str, judged: int, total: int) -> _Backlog:
        self._backlogs.pop(log_id, None)
        if len(self._backlogs) >= MAX_BACKLOGS:
            del self._backlogs[next(iter(self._backlogs))]
        backlog = self._backlogs[log_id] = _Backlog(judged, total)
        return backlog

    def _carry_on(self, log_id: str) -> None:
        """Schedule the rest of a backlog without the batching delay, since it has waited already."""
        self._is_behind = True
        self._make_due(log_id)

    def _make_due(self, log_id: str) -> None:
        if len(self._due) < MAX_BACKLOGS:
            self._due[log_id] = None
        self._has_work.set()


def _moves_in(event: events.Event) -> int:
    """The most that an event can add to the group changes."""
    return (
        len(event.data.claims)
        if isinstance(event, TextEvent)
        else isinstance(event, events.ClaimStatusChanged)
    )


def _takes_writes(state: State, max_bytes: int) -> bool:
    return not (state.is_archived or state.damage or 0 < max_bytes <= state.size_bytes)
