"""Finds the conflicts that a text would cause, without recording it."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ..claims import Statement
from ..conflicts import Conflict
from ..logic import Budget, OverBudget
from . import base, conflict_search
from .advice import MAX_OPPONENTS, claim_text, live_group, suspected
from .drafting import Drafter
from .entries import ClaimEntry, ClaimGroup, ConflictState, author_key
from .meaning import Meaning
from .queries import describe
from .records import Claim, ClaimText, Source, SuspectedConflict
from .state import LedgerState, new_conflict_state

MAX_CONFLICTS = 100

_NO_ID = ""


def dry_run(
    state: LedgerState, statements: Iterable[Statement], source: Source
) -> tuple[list[Conflict], bool]:
    """Check each statement separately. Returns the conflicts, and whether everything could be checked.

    A conflict that is not open yet has no id, and the status `possible`.
    """
    drafter, budget = Drafter(state, source, lambda: _NO_ID), Budget()
    conflicts: dict[ConflictState, None] = {}
    complete = True
    for statement in statements:
        entry, groups = _unrecorded(drafter, statement)
        for group, meaning in groups.items():
            try:
                for conflict in _conflicts_for(state, entry, group, meaning, budget):
                    conflicts[conflict] = None
            except OverBudget:
                complete = False
    described = map(describe, list(conflicts)[:MAX_CONFLICTS])
    return [each if each.conflict_id else replace(each, status="possible") for each in described], complete


class DryRunClaims:
    """Unrecorded statements for a model judge, keyed by their numbers.

    One that repeats a live claim is left out, because that claim has been judged already.
    """

    def __init__(self, state: LedgerState, statements: Iterable[Statement], source: Source) -> None:
        self.claim_texts: list[ClaimText] = []
        self._entries: dict[str, ClaimEntry] = {}
        self._state = state
        drafter = Drafter(state, source, lambda: _NO_ID)
        for key, statement in enumerate(statements):
            entry, groups = _unrecorded(drafter, statement)
            if groups and not live_group(state, entry.claim.restates or _NO_ID):
                opponents = islice(self._opponents(entry, groups), MAX_OPPONENTS)
                self.claim_texts.append(
                    claim_text(str(key), entry.claim, (group.first_id for group in opponents))
                )
                self._entries[str(key)] = entry

    @property
    def claims(self) -> dict[str, Claim]:
        return {key: entry.claim for key, entry in self._entries.items()}

    def conflicts(self, suspicions: Iterable[SuspectedConflict], model: str) -> Iterator[Conflict]:
        opponents = {each.key: each.opponents for each in self.claim_texts}
        for each in suspicions:
            entry, rivals = self._entries.get(each.challenger), live_group(self._state, each.rival)
            if entry and rivals and rivals.first_id not in opponents[each.challenger]:
                opening = suspected(rivals.oldest, entry, each, model, _NO_ID)
                conflict = new_conflict_state(opening, (rivals.oldest, entry), (rivals, entry.groups[0]))
                yield replace(describe(conflict), status="possible")

    def _opponents(self, entry: ClaimEntry, groups: dict[ClaimGroup, Meaning]) -> Iterator[ClaimGroup]:
        """The groups that the rules already find against it, or that were in a dismissed conflict with it."""
        index = self._state.index
        for meaning in groups.values():
            rivals = [*index.taking(meaning.stance.opposite()), *(each for each, _ in index.clashes(meaning))]
            yield from (each.oldest.groups[0] for each in rivals)
        if earlier := self._state.entries.get(entry.claim.restates or _NO_ID):
            yield from (group for conflict in earlier.groups[0].active for group in conflict.side_of)


def _unrecorded(drafter: Drafter, statement: Statement) -> tuple[ClaimEntry, dict[ClaimGroup, Meaning]]:
    """A temporary entry and groups for a statement, which the ledger's state does not know of."""
    claim = drafter.draft(statement)
    meanings = zip((False, True), drafter.meanings[_NO_ID], strict=True)
    groups = {ClaimGroup(_NO_ID, is_cause): meaning for is_cause, meaning in meanings if meaning}
    entry = ClaimEntry(claim, tuple(groups), author_key(claim.source), position=-1, added_at=sys.maxsize)
    for group in groups:
        group.add(entry)
    return entry, groups


def _conflicts_for(
    state: LedgerState, entry: ClaimEntry, group: ClaimGroup, meaning: Meaning, budget: Budget
) -> Iterator[ConflictState]:
    index = state.index
    known = index.known(meaning.stance, is_cause=group.is_cause)
    if known and known.members and not known.unchecked:
        yield from known.open_conflicts
        return
    for candidate in conflict_search.denials(state, entry, group, meaning):
        yield from _unless_dismissed(candidate, known)
    for candidate, ongoing in conflict_search.clashes(index, entry, group, meaning):
        yield from [ongoing] if ongoing else _unless_dismissed(candidate, known)
    if meaning.unread:
        raise OverBudget
    if (
        not group.is_cause
        and not index.taking(meaning.stance.opposite())
        and base.needs_solver(index, meaning)
    ):
        core = base.find_core(index, {group: meaning}, set(), budget)
        if core and group in core.groups:
            yield from _unless_dismissed(conflict_search.contradiction(core, group), known)


def _unless_dismissed(
    candidate: conflict_search.CandidateConflict, known: ClaimGroup | None
) -> Iterator[ConflictState]:
    rivals = candidate.groups[:-1]
    if known is None or not any(all(group in each.side_of for group in rivals) for each in known.active):
        yield new_conflict_state(candidate.opening(_NO_ID), candidate.openers, candidate.groups)
