"""`--judge`: a language model behind an HTTP endpoint judges each new claim against the most similar ones."""

import asyncio
import contextlib
import functools
import logging
from collections.abc import AsyncIterator

from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict
from thoughtbox_reasoning.ledger.dry_run import DryRunClaims
from thoughtbox_reasoning.semantic.llm import JudgeFailed, LlmJudge
from thoughtbox_reasoning.semantic.prompt import MAX_PAIRS, Pair, batches, pairs_for
from thoughtbox_server import metrics
from thoughtbox_server.domain.state import State
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.judging.advisor import Advisor, Opinion
from thoughtbox_server.judging.bookmarks import STEP_LEASE_S
from thoughtbox_server.judging.steps import Work
from thoughtbox_server.settings import Settings
from thoughtbox_server.storage.ports import Stores

logger = logging.getLogger(__name__)


class LlmAdvisor(Advisor):
    def __init__(self, settings: Settings, stores: Stores, writers: LogWriters) -> None:
        assert settings.judge is not None
        super().__init__(settings, stores, writers, STEP_LEASE_S + settings.judge.timeout_s)
        self.model = settings.judge.model
        self._llm = LlmJudge(settings.judge, _note_request)
        self._dry_run_lock = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        async with contextlib.aclosing(self._llm):
            yield

    def _plan(self, state: State, start: int, waiting: list[ClaimText]) -> Work:
        count, pairs = next(batches(state.claims.ledger, waiting))
        return Work(functools.partial(self._ask, state.log_id, count, pairs))

    async def _ask(self, log_id: str, count: int, pairs: list[Pair]) -> tuple[int, list[SuspectedConflict]]:
        suspicions, skipped = await self._llm.judge(pairs)
        for pair in skipped:
            logger.error(
                "The judge answers other requests, but not on the claims %s and %s of log %s. They are skipped.",
                pair.rival,
                pair.challenger,
                log_id,
            )
        metrics.JUDGE_SKIPPED.inc(len(skipped))
        metrics.SEMANTIC_JUDGED.inc(len({pair.challenger for pair in pairs}))
        return count, suspicions

    async def _judge_dry_run(
        self, log_id: str, trial: DryRunClaims, opinion: Opinion, deadline: float
    ) -> None:
        def pair_up(state: State) -> list[Pair]:
            ledger, claims = state.claims.ledger, trial.claims.items()
            return [pair for key, claim in claims for pair in pairs_for(ledger, key, claim, before=False)]

        pairs, is_complete = await self._writers[log_id].inspect(pair_up), True
        with contextlib.suppress(TimeoutError):
            for start in range(0, len(pairs), MAX_PAIRS):
                async with asyncio.timeout_at(deadline), self._dry_run_lock:
                    suspicions, skipped = await self._llm.judge(pairs[start : start + MAX_PAIRS])
                opinion.suspicions = opinion.suspicions + suspicions
                is_complete &= not skipped
            opinion.is_complete = is_complete


def _note_request(tokens: int, failure: JudgeFailed | None) -> None:
    metrics.JUDGE_REQUESTS.labels("failed" if failure else "answered").inc()
    metrics.JUDGE_TOKENS.inc(tokens)
    if failure:
        logger.warning("A request to the judge failed: %s.", failure)
