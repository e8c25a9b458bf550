"""`--semantic`: a worker process judges each new claim, once it has been taught those before."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator

from thoughtbox_reasoning.ledger import Suspicion, Utterance
from thoughtbox_reasoning.ledger.rehearsal import Trial
from thoughtbox_reasoning.semantic import MAX_REMEMBERED
from thoughtbox_server import metrics
from thoughtbox_server.live.live_logs import LiveLogs
from thoughtbox_server.log.ports import Stores
from thoughtbox_server.semantic.advisor import Advisor, Opinion
from thoughtbox_server.semantic.messages import Study, Try
from thoughtbox_server.semantic.progress import STEP_LEASE_S
from thoughtbox_server.semantic.steps import Work
from thoughtbox_server.semantic.worker import Worker
from thoughtbox_server.settings import Settings
from thoughtbox_server.state import State

MAX_STUDIED_AT_ONCE = 128
# A try in a flood looks this far past what has been judged. Further, and the worker would forget what is still needed.
MAX_TRIED_AHEAD = 1000


class NliAdvisor(Advisor):
    def __init__(self, settings: Settings, stores: Stores, live_logs: LiveLogs) -> None:
        assert settings.semantic is not None
        super().__init__(settings, stores, live_logs, STEP_LEASE_S)
        self._worker = Worker(settings.semantic)

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._worker.stop)
            await self._worker.start()
            self.model = self._worker.model
            stack.callback(asyncio.create_task(self._worker.keep_alive()).cancel)
            yield

    def _plan(self, state: State, start: int, waiting: list[Utterance]) -> Work:
        study = lesson(state, self._worker.knows.get(state.log_id), start)
        study = study or Study(state.log_id, start, waiting, judge=True)
        return Work(functools.partial(self._ask, study), study.judge, self._worker.is_ready)

    def _forget(self, log_id: str) -> None:
        super()._forget(log_id)
        self._worker.knows.pop(log_id, None)

    async def _ask(self, study: Study) -> tuple[int, list[Suspicion]]:
        verdict = await self._worker.ask(study)
        metrics.SEMANTIC_JUDGED.inc(sum(bool(each.text) for each in study.utterances[: verdict.judged]))
        return verdict.judged, verdict.suspicions

    async def _try(self, log_id: str, trial: Trial, opinion: Opinion, deadline: float) -> None:
        backlog, utterances = self._backlogs.get(log_id), trial.utterances
        total = await self._live_logs[log_id].inspect(lambda state: state.claims.ledger.turnover_count)
        target = min(total, backlog.judged + MAX_TRIED_AHEAD) if backlog else total
        while utterances and asyncio.get_running_loop().time() < deadline:
            async with self._asking:
                missing = functools.partial(lesson, known=self._worker.knows.get(log_id), target=target)
                study = await self._live_logs[log_id].inspect(missing)
                verdict = await self._worker.ask(study or Try(log_id, utterances))
            opinion.suspicions = opinion.suspicions + verdict.suspicions
            utterances = utterances[verdict.judged :]
        opinion.is_whole = not utterances and target == total


def lesson(state: State, known: int | None, target: int) -> Study | None:
    """The next of what a worker that has got to `known` lacks of the turnover before `target`."""
    ledger, oldest = state.claims.ledger, max(target - MAX_REMEMBERED, 0)
    if known is None or not oldest <= known <= ledger.turnover_count:
        start, afresh = oldest, True
    elif known < target:
        start, afresh = known, False
    else:
        return None
    return Study(
        state.log_id, start, ledger.turnover(start, min(start + MAX_STUDIED_AT_ONCE, target)), afresh
    )
