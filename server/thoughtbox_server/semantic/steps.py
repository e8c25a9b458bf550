"""What to ask of the worker next, read from a log's state in its turn."""

from typing import NamedTuple

from thoughtbox_reasoning.semantic import MAX_REMEMBERED
from thoughtbox_server.log.ports import START, Position
from thoughtbox_server.semantic.messages import Study
from thoughtbox_server.semantic.progress import Progress
from thoughtbox_server.state import State

MAX_STUDIED_AT_ONCE = 128
MAX_JUDGED_AT_ONCE = 64
MAX_JUDGED_AGAIN = 1000


class Step(NamedTuple):
    """A `study` to make, if there is any. `total` is the length of the turnover at `head`."""

    study: Study | None
    total: int
    head: Position

    def outcome(self, before: Progress, judged: int) -> Progress:
        count = before.count + judged
        key = self.study.utterances[judged - 1].key if self.study else before.key
        return Progress(count, key, self.head if count == self.total else START)


def next_step(state: State, progress: Progress | None, known: int | None) -> Step | Progress | None:
    """A progress that does not fit the log gets one that does instead, or none if the log is gone."""
    ledger = state.claims.ledger
    if progress is None or not progress.fits(state):
        again_from = max(ledger.turnover_count - MAX_JUDGED_AGAIN, 0)
        return None if state.position == START else Progress.at(state, again_from)
    study = None
    if waiting := ledger.turnover(progress.count, progress.count + MAX_JUDGED_AT_ONCE):
        study = lesson(state, known, progress.count) or Study(
            state.log_id, progress.count, waiting, judge=True
        )
    return Step(study, ledger.turnover_count, state.position)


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
