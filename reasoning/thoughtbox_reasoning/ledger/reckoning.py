"""All that follows from one write: claims fall, others are undermined, conflicts close, and new ones open."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice

from ..logic import Budget, OverBudget
from . import base, contest
from .book import Book
from .meaning import Meaning
from .queries import describe
from .records import (
    LIVE,
    SUPERSEDED,
    UNDERMINED,
    Change,
    ClaimStatusChanged,
    ConflictClosed,
    Findings,
    Joining,
    NewId,
    PremiseUndermined,
)
from .sides import Dispute, Entry, Side
from .support import resting_on

MAX_AFFECTED_PER_CHANGE = 1000
# With more values than this left, reopening the conflict would cost as much as all of them did.
MAX_SIDES_REOPENED = 8
# Past this, what several of one write's fallen claims undermine is blamed on the first of them alone.
MAX_CLAIMS_BLAMED = 20_000

CHANGED_MIND = "its author now says the opposite"

Changes = Iterator[Change]


class Reckoning:
    """Each change that it yields must be applied to the book before the next is asked for."""

    def __init__(self, book: Book, new_id: NewId) -> None:
        self.to_check: dict[Side, Entry | None] = {}
        """The sides that are new to the base, each with the claim that should speak for it."""
        self.heard: dict[Dispute, None] = {}
        self.resolutions: dict[Dispute, str] = {}
        self._book = book
        self._index = book.index
        self._new_id = new_id
        self._budget = Budget()
        self._emptied: dict[Side, None] = {}
        self._moved: dict[str, list[str]] = {}

    def findings(self) -> Findings:
        moved = {name: tuple(dict.fromkeys(ids)) for name, ids in self._moved.items()}
        return Findings(tuple(describe(each) for each in self.heard if each.closing is None), **moved)

    def move(self, entry: Entry, status: str, reason: str) -> Changes:
        """Change a claim's status, and note the sides that this empties or revives."""
        was_live = entry.status == LIVE
        yield ClaimStatusChanged(
            entry.claim.claim_id, status, reason, status == LIVE and entry.sides[0].unchecked
        )
        if status == LIVE:
            self._note("restored", entry)
            self.to_check.update((side, None) for side in entry.sides if len(side.members) == 1)
        elif was_live:
            self._emptied.update((side, None) for side in entry.sides if not side.members)

    def fell(self, entries: Iterable[Entry], status: str, reason: str) -> Changes:
        """Take claims down, and undermine all that rests on them."""
        by_side: dict[Side, list[Entry]] = {}
        for entry in list(entries):
            yield from self.move(entry, status, reason)
            by_side.setdefault(entry.sides[0], []).append(entry)
            if status == SUPERSEDED:
                self._note("superseded", entry)
        seen: set[Hashable] = set()
        blamed = 0
        for roots in by_side.values():
            seen = seen if blamed > MAX_CLAIMS_BLAMED else set()
            affected = list(resting_on(self._book, roots, seen))
            blamed += len(affected)
            yield from self._undermine(min(roots, key=lambda root: root.is_premise), affected)

    def conclude(self) -> Changes:
        """Close the conflicts that lost a side, and check the new sides and the survivors."""
        while self._emptied or self.to_check:
            yield from self._close()
            waiting = self._next_round()
            meanings = self._index.meanings
            sides = {side: meanings[side] for side in waiting if side.members and side in meanings}
            for side, meaning in sides.items():
                yield from self._deny(_speaker(side, waiting[side]), side, meaning)
            yield from self._prove(sides)
            for side, meaning in sides.items():
                if side.members and meaning.propositions:
                    yield from self._compare(_speaker(side, waiting[side]), side, meaning)

    def _next_round(self) -> dict[Side, Entry | None]:
        """A refutation waits for the claims beside it, so that it only joins a conflict that they open."""
        waiting = self.to_check
        later = {side: entry for side, entry in waiting.items() if entry and entry.claim.target}
        self.to_check = {} if len(later) == len(waiting) else dict(later)
        return {side: entry for side, entry in waiting.items() if side not in self.to_check}

    def _note(self, finding: str, entry: Entry) -> None:
        self._moved.setdefault(finding, []).append(entry.claim.claim_id)

    def _undermine(self, root: Entry, affected: Sequence[Entry]) -> Changes:
        for entry in affected:
            if entry.status == LIVE:
                yield from self.move(entry, UNDERMINED, f"it rests on {root.claim.claim_id}, which fell")
                self._note("undermined", entry)
        for start in range(0, len(affected), MAX_AFFECTED_PER_CHANGE):
            ids = tuple(entry.claim.claim_id for entry in affected[start : start + MAX_AFFECTED_PER_CHANGE])
            yield PremiseUndermined(root.claim.claim_id, ids)
            self._note("fallen_grounds", root)

    def _close(self) -> Changes:
        emptied, self._emptied = self._emptied, {}
        for dispute in {each: None for side in emptied for each in side.active}:
            if dispute.is_whole:
                continue
            if dispute.closing:  # it was dismissed, and has kept its challenger out of the base
                self.to_check.setdefault(dispute.challenger)
            elif not self._goes_on(dispute):
                resolution = self.resolutions.get(dispute, "no live claim is left on one side")
                yield ConflictClosed(dispute.opening.conflict_id, resolution)
                for side in dispute.camps:
                    self.to_check.setdefault(side)

    def _goes_on(self, dispute: Dispute) -> bool:
        if dispute.is_formal or len(dispute.standing) <= MAX_SIDES_REOPENED:
            return False
        newest, *others = islice(
            (side for side in reversed(dispute.camps) if side.members), MAX_SIDES_REOPENED
        )
        return any(self._index.clash_between(other, newest) for other in others)

    def _deny(self, entry: Entry, side: Side, meaning: Meaning) -> Changes:
        for challenge in contest.denials(self._book, entry, side, meaning):
            if entry.claim.target and (joining := _beside_its_author(entry, side, challenge.sides[0])):
                yield from self._join(entry, joining)
            else:
                yield from self._open(challenge)

    def _compare(self, entry: Entry, side: Side, meaning: Meaning) -> Changes:
        for challenge, ongoing in contest.clashes(self._index, entry, side, meaning):
            if ongoing is None:
                yield from self._open(challenge)
                continue
            for founder, each in zip(challenge.founders, challenge.sides, strict=True):
                if each not in ongoing.camps:
                    joining = Joining(ongoing.opening.conflict_id, ongoing.camp_count, each.is_cause)
                    yield from self._join(founder, joining)

    def _prove(self, sides: dict[Side, Meaning]) -> Changes:
        """Test the sides against the base all at once, and again without each one that breaks it."""
        tested = [side for side in sides if not side.is_cause and not base.is_held_out(side)]
        unchecked = {side for side in tested if sides[side].unread}
        formal = (sides[side] for side in tested if base.needs_solver(self._index, sides[side]))
        for scope in dict.fromkeys(meaning.stance.scope for meaning in formal):
            new = {side: sides[side] for side in tested if sides[side].stance.scope == scope}
            try:
                yield from self._prove_in_scope(new)
            except OverBudget:
                unchecked.update(side for side in new if base.needs_solver(self._index, new[side]))
        for side in (side for side in tested if side.members):
            if side in unchecked:
                self._note("unchecked", next(reversed(side.members)))
            if side.unchecked != (side in unchecked):
                reason = "the logic budget ran out" if side in unchecked else "it has been checked now"
                yield ClaimStatusChanged(side.spokesman.claim.claim_id, LIVE, reason, side in unchecked)

    def _prove_in_scope(self, new: dict[Side, Meaning]) -> Changes:
        """Takes out of `new` each side that is found wanting."""
        ignored = set(self.to_check)
        while new and (core := base.find_core(self._index, new, ignored, self._budget)):
            challenger = next((side for side in reversed(core.sides) if side in new), core.sides[-1])
            if overtaken := _changed_mind(core):
                yield from self.fell(overtaken, SUPERSEDED, CHANGED_MIND)
                for side in [side for side in new if not side.members]:
                    del new[side]
                continue
            if not any(all(side in each.camps for side in core.sides) for each in challenger.active):
                yield from self._open(contest.contradiction(core, challenger))
            ignored.add(challenger)
            new.pop(challenger, None)

    def _open(self, challenge: contest.Challenge) -> Changes:
        opening = challenge.opening(self._new_id())
        yield opening
        self.heard[self._book.disputes[opening.conflict_id]] = None

    def _join(self, entry: Entry, joining: Joining) -> Changes:
        reason = "it takes part in an open conflict"
        yield ClaimStatusChanged(entry.claim.claim_id, LIVE, reason, entry.sides[0].unchecked, joining)
        self.heard[self._book.disputes[joining.conflict_id]] = None


def _speaker(side: Side, preferred: Entry | None) -> Entry:
    return preferred if preferred and preferred.status == LIVE else side.spokesman


def _beside_its_author(refutation: Entry, side: Side, disputed: Side) -> Joining | None:
    """A refutation adds no conflict if its author already opposes the claim that it points at."""
    for dispute in disputed.open_disputes:
        # Joined to a model's advice, a refutation would block nothing.
        if refutation.voice in dispute.voices and dispute.opening.type not in ("logic", "semantic"):
            for other, camp in dispute.camps.items():
                if refutation.voice in other.by_voice and camp != dispute.camps[disputed]:
                    return Joining(dispute.opening.conflict_id, camp, side.is_cause)
    return None


def _changed_mind(core: base.Core) -> list[Entry]:
    """Of two claims in one voice that cannot both hold, the older. Among more, none is plainly the one."""
    if not core.certain or len(core.sides) != 2:
        return []
    older, newer = sorted(core.sides, key=lambda side: next(reversed(side.members)).added_at)
    return list(older.by_voice.get(next(reversed(newer.members)).voice, ()))
