"""A node's hold on its worker process: asking it, and starting another when it dies.

`--semantic`: a worker process judges each new claim, once it has been taught those before.
"""

import asyncio
import contextlib
import functools
import logging
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from typing import TypeVar

import msgspec

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict
from thoughtbox_reasoning.ledger.dry_run import DryRunClaims
from thoughtbox_reasoning.semantic import MAX_REMEMBERED, CannotLoad, Choice
from thoughtbox_server import metrics
from thoughtbox_server.domain.state import State
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.judging.advisor import Advisor, Opinion
from thoughtbox_server.judging.bookmarks import STEP_LEASE_S
from thoughtbox_server.judging.messages import IndexRequest, JudgeRequest, WorkerHello, WorkerReply
from thoughtbox_server.judging.steps import Work
from thoughtbox_server.settings import Settings
from thoughtbox_server.storage.ports import Stores

T = TypeVar("T")

# A worker that says nothing for this long has hung.
ANSWER_TIMEOUT_S = 120.0
RESTART_TIMEOUT_S = 600.0
FIRST_PAUSE_S = 0.25
MAX_PAUSE_S = 60.0
MAX_LINE_BYTES = 1024 * 1024

logger = logging.getLogger(__name__)


class Worker:
    """`knows` says how far into each log's turnover the process has been taken."""

    def __init__(self, choice: Choice) -> None:
        self.model = ""
        self.indexed_to: dict[str, int] = {}
        self.is_ready = False
        self._choice = choice
        self._process: Process | None = None
        self._pause_s = FIRST_PAUSE_S

    async def start(self) -> None:
        """Returns once the models are loaded, which may mean a download. Raises CannotLoad."""
        # -P: a folder that the server happens to be run in must not supply its modules.
        command = (sys.executable, "-P", "-m", "thoughtbox_server.judging.worker_main", *self._choice)
        # In a session of its own, it is spared the terminal's Ctrl+C. It ends when its input does.
        process = self._process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, limit=MAX_LINE_BYTES, start_new_session=True
        )
        try:
            hello = await _read_message(process, WorkerHello)
        except msgspec.DecodeError:
            raise CannotLoad(
                f"the worker ended with code {await process.wait()} as it loaded {self._choice.model!r}. "
                "Check that there is enough memory, or choose a smaller model."
            ) from None
        if hello.failure:
            raise CannotLoad(hello.failure)
        self.model, self.indexed_to, self.is_ready = hello.model, {}, True

    async def stop(self) -> None:
        self._kill()
        if self._process:
            await self._process.wait()

    async def keep_alive(self) -> None:
        while self._process:
            code = await self._process.wait()
            self.is_ready = False
            logger.warning(
                "The model's worker ended with code %d. Another starts in %g s.", code, self._pause_s
            )
            await asyncio.sleep(self._pause_s)
            self._pause_s = min(2 * self._pause_s, MAX_PAUSE_S)
            metrics.SEMANTIC_RESTARTS.inc()
            try:
                await asyncio.wait_for(self.start(), RESTART_TIMEOUT_S)
            except (CannotLoad, OSError) as failure:
                logger.error("The model's worker did not start: %s", str(failure) or "it took too long")
                self._kill()

    async def ask(self, request: IndexRequest | JudgeRequest) -> WorkerReply:
        """One at a time, and not to be cancelled unless the worker is stopped next."""
        process = self._process
        # A request that builds on what an earlier process knew is void.
        has_index = request.log_id in self.indexed_to or (
            isinstance(request, IndexRequest) and request.afresh
        )
        if not (self.is_ready and has_index and process and process.stdin):
            raise _restarting()
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                process.stdin.write(msgspec.json.encode(request) + b"\n")
                reply = await _read_message(process, WorkerReply)
        except (
            OSError,
            RuntimeError,
            msgspec.DecodeError,
        ):  # uvloop's word for a closed pipe is RuntimeError
            if process is self._process:
                self._kill()
            raise _restarting() from None
        if reply.judged:
            self._pause_s = FIRST_PAUSE_S
        if isinstance(request, IndexRequest):
            known = 0 if request.afresh else self.indexed_to.get(request.log_id, 0)
            self.indexed_to[request.log_id] = max(known, request.start + len(request.claim_texts))
        for log_id in reply.forgotten:
            self.indexed_to.pop(log_id, None)
        return reply

    def _kill(self) -> None:
        self.is_ready = False
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()


async def _read_message(process: Process, kind: type[T]) -> T:
    assert process.stdout is not None
    return msgspec.json.decode(await process.stdout.readline(), type=kind)


def _restarting() -> Unavailable:
    return Unavailable("The model's worker is restarting.", "Try again soon, or leave out semantic.")


MAX_INDEXED_AT_ONCE = 128
# A try in a flood looks this far past what has been judged. Further, and the worker would forget what is still needed.
MAX_DRY_RUN_LOOKAHEAD = 1000


class NliAdvisor(Advisor):
    def __init__(self, settings: Settings, stores: Stores, writers: LogWriters) -> None:
        assert settings.semantic is not None
        super().__init__(settings, stores, writers, STEP_LEASE_S)
        self._worker = Worker(settings.semantic)

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._worker.stop)
            await self._worker.start()
            self.model = self._worker.model
            stack.callback(asyncio.create_task(self._worker.keep_alive()).cancel)
            yield

    def _plan(self, state: State, start: int, waiting: list[ClaimText]) -> Work:
        request = catch_up_request(state, self._worker.indexed_to.get(state.log_id), start)
        request = request or IndexRequest(state.log_id, start, waiting, judge=True)
        return Work(functools.partial(self._ask, request), request.judge, self._worker.is_ready)

    def _forget(self, log_id: str) -> None:
        super()._forget(log_id)
        self._worker.indexed_to.pop(log_id, None)

    async def _ask(self, request: IndexRequest) -> tuple[int, list[SuspectedConflict]]:
        reply = await self._worker.ask(request)
        metrics.SEMANTIC_JUDGED.inc(sum(bool(each.text) for each in request.claim_texts[: reply.judged]))
        return reply.judged, reply.suspicions

    async def _judge_dry_run(
        self, log_id: str, trial: DryRunClaims, opinion: Opinion, deadline: float
    ) -> None:
        backlog, claim_texts = self._backlogs.get(log_id), trial.claim_texts
        total = await self._writers[log_id].inspect(lambda state: state.claims.ledger.group_change_count)
        target = min(total, backlog.judged + MAX_DRY_RUN_LOOKAHEAD) if backlog else total
        while claim_texts and asyncio.get_running_loop().time() < deadline:
            async with self._model_lock:
                missing = functools.partial(
                    catch_up_request, known=self._worker.indexed_to.get(log_id), target=target
                )
                request = await self._writers[log_id].inspect(missing)
                reply = await self._worker.ask(request or JudgeRequest(log_id, claim_texts))
            opinion.suspicions = opinion.suspicions + reply.suspicions
            claim_texts = claim_texts[reply.judged :]
        opinion.is_complete = not claim_texts and target == total


def catch_up_request(state: State, known: int | None, target: int) -> IndexRequest | None:
    """The next of what a worker that has got to `known` lacks of the turnover before `target`."""
    ledger, oldest = state.claims.ledger, max(target - MAX_REMEMBERED, 0)
    if known is None or not oldest <= known <= ledger.group_change_count:
        start, afresh = oldest, True
    elif known < target:
        start, afresh = known, False
    else:
        return None
    return IndexRequest(
        state.log_id, start, ledger.group_changes(start, min(start + MAX_INDEXED_AT_ONCE, target)), afresh
    )
