"""`--semantic`: a local inference model, in a worker process, judges each new claim against the earlier ones."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator

from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict
from thoughtbox_reasoning.ledger.dry_run import DryRunClaims
from thoughtbox_reasoning.semantic import MAX_REMEMBERED
from thoughtbox_server import metrics
from thoughtbox_server.domain.state import State
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.judging.advisor import Advisor, Opinion
from thoughtbox_server.judging.bookmarks import STEP_LEASE_S
from thoughtbox_server.judging.messages import IndexRequest, JudgeRequest
from thoughtbox_server.judging.steps import Work
from thoughtbox_server.judging.worker import Worker
from thoughtbox_server.settings import Settings
from thoughtbox_server.storage.ports import Stores

MAX_INDEXED_AT_ONCE = 128
# During a backlog, a dry run indexes this far past the bookmark. Any more would evict statements still needed.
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
    """The next request for a worker that has indexed the group changes up to `known`, or None if it has reached
    `target`.
    """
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
