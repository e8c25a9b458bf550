"""The questions that the ledger answers. None costs more for a longer history."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ..claims import Target
from ..conflicts import MAX_LISTED_CHARS, MAX_LISTED_FOUNDERS, MAX_QUOTED_CHARS, Conflict, InvolvedClaim
from ..text import clip
from .advice import claim_text_of
from .book import LISTED_PER_SIDE, Book
from .records import LIVE, OPEN, OUTDATED, UNDERMINED, Claim, ClaimText, ConflictClosed, ConflictOpened
from .related import RELATED_PER_CLAIM, Related, nearest, related_to_all
from .sides import Dispute, Entry, Side
from .support import resting_on


class Queries:
    def __init__(self) -> None:
        self._book = Book()

    @property
    def has_formulas(self) -> bool:
        """Without a live formula, no short text can give the solver much to do."""
        return self._book.index.has_formulas

    def has_claim(self, claim_id: str) -> bool:
        return claim_id in self._book.entries

    def claim(self, claim_id: str) -> Claim:
        return self._book.entries[claim_id].claim

    def status(self, claim_id: str) -> str:
        return self._book.entries[claim_id].status

    def is_unchecked(self, claim_id: str) -> bool:
        entry = self._book.entries[claim_id]
        return entry.status == LIVE and entry.sides[0].unchecked

    def claims(self) -> Iterator[Claim]:
        """Every claim, oldest first."""
        return (claim for _, claim in self.numbered_claims())

    def numbered_claims(
        self, status: str | None = None, start: int = 0, after_seq: int = -1
    ) -> Iterator[tuple[int, Claim]]:
        """Claims with their places, from the place `start` on."""
        roll = self._book.entry_roll
        first = bisect.bisect_right(roll.items, after_seq, key=lambda entry: entry.claim.source.seq)
        return ((entry.place, entry.claim) for entry in roll.onwards(status, max(start, first)))

    def newest_live(self) -> Iterator[InvolvedClaim]:
        return map(_involved, self._book.entry_roll.newest(LIVE))

    def undermined_of(self, principal: str) -> Iterator[InvolvedClaim]:
        """The latest to be undermined come first."""
        return map(_involved, reversed(self._book.undermined["by", principal]))

    def undermined_on(self, chain: str) -> Iterator[InvolvedClaim]:
        """Conclusions come before the premises that they rest on."""
        return map(_involved, reversed(self._book.undermined["on", chain]))

    def fallen_grounds(self, claim_id: str) -> list[str]:
        """For an undermined claim, the first claim of each proposition whose fall undermined it."""
        return sorted(side.first_id for side in self._book.blame.get(self._book.entries[claim_id], ()))

    def overturned_grounds(self, premise: Claim) -> Iterator[Claim]:
        """The claims that a premise repeats or cites, that have fallen and that nobody else vouches for."""
        book = self._book
        steps = (Target(None, step) for step in premise.references)
        cited = (book.citations.find(step, premise.source, or_on_main=True) for step in steps)
        for entry in filter(None, (book.entries.get(premise.restates or ""), *cited)):
            if entry.status not in (LIVE, OUTDATED) and not (entry.is_premise or entry.sides[0].backers):
                yield entry.claim

    def affected(self, claim_id: str) -> Iterator[Claim]:
        """The live and undermined claims that rest on a claim, nearest first."""
        roots = [self._book.entries[claim_id]]
        return (entry.claim for entry in resting_on(self._book, roots, set(), even_if_backed=True))

    def assertion(self, claim: Claim) -> str:
        """What a claim says is so, in words that cannot be read the other way round."""
        return self._book.assertion(claim)

    def related(self, claim: Claim, limit: int = RELATED_PER_CLAIM, *, before: bool = False) -> list[Claim]:
        """Other agents' nearest live claims in its scope, best first. With `before`, only older ones."""
        return [each.claim for each in nearest(self._book, claim, limit, before=before)]

    def related_to(self, claim_ids: Iterable[str]) -> list[Related]:
        """What is near those of the claims that are live."""
        entries = map(self._book.entries.__getitem__, claim_ids)
        return related_to_all(self._book, [entry.claim for entry in entries if entry.status == LIVE])

    def is_contested(self, ref: str) -> bool:
        """Whether a claim made at `ref` is undermined, or in an open conflict that is certain or flagged."""
        entries = self._book.by_ref.get(ref, ())
        live = (side for entry in entries if entry.status == LIVE for side in entry.sides)
        in_conflict = any(dispute.is_blocking for side in live for dispute in side.open_disputes)
        return in_conflict or any(entry.status == UNDERMINED for entry in entries)

    @property
    def group_change_count(self) -> int:
        """How often a side has come or gone. A reader that follows the turnover knows which are live."""
        return len(self._book.group_changes)

    def group_change_key(self, count: int) -> str:
        """The key of the side that took the turnover to `count`, or nothing. It tells two histories apart."""
        turnover = self._book.group_changes
        return turnover[count - 1].first_id if 0 < count <= len(turnover) else ""

    def group_changes(self, start: int, stop: int) -> list[ClaimText]:
        """The sides that came or went, as they stand now."""
        return list(map(claim_text_of, self._book.group_changes[start:stop]))

    def has_conflict(self, conflict_id: str) -> bool:
        return conflict_id in self._book.disputes

    def describe(self, conflict_id: str) -> Conflict:
        return describe(self._book.disputes[conflict_id])

    def preview(self, change: ConflictOpened | ConflictClosed) -> Conflict:
        """The conflict as it will be once `change` is applied."""
        if isinstance(change, ConflictOpened):
            return describe(self._book.dispute_for(change))
        return describe(replace(self._book.disputes[change.conflict_id], closing=change))

    def conflicts(self) -> Iterator[Conflict]:
        """Every conflict, oldest first."""
        return (conflict for _, conflict in self.numbered_conflicts())

    def numbered_conflicts(self, status: str | None = None, start: int = 0) -> Iterator[tuple[int, Conflict]]:
        return ((each.place, describe(each)) for each in self._book.dispute_roll.onwards(status, start))

    def open_conflicts_of(self, principal: str) -> Iterator[Conflict]:
        """Those in which a member or its delegates have a live claim: blocking ones first, then the latest."""
        latest = reversed(self._book.open_disputes["by", principal])
        disputes = sorted(latest, key=lambda each: not each.is_blocking)
        return (describe(each) for each in disputes if any(v.principal == principal for v in each.voices))

    def blocking_conflicts_on(self, chain: str) -> Iterator[Conflict]:
        """The open ones, certain or flagged, with a live claim on a chain."""
        disputes = (each for each in self._book.open_disputes["on", chain] if each.is_blocking)
        return (describe(each) for each in disputes if any(voice.chain == chain for voice in each.voices))

    def parties(self, conflict_id: str) -> set[str]:
        """The ids of the agents that opened a conflict or have a live claim on one of its sides."""
        dispute = self._book.disputes[conflict_id]
        voices = [*dispute.voices, *(founder.voice for founder in dispute.founders)]
        return {voice.agent_id for voice in voices if voice.agent_id is not None}

    def opposed_claims(self, conflict_id: str, agent_id: str) -> tuple[Claim | None, Claim]:
        """A claim in the conflict by an agent or its delegate, if there is one, and a claim against that."""
        dispute = self._book.disputes[conflict_id]
        members = (
            (next(iter(entries)), side)
            for side in dispute.camps
            for voice, entries in side.by_voice.items()
            if agent_id in (voice.agent_id, voice.principal)
        )
        own, own_side = next(members, (None, None))
        own_camp = dispute.camps[own_side] if own_side else None
        rivals = (
            side for side in reversed(dispute.camps) if side.members and dispute.camps[side] != own_camp
        )
        rival = next((side.spokesman for side in rivals), dispute.founders[-1])
        return own.claim if own else None, rival.claim

    def is_party(self, conflict_id: str, principal: str) -> bool:
        """Whether a member or a delegate of it has a live claim in an open conflict."""
        return any(voice.principal == principal for voice in self._book.disputes[conflict_id].voices)

    def is_in(self, conflict_id: str, claim_id: str) -> bool:
        """Whether a claim is on a side that still stands in an open conflict."""
        camps = self._book.disputes[conflict_id].camps
        return any(side in camps and side.members for side in self._book.entries[claim_id].sides)

    def conflicts_of(self, refs: Iterable[str]) -> list[Conflict]:
        """The conflicts, open or closed, that involve a claim made at one of `refs`."""
        return list(map(describe, sorted(self._involvement(refs), key=lambda dispute: dispute.place)))

    def conflicts_between(self, refs_a: Iterable[str], refs_b: Iterable[str]) -> list[Conflict]:
        """The conflicts that set a claim of `refs_a` against one of `refs_b`, listing claims of both."""
        in_a, in_b = self._involvement(refs_a), self._involvement(refs_b)
        found = []
        for dispute in sorted(in_a.keys() & in_b.keys(), key=lambda dispute: dispute.place):
            ours, theirs = in_a[dispute], in_b[dispute]
            if len({dispute.camps[side] for side in (*ours, *theirs)}) > 1:
                listed = [
                    entry
                    for sides in (ours, theirs)
                    for entries in islice(sides.values(), LISTED_PER_SIDE)
                    for entry in entries[-max(LISTED_PER_SIDE // len(sides), 1) :]
                ]
                found.append(describe(dispute, None if dispute.opening.type == "logic" else listed))
        return found

    def _involvement(self, refs: Iterable[str]) -> dict[Dispute, dict[Side, list[Entry]]]:
        found: dict[Dispute, dict[Side, list[Entry]]] = {}
        for entry in (entry for ref in refs for entry in self._book.by_ref.get(ref, ())):
            for side in entry.sides:
                for dispute in side.disputes or ():
                    if dispute.involves(entry):
                        found.setdefault(dispute, {}).setdefault(side, []).append(entry)
        return found


def describe(dispute: Dispute, others: Iterable[Entry] | None = None) -> Conflict:
    opening, closing = dispute.opening, dispute.closing
    wanted = [*dispute.founders[-MAX_LISTED_FOUNDERS:], *(dispute.joiners if others is None else others)]
    if opening.type == "logic":  # the set stays whole when a founder leaves its side to others
        wanted += (
            side.spokesman
            for side in islice(dispute.camps, MAX_LISTED_FOUNDERS)
            if side.members and not closing
        )
    listed, chars_left = {}, MAX_LISTED_CHARS
    for entry in dict.fromkeys(wanted):
        if entry.shown is None or entry.shown.status != entry.status:
            entry.shown = _involved(entry)
        claim = entry.shown
        chars_left -= (
            len(claim.text) + len(claim.ref) + len(claim.agent_id or "") + len(claim.agent_name or "")
        )
        if chars_left < 0:
            break
        listed[entry.added_at] = claim
    return Conflict(
        conflict_id=opening.conflict_id,
        type=opening.type,
        certainty=opening.certainty,
        status=closing.status if closing else OPEN,
        claim_a=clip(dispute.founders[0].claim.text, MAX_QUOTED_CHARS),
        claim_b=clip(dispute.founders[-1].claim.text, MAX_QUOTED_CHARS),
        claims=tuple(listed[time] for time in sorted(listed)),
        claim_count=dispute.claim_count,
        explanation=opening.explanation,
        resolution=closing.resolution if closing else None,
        score=opening.score,
        model=opening.model,
        reason=opening.reason,
        flagged_by=opening.flagged_by,
    )


def _involved(entry: Entry) -> InvolvedClaim:
    claim, source = entry.claim, entry.claim.source
    return InvolvedClaim(
        claim.claim_id,
        clip(claim.text, MAX_QUOTED_CHARS),
        entry.status,
        source.agent_id,
        source.agent_name,
        source.ref,
        source.chain,
        source.step,
    )
