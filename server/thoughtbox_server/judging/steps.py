"""Planning the next request to the model from a log's state and its bookmark."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from thoughtbox_reasoning.ledger import ClaimText, SuspectedConflict
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.state import State
from thoughtbox_server.judging.bookmarks import Bookmark

MAX_JUDGED_AT_ONCE = 64
MAX_JUDGED_AGAIN = 1000


class Work(NamedTuple):
    """One request to the model. `ask` returns how many of the waiting claims were judged, and what was found.

    If `judges` is false, the request only brings this node's model up to date, and needs no lease.
    """

    ask: Callable[[], Awaitable[tuple[int, list[SuspectedConflict]]]]
    judges: bool = True
    is_ready: bool = True


class JudgingStep(NamedTuple):
    """There is `work` if any claim is `waiting`. `total` is the length of the group changes at `head`."""

    work: Work | None
    waiting: list[ClaimText]
    total: int
    head: Position

    def outcome(self, before: Bookmark, judged: int) -> Bookmark:
        count = before.count + judged
        key = self.waiting[judged - 1].key if judged else before.key
        return Bookmark(count, key, self.head if count == self.total else START)


def next_step(
    state: State, bookmark: Bookmark | None, plan: Callable[[State, int, list[ClaimText]], Work]
) -> JudgingStep | Bookmark | None:
    """The next step. If the bookmark does not fit the log, returns one to restart from, or None if the log is gone."""
    ledger = state.claims.ledger
    if bookmark is None or not bookmark.fits(state):
        again_from = max(ledger.group_change_count - MAX_JUDGED_AGAIN, 0)
        return None if state.position == START else Bookmark.at(state, again_from)
    waiting = ledger.group_changes(bookmark.count, bookmark.count + MAX_JUDGED_AT_ONCE)
    work = plan(state, bookmark.count, waiting) if waiting else None
    return JudgingStep(work, waiting, ledger.group_change_count, state.position)
