"""What a claim would run into, found without recording it."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ..claims import Statement
from ..conflicts import Conflict
from ..logic import Budget, OverBudget
from . import base, contest
from .advice import MAX_MET, in_words, live_side, suspected
from .book import Book, found
from .drafting import Drafter
from .meaning import Meaning
from .queries import describe
from .records import Claim, ClaimText, Source, SuspectedConflict
from .sides import Dispute, Entry, Side, voice_of

MAX_CONFLICTS = 100

_NO_ID = ""


def rehearse(book: Book, statements: Iterable[Statement], source: Source) -> tuple[list[Conflict], bool]:
    """Each statement is tried by itself. A conflict that is not open yet has no id, and is `possible`."""
    drafter, budget = Drafter(book, source, lambda: _NO_ID), Budget()
    disputes: dict[Dispute, None] = {}
    complete = True
    for statement in statements:
        entry, sides = _unrecorded(drafter, statement)
        for side, meaning in sides.items():
            try:
                for dispute in _met_by(book, entry, side, meaning, budget):
                    disputes[dispute] = None
            except OverBudget:
                complete = False
    conflicts = map(describe, list(disputes)[:MAX_CONFLICTS])
    return [each if each.conflict_id else replace(each, status="possible") for each in conflicts], complete


class DryRunClaims:
    """Statements to put to a model, keyed by their numbers. One that repeats a live claim was judged as that."""

    def __init__(self, book: Book, statements: Iterable[Statement], source: Source) -> None:
        self.claim_texts: list[ClaimText] = []
        self._entries: dict[str, Entry] = {}
        self._book = book
        drafter = Drafter(book, source, lambda: _NO_ID)
        for key, statement in enumerate(statements):
            entry, sides = _unrecorded(drafter, statement)
            if sides and not live_side(book, entry.claim.restates or _NO_ID):
                met = islice(self._met(entry, sides), MAX_MET)
                self.claim_texts.append(in_words(str(key), entry.claim, (side.first_id for side in met)))
                self._entries[str(key)] = entry

    @property
    def claims(self) -> dict[str, Claim]:
        return {key: entry.claim for key, entry in self._entries.items()}

    def conflicts(self, suspicions: Iterable[SuspectedConflict], model: str) -> Iterator[Conflict]:
        met = {each.key: each.met for each in self.claim_texts}
        for each in suspicions:
            entry, rivals = self._entries.get(each.challenger), live_side(self._book, each.rival)
            if entry and rivals and rivals.first_id not in met[each.challenger]:
                opening = suspected(rivals.spokesman, entry, each, model, _NO_ID)
                dispute = found(opening, (rivals.spokesman, entry), (rivals, entry.sides[0]))
                yield replace(describe(dispute), status="possible")

    def _met(self, entry: Entry, sides: dict[Side, Meaning]) -> Iterator[Side]:
        """The sides that the rules set against it, or that it was dismissed with."""
        index = self._book.index
        for meaning in sides.values():
            rivals = [*index.taking(meaning.stance.opposite()), *(each for each, _ in index.clashes(meaning))]
            yield from (each.spokesman.sides[0] for each in rivals)
        if earlier := self._book.entries.get(entry.claim.restates or _NO_ID):
            yield from (side for dispute in earlier.sides[0].active for side in dispute.camps)


def _unrecorded(drafter: Drafter, statement: Statement) -> tuple[Entry, dict[Side, Meaning]]:
    claim = drafter.draft(statement)
    meanings = zip((False, True), drafter.meanings[_NO_ID], strict=True)
    sides = {Side(_NO_ID, is_cause): meaning for is_cause, meaning in meanings if meaning}
    entry = Entry(claim, tuple(sides), voice_of(claim.source), place=-1, added_at=sys.maxsize)
    for side in sides:
        side.add(entry)
    return entry, sides


def _met_by(book: Book, entry: Entry, side: Side, meaning: Meaning, budget: Budget) -> Iterator[Dispute]:
    index = book.index
    known = index.known(meaning.stance, is_cause=side.is_cause)
    if known and known.members and not known.unchecked:
        yield from known.open_disputes
        return
    for challenge in contest.denials(book, entry, side, meaning):
        yield from _unless_dismissed(challenge, known)
    for challenge, ongoing in contest.clashes(index, entry, side, meaning):
        yield from [ongoing] if ongoing else _unless_dismissed(challenge, known)
    if meaning.unread:
        raise OverBudget
    if (
        not side.is_cause
        and not index.taking(meaning.stance.opposite())
        and base.needs_solver(index, meaning)
    ):
        core = base.find_core(index, {side: meaning}, set(), budget)
        if core and side in core.sides:
            yield from _unless_dismissed(contest.contradiction(core, side), known)


def _unless_dismissed(challenge: contest.Challenge, known: Side | None) -> Iterator[Dispute]:
    rivals = challenge.sides[:-1]
    if known is None or not any(all(side in each.camps for side in rivals) for each in known.active):
        yield found(challenge.opening(_NO_ID), challenge.founders, challenge.sides)
