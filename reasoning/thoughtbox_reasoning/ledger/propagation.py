"""Works out what follows from a write: claims fall, their dependents are undermined, and conflicts close or open."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice

from ..logic import Budget, OverBudget
from . import base, conflict_search
from .entries import ClaimEntry, ClaimGroup, ConflictState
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
from .state import LedgerState
from .support import resting_on

MAX_AFFECTED_PER_CHANGE = 1000
# A conflict that loses a side is closed, and reopened among the rest. With more sides than this left,
# that would cost too much, so it stays open.
MAX_SIDES_REOPENED = 8
# Past this, what several of one write's fallen claims undermine is blamed on the first of them alone.
MAX_CLAIMS_BLAMED = 20_000

CHANGED_MIND = "its author now says the opposite"

Changes = Iterator[Change]


class Propagation:
    """The working state of one command. Apply each change that it yields before asking for the next."""

    def __init__(self, state: LedgerState, new_id: NewId) -> None:
        self.to_check: dict[ClaimGroup, ClaimEntry | None] = {}
        """The groups that are new to the base, each with the claim to quote for it."""
        self.reported: dict[ConflictState, None] = {}
        self.resolutions: dict[ConflictState, str] = {}
        self._state = state
        self._index = state.index
        self._new_id = new_id
        self._budget = Budget()
        self._emptied: dict[ClaimGroup, None] = {}
        self._moved: dict[str, list[str]] = {}

    def findings(self) -> Findings:
        moved = {name: tuple(dict.fromkeys(ids)) for name, ids in self._moved.items()}
        return Findings(tuple(describe(each) for each in self.reported if each.closing is None), **moved)

    def move(self, entry: ClaimEntry, status: str, reason: str) -> Changes:
        """Change a claim's status, and note the groups that this empties or revives."""
        was_live = entry.status == LIVE
        yield ClaimStatusChanged(
            entry.claim.claim_id, status, reason, status == LIVE and entry.groups[0].unchecked
        )
        if status == LIVE:
            self._note("restored", entry)
            self.to_check.update((group, None) for group in entry.groups if len(group.members) == 1)
        elif was_live:
            self._emptied.update((group, None) for group in entry.groups if not group.members)

    def take_down(self, entries: Iterable[ClaimEntry], status: str, reason: str) -> Changes:
        """Retract or supersede claims, and undermine everything that rests on them."""
        by_group: dict[ClaimGroup, list[ClaimEntry]] = {}
        for entry in list(entries):
            yield from self.move(entry, status, reason)
            by_group.setdefault(entry.groups[0], []).append(entry)
            if status == SUPERSEDED:
                self._note("superseded", entry)
        seen: set[Hashable] = set()
        blamed = 0
        for roots in by_group.values():
            seen = seen if blamed > MAX_CLAIMS_BLAMED else set()
            affected = list(resting_on(self._state, roots, seen))
            blamed += len(affected)
            yield from self._undermine(min(roots, key=lambda root: root.is_premise), affected)

    def conclude(self) -> Changes:
        """Close the conflicts that lost a side, and check new and surviving groups, until nothing changes."""
        while self._emptied or self.to_check:
            yield from self._close()
            waiting = self._next_round()
            meanings = self._index.meanings
            groups = {group: meanings[group] for group in waiting if group.members and group in meanings}
            for group, meaning in groups.items():
                yield from self._open_denials(_entry_to_quote(group, waiting[group]), group, meaning)
            yield from self._check_logic(groups)
            for group, meaning in groups.items():
                if group.members and meaning.propositions:
                    yield from self._open_clashes(_entry_to_quote(group, waiting[group]), group, meaning)

    def _next_round(self) -> dict[ClaimGroup, ClaimEntry | None]:
        """Take the next groups to check. Refutations go last, to join a conflict that the other claims open."""
        waiting = self.to_check
        later = {group: entry for group, entry in waiting.items() if entry and entry.claim.target}
        self.to_check = {} if len(later) == len(waiting) else dict(later)
        return {group: entry for group, entry in waiting.items() if group not in self.to_check}

    def _note(self, finding: str, entry: ClaimEntry) -> None:
        self._moved.setdefault(finding, []).append(entry.claim.claim_id)

    def _undermine(self, root: ClaimEntry, affected: Sequence[ClaimEntry]) -> Changes:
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
        for conflict in {each: None for group in emptied for each in group.active}:
            if conflict.all_sides_live:
                continue
            if conflict.closing:  # it was dismissed, and has kept its challenger out of the base
                self.to_check.setdefault(conflict.challenger)
            elif not self._stays_open(conflict):
                resolution = self.resolutions.get(conflict, "no live claim is left on one side")
                yield ConflictClosed(conflict.opening.conflict_id, resolution)
                for group in conflict.side_of:
                    self.to_check.setdefault(group)

    def _stays_open(self, conflict: ConflictState) -> bool:
        """Whether a conflict that lost a side has too many left to reopen, and they still disagree."""
        if conflict.is_formal or len(conflict.live_groups) <= MAX_SIDES_REOPENED:
            return False
        newest, *others = islice(
            (group for group in reversed(conflict.side_of) if group.members), MAX_SIDES_REOPENED
        )
        return any(self._index.clash_between(other, newest) for other in others)

    def _open_denials(self, entry: ClaimEntry, group: ClaimGroup, meaning: Meaning) -> Changes:
        for candidate in conflict_search.denials(self._state, entry, group, meaning):
            if entry.claim.target and (
                joining := _existing_side_of_author(entry, group, candidate.groups[0])
            ):
                yield from self._join(entry, joining)
            else:
                yield from self._open(candidate)

    def _open_clashes(self, entry: ClaimEntry, group: ClaimGroup, meaning: Meaning) -> Changes:
        for candidate, ongoing in conflict_search.clashes(self._index, entry, group, meaning):
            if ongoing is None:
                yield from self._open(candidate)
                continue
            for opener, each in zip(candidate.openers, candidate.groups, strict=True):
                if each not in ongoing.side_of:
                    joining = Joining(ongoing.opening.conflict_id, ongoing.side_count, each.is_cause)
                    yield from self._join(opener, joining)

    def _check_logic(self, groups: dict[ClaimGroup, Meaning]) -> Changes:
        """Check the groups against the belief base together, then again without each one that contradicts it."""
        tested = [group for group in groups if not group.is_cause and not base.is_held_out(group)]
        unchecked = {group for group in tested if groups[group].unread}
        formal = (groups[group] for group in tested if base.needs_solver(self._index, groups[group]))
        for scope in dict.fromkeys(meaning.stance.scope for meaning in formal):
            new = {group: groups[group] for group in tested if groups[group].stance.scope == scope}
            try:
                yield from self._check_logic_in_scope(new)
            except OverBudget:
                unchecked.update(group for group in new if base.needs_solver(self._index, new[group]))
        for group in (group for group in tested if group.members):
            if group in unchecked:
                self._note("unchecked", next(reversed(group.members)))
            if group.unchecked != (group in unchecked):
                reason = "the logic budget ran out" if group in unchecked else "it has been checked now"
                yield ClaimStatusChanged(group.oldest.claim.claim_id, LIVE, reason, group in unchecked)

    def _check_logic_in_scope(self, new: dict[ClaimGroup, Meaning]) -> Changes:
        """Open a conflict for each unsatisfiable core, and remove its challenger from `new`."""
        ignored = set(self.to_check)
        while new and (core := base.find_core(self._index, new, ignored, self._budget)):
            challenger = next((group for group in reversed(core.groups) if group in new), core.groups[-1])
            if overtaken := _changed_mind(core):
                yield from self.take_down(overtaken, SUPERSEDED, CHANGED_MIND)
                for group in [group for group in new if not group.members]:
                    del new[group]
                continue
            if not any(all(group in each.side_of for group in core.groups) for each in challenger.active):
                yield from self._open(conflict_search.contradiction(core, challenger))
            ignored.add(challenger)
            new.pop(challenger, None)

    def _open(self, candidate: conflict_search.CandidateConflict) -> Changes:
        opening = candidate.opening(self._new_id())
        yield opening
        self.reported[self._state.conflicts[opening.conflict_id]] = None

    def _join(self, entry: ClaimEntry, joining: Joining) -> Changes:
        reason = "it takes part in an open conflict"
        yield ClaimStatusChanged(entry.claim.claim_id, LIVE, reason, entry.groups[0].unchecked, joining)
        self.reported[self._state.conflicts[joining.conflict_id]] = None


def _entry_to_quote(group: ClaimGroup, preferred: ClaimEntry | None) -> ClaimEntry:
    return preferred if preferred and preferred.status == LIVE else group.oldest


def _existing_side_of_author(
    refutation: ClaimEntry, group: ClaimGroup, disputed: ClaimGroup
) -> Joining | None:
    """The side for a refutation to join, if its author already opposes the target in an open conflict."""
    for conflict in disputed.open_conflicts:
        # Joined to a model's advice, a refutation would block nothing.
        if refutation.author in conflict.authors and conflict.opening.type not in ("logic", "semantic"):
            for other, side in conflict.side_of.items():
                if refutation.author in other.by_author and side != conflict.side_of[disputed]:
                    return Joining(conflict.opening.conflict_id, side, group.is_cause)
    return None


def _changed_mind(core: base.Core) -> list[ClaimEntry]:
    """The claims to supersede when a core is one author's change of mind: the older of two.

    In a larger core, no single claim is clearly the one that was given up.
    """
    if not core.certain or len(core.groups) != 2:
        return []
    older, newer = sorted(core.groups, key=lambda group: next(reversed(group.members)).added_at)
    return list(older.by_author.get(next(reversed(newer.members)).author, ()))
