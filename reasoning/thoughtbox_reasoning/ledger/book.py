"""The ledger's state. It applies what was decided, and comes out the same under any rules."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from itertools import count, islice
from typing import TypeVar

from ..conflicts import MAX_LISTED_CLAIMS
from ..formula import Not, parse_formula
from ..retrieval import LexicalIndex, term_set
from ..text import fold
from .citations import Citations
from .index import Index
from .meaning import Meaning
from .records import (
    DISMISSED,
    LIVE,
    OPEN,
    OUTDATED,
    RETRACTED,
    SUPERSEDED,
    UNDERMINED,
    Change,
    Claim,
    ClaimStatusChanged,
    ConflictClosed,
    ConflictOpened,
    Joining,
    PremiseUndermined,
)
from .shelves import Groups, Roll
from .sides import Dispute, Entry, Side, Voice, voice_of

T = TypeVar("T")

LISTED_PER_SIDE = MAX_LISTED_CLAIMS // 2 - 1


class Book:
    def __init__(self) -> None:
        self.index = Index()
        self.citations = Citations()
        self.retrieval: defaultdict[str, LexicalIndex[Entry]] = defaultdict(LexicalIndex)
        """The live claims of each scope."""
        self.entries: dict[str, Entry] = {}
        self.disputes: dict[str, Dispute] = {}
        self.entry_roll: Roll[Entry] = Roll()
        self.dispute_roll: Roll[Dispute] = Roll()
        self.by_ref: dict[str, list[Entry]] = {}
        self.dependents: Groups[Entry] = Groups()
        """By the side that they cite or are derived from."""
        self.undermined: Groups[Entry] = Groups()
        self.casualties: Groups[Entry] = Groups()
        """The undermined, by the side whose fall is to `blame`."""
        self.blame: dict[Entry, set[Side]] = {}
        self.open_disputes: Groups[Dispute] = Groups()
        """By each principal and chain that has had a live claim in them."""
        self.group_changes: list[Side] = []
        """A side, each time that it gains its first live claim or loses its last. Causes are left out."""
        self._tags: dict[Dispute, set[Hashable]] = {}
        self._voices: dict[Voice, Voice] = {}
        self._clock = count()

    def add(self, claim: Claim, meanings: Sequence[Meaning | None]) -> None:
        """Record a claim as live. If it takes a side in an open conflict, it joins that."""
        sides = [self._side(claim, claim.restates, meanings[0], is_cause=False)]
        if claim.gives_cause:
            sides.append(self._side(claim, claim.restates_cause, meanings[1], is_cause=True))
        voice = voice_of(claim.source)
        voice = self._voices.setdefault(voice, voice)
        entry = Entry(claim, tuple(sides), voice, len(self.entries), next(self._clock))
        self.entries[claim.claim_id] = entry
        self.entry_roll.append(entry, LIVE)
        self.by_ref.setdefault(claim.source.ref, []).append(entry)
        self.dependents.put(entry, self._grounds(entry))
        self._enlist(entry)

    def apply(self, change: Change) -> None:
        match change:
            case ConflictOpened():
                self._open(change)
            case ConflictClosed():
                self._close(change)
            case ClaimStatusChanged():
                entry = self.entries[change.claim_id]
                self._set_status(entry, change.status)
                if change.status == LIVE:
                    entry.sides[0].unchecked = change.unchecked
                if change.joins:
                    self._join(entry, change.joins)
            case PremiseUndermined():
                fallen = self.entries[change.claim_id].sides[0]
                for entry in (self.entries[claim_id] for claim_id in change.affected):
                    self.blame[entry].add(fallen)
                    self.casualties.put(entry, [fallen])

    def assertion(self, claim: Claim) -> str:
        """What a claim says is so. A refutation's own text is what it denies, or only points at that."""
        if claim.kind != "refutation":
            return claim.text
        if claim.target is None and isinstance(parse_formula(claim.text), Not):
            return claim.text
        return f"Not true: {self._subject(claim)}"

    def terms_of(self, claim: Claim) -> tuple[str, ...]:
        subject = self._subject(claim)
        return term_set(f"{subject} {claim.reason}" if claim.reason else subject)

    def _subject(self, claim: Claim) -> str:
        if claim.target is None:
            return claim.text
        target = self.entries[claim.target].claim  # never a refutation
        return f"{target.text} because {target.reason}" if target.causal else target.text

    def _side(self, claim: Claim, restated: str | None, meaning: Meaning | None, *, is_cause: bool) -> Side:
        if restated is not None:
            return self.entries[restated].sides[is_cause]
        side = Side(claim.claim_id, is_cause)
        if meaning:
            self.index.file(side, meaning)
        return side

    def _grounds(self, entry: Entry) -> list[Hashable]:
        cited: list[Hashable] = [self.entries[claim_id].sides[0] for claim_id in entry.claim.rests_on]
        return [*cited, ("premises", entry.sides[0])] if entry.is_premise else cited

    def _enlist(self, entry: Entry) -> None:
        for side in entry.sides:
            side.add(entry)
            if len(side.members) == 1:
                self.index.enter(side)
                self._note_turnover(side)
            for dispute in side.active:
                dispute.standing[dispute.camps[side]] += len(side.members) == 1
                if dispute.closing is None:
                    self._count(dispute, entry.voice, 1)
                    dispute.joiners.append(entry)
                    dispute.claim_count += entry.fell_at is None or entry.fell_at < dispute.opened_at
        entry.fell_at = None
        self.citations.add(entry)
        self.retrieval[scope_key(entry.claim)].add(entry, self.terms_of(entry.claim), entry.voice.agent_id)

    def _discharge(self, entry: Entry) -> None:
        entry.fell_at = next(self._clock)
        for side in entry.sides:
            side.remove(entry)
            if not side.members:
                self.index.leave(side)
                self._note_turnover(side)
            for dispute in side.active:
                if not side.members:
                    _decrement(dispute.standing, dispute.camps[side])
                if dispute.closing is None:
                    _decrement(dispute.voices, entry.voice)
        self.citations.remove(entry)
        self.retrieval[scope_key(entry.claim)].remove(entry, entry.voice.agent_id)

    def _note_turnover(self, side: Side) -> None:
        if not side.is_cause:
            self.group_changes.append(side)

    def _set_status(self, entry: Entry, status: str) -> None:
        before, side = entry.status, entry.sides[0]
        if status == before:
            return
        entry.status = status
        self.entry_roll.move(entry.place, before, status)
        if before == LIVE:
            self._discharge(entry)
        elif status == LIVE:
            self._enlist(entry)
        tags = [*_tags_of(entry.voice), (side, entry.voice.principal)]
        if status == UNDERMINED:
            self.undermined.put(entry, tags)
            self.blame[entry] = set()
        elif before == UNDERMINED:
            self.undermined.drop(entry, tags)
            self.casualties.drop(entry, self.blame.pop(entry))
        if status in (LIVE, UNDERMINED):
            self.dependents.put(entry, self._grounds(entry))
        else:
            self.dependents.drop(entry, self._grounds(entry))
        if status == OUTDATED and before in (RETRACTED, SUPERSEDED):
            for casualty in list(self.casualties[side]):
                self.blame[casualty].remove(side)
                self.casualties.drop(casualty, [side])

    def dispute_for(self, opening: ConflictOpened) -> Dispute:
        founders = [self.entries[claim_id] for claim_id in opening.claim_ids]
        sides = [founder.sides[founder.claim.claim_id in opening.on_cause] for founder in founders]
        return found(opening, founders, sides)

    def _open(self, opening: ConflictOpened) -> None:
        dispute = self.disputes[opening.conflict_id] = self.dispute_for(opening)
        dispute.place, dispute.opened_at = len(self.dispute_roll.items), next(self._clock)
        self.dispute_roll.append(dispute, OPEN)
        self._tags[dispute] = set()
        for side in dispute.camps:
            self._engage(side, dispute)

    def _join(self, entry: Entry, joining: Joining) -> None:
        dispute, side = self.disputes[joining.conflict_id], entry.sides[joining.on_cause]
        dispute.camps[side] = joining.side
        dispute.camp_count = max(dispute.camp_count, joining.side + 1)
        dispute.claim_count += len(side.members)
        dispute.joiners.extend(reversed(list(islice(reversed(side.members), LISTED_PER_SIDE))))
        self._engage(side, dispute)

    def _engage(self, side: Side, dispute: Dispute) -> None:
        side.active += (dispute,)
        side.disputes = side.disputes or []
        side.disputes.append(dispute)
        dispute.standing[dispute.camps[side]] += 1
        for voice, entries in side.by_voice.items():
            self._count(dispute, voice, len(entries))

    def _count(self, dispute: Dispute, voice: Voice, claims: int) -> None:
        dispute.voices[voice] += claims
        self._tags[dispute].update(_tags_of(voice))
        self.open_disputes.put(dispute, _tags_of(voice))

    def _close(self, closing: ConflictClosed) -> None:
        dispute = self.disputes[closing.conflict_id]
        dispute.closing, dispute.closed_at = closing, next(self._clock)
        self.dispute_roll.move(dispute.place, OPEN, closing.status)
        self.open_disputes.drop(dispute, self._tags.pop(dispute))
        if closing.status != DISMISSED:
            for side in dispute.camps:
                side.active = tuple(other for other in side.active if other is not dispute)


def scope_key(claim: Claim) -> str:
    return fold(claim.source.scope) if claim.source.scope else ""


def found(opening: ConflictOpened, founders: Sequence[Entry], sides: Sequence[Side]) -> Dispute:
    """A dispute that is not yet in the book."""
    # In a logic conflict, a second claim of one side would spoil the minimal set.
    listed = () if opening.type == "logic" else sides
    latest = {entry for side in listed for entry in islice(reversed(side.members), LISTED_PER_SIDE)}
    others = sorted(latest.difference(founders), key=lambda entry: entry.added_at)
    return Dispute(
        opening,
        founders=tuple(sorted(founders, key=lambda entry: entry.added_at)),
        camps={side: camp for camp, side in enumerate(sides)},
        challenger=sides[-1],
        joiners=deque(others, maxlen=max(MAX_LISTED_CLAIMS - len(founders), 1)),
        claim_count=sum(len(side.members) for side in sides),
        camp_count=len(sides),
    )


def _tags_of(voice: Voice) -> tuple[Hashable, Hashable]:
    return ("by", voice.principal), ("on", voice.chain)


def _decrement(counts: Counter[T], key: T) -> None:
    counts[key] -= 1
    if not counts[key]:
        del counts[key]
