"""The ledger's read-only queries. They use indexes, so their cost does not grow with the history."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ..claims import Target
from ..conflicts import MAX_LISTED_CHARS, MAX_LISTED_FOUNDERS, MAX_QUOTED_CHARS, Conflict, InvolvedClaim
from ..text import clip
from .advice import claim_text_of
from .entries import ClaimEntry, ClaimGroup, ConflictState
from .records import LIVE, OPEN, OUTDATED, UNDERMINED, Claim, ClaimText, ConflictClosed, ConflictOpened
from .related import RELATED_PER_CLAIM, Related, nearest, related_to_all
from .state import LISTED_PER_GROUP, LedgerState
from .support import resting_on

# Up to this many, following a fall takes a few tens of milliseconds.
MAX_QUICK_LINKED_CLAIMS = 300
# Memory for a claim of one sentence, apart from its text, and for a conflict.
CLAIM_BYTES = 2200
INDEXED_CLAIM_BYTES = 7800
CONFLICT_BYTES = 3000


class Queries:
    """The read-only half of `Ledger`."""

    def __init__(self) -> None:
        self._state = LedgerState()

    @property
    def may_be_slow(self) -> bool:
        """Whether a short command could take long: in the solver, building the indexes, or following a fall."""
        state = self._state
        if not state.is_indexed:
            return bool(state.entries)
        return state.index.has_formulas or state.linked_count > MAX_QUICK_LINKED_CLAIMS

    @property
    def memory_bytes(self) -> int:
        """An estimate. It reads only counters, so it is safe while a command runs on another thread."""
        state = self._state
        each = INDEXED_CLAIM_BYTES if state.is_indexed else CLAIM_BYTES
        return len(state.entries) * each + state.text_chars + len(state.conflicts) * CONFLICT_BYTES

    def has_claim(self, claim_id: str) -> bool:
        return claim_id in self._state.entries

    def claim(self, claim_id: str) -> Claim:
        return self._state.entries[claim_id].claim

    def status(self, claim_id: str) -> str:
        return self._state.entries[claim_id].status

    def is_unchecked(self, claim_id: str) -> bool:
        entry = self._state.entries[claim_id]
        return entry.status == LIVE and entry.groups[0].unchecked

    def claims(self) -> Iterator[Claim]:
        """Every claim, oldest first."""
        return (claim for _, claim in self.numbered_claims())

    def numbered_claims(
        self, status: str | None = None, start: int = 0, after_seq: int = -1
    ) -> Iterator[tuple[int, Claim]]:
        """Claims with their positions, from the place `start` on."""
        listing = self._state.entry_list
        first = bisect.bisect_right(listing.items, after_seq, key=lambda entry: entry.claim.source.seq)
        return ((entry.position, entry.claim) for entry in listing.onwards(status, max(start, first)))

    def newest_live(self) -> Iterator[InvolvedClaim]:
        return map(_involved, self._state.entry_list.newest(LIVE))

    def undermined_of(self, principal: str) -> Iterator[InvolvedClaim]:
        """The latest to be undermined come first."""
        return map(_involved, reversed(self._state.undermined["by", principal]))

    def undermined_on(self, chain: str) -> Iterator[InvolvedClaim]:
        """Conclusions come before the premises that they rest on."""
        return map(_involved, reversed(self._state.undermined["on", chain]))

    def fallen_grounds(self, claim_id: str) -> list[str]:
        """For an undermined claim, the first claim of each proposition whose fall undermined it."""
        return sorted(group.first_id for group in self._state.blame.get(self._state.entries[claim_id], ()))

    def overturned_grounds(self, premise: Claim) -> Iterator[Claim]:
        """The claims that a premise repeats or cites, that have fallen and that nobody else vouches for."""
        state = self._state
        steps = (Target(None, step) for step in premise.references)
        cited = (state.indexes.citations.find(step, premise.source, or_on_main=True) for step in steps)
        for entry in filter(None, (state.entries.get(premise.restates or ""), *cited)):
            if entry.status not in (LIVE, OUTDATED) and not (entry.is_premise or entry.groups[0].backers):
                yield entry.claim

    def affected(self, claim_id: str) -> Iterator[Claim]:
        """The live and undermined claims that rest on a claim, nearest first."""
        roots = [self._state.entries[claim_id]]
        return (entry.claim for entry in resting_on(self._state, roots, set(), even_if_backed=True))

    def undermined_by(self, claim_ids: Iterable[str]) -> Iterator[Claim]:
        """The live claims that would be undermined if these were all retracted."""
        roots = [self._state.entries[each] for each in claim_ids]
        return (entry.claim for entry in resting_on(self._state, roots, set()) if entry.status == LIVE)

    def has_fallen_claim(self, ref: str) -> bool:
        """Whether a claim made at `ref` has been retracted, superseded or outdated."""
        entries = self._state.by_ref.get(ref, ())
        return any(entry.status not in (LIVE, UNDERMINED) and not entry.is_premise for entry in entries)

    def assertion(self, claim: Claim) -> str:
        """The text of what a claim asserts, with a refutation's denial spelled out."""
        return self._state.assertion(claim)

    def related(self, claim: Claim, limit: int = RELATED_PER_CLAIM, *, before: bool = False) -> list[Claim]:
        """Other agents' nearest live claims in its scope, best first. With `before`, only older ones."""
        return [each.claim for each in nearest(self._state, claim, limit, before=before)]

    def related_to(self, claim_ids: Iterable[str]) -> list[Related]:
        """Other agents' claims that are related to the live ones among `claim_ids`."""
        entries = map(self._state.entries.__getitem__, claim_ids)
        return related_to_all(self._state, [entry.claim for entry in entries if entry.status == LIVE])

    def is_contested(self, ref: str) -> bool:
        """Whether a claim made at `ref` is undermined, or in an open conflict that is certain or flagged."""
        entries = self._state.by_ref.get(ref, ())
        live = (group for entry in entries if entry.status == LIVE for group in entry.groups)
        in_conflict = any(conflict.is_blocking for group in live for conflict in group.open_conflicts)
        return in_conflict or any(entry.status == UNDERMINED for entry in entries)

    @property
    def group_change_count(self) -> int:
        """How many times a group has become live or stopped being live. Judges use it as a cursor."""
        return len(self._state.group_changes)

    def group_change_key(self, count: int) -> str:
        """The key of the group in change number `count`, or "". It shows whether a cursor fits this history."""
        changes = self._state.group_changes
        return changes[count - 1].first_id if 0 < count <= len(changes) else ""

    def group_changes(self, start: int, stop: int) -> list[ClaimText]:
        """The groups that became live or stopped being live in this range, in their current state."""
        return list(map(claim_text_of, self._state.group_changes[start:stop]))

    def has_conflict(self, conflict_id: str) -> bool:
        return conflict_id in self._state.conflicts

    def describe(self, conflict_id: str) -> Conflict:
        return describe(self._state.conflicts[conflict_id])

    def preview(self, change: ConflictOpened | ConflictClosed) -> Conflict:
        """The conflict as it will be once `change` is applied."""
        if isinstance(change, ConflictOpened):
            return describe(self._state.conflict_for(change))
        return describe(replace(self._state.conflicts[change.conflict_id], closing=change))

    def conflicts(self) -> Iterator[Conflict]:
        """Every conflict, oldest first."""
        return (conflict for _, conflict in self.numbered_conflicts())

    def numbered_conflicts(self, status: str | None = None, start: int = 0) -> Iterator[tuple[int, Conflict]]:
        return ((each.position, describe(each)) for each in self._state.conflict_list.onwards(status, start))

    def open_conflict_ids(self) -> list[str]:
        """Those that hold up a merge come first, and then the oldest."""
        conflicts = sorted(self._state.conflict_list.onwards(OPEN, 0), key=lambda each: not each.is_blocking)
        return [each.opening.conflict_id for each in conflicts]

    def open_conflicts_of(self, principal: str) -> Iterator[Conflict]:
        """Those in which a member or its delegates have a live claim: blocking ones first, then the latest."""
        latest = reversed(self._state.open_conflicts["by", principal])
        conflicts = sorted(latest, key=lambda each: not each.is_blocking)
        return (describe(each) for each in conflicts if any(v.principal == principal for v in each.authors))

    def blocking_conflicts_on(self, chain: str) -> Iterator[Conflict]:
        """The open ones, certain or flagged, with a live claim on a chain."""
        conflicts = (each for each in self._state.open_conflicts["on", chain] if each.is_blocking)
        return (describe(each) for each in conflicts if any(author.chain == chain for author in each.authors))

    def parties(self, conflict_id: str) -> set[str]:
        """The ids of the agents that opened a conflict or have a live claim in it."""
        conflict = self._state.conflicts[conflict_id]
        authors = [*conflict.authors, *(opener.author for opener in conflict.openers)]
        return {author.agent_id for author in authors if author.agent_id is not None}

    def opposed_claims(self, conflict_id: str, agent_id: str) -> tuple[Claim | None, Claim]:
        """A claim in the conflict by an agent or its delegate, if there is one, and a claim against that."""
        conflict = self._state.conflicts[conflict_id]
        members = (
            (next(iter(entries)), group)
            for group in conflict.side_of
            for author, entries in group.by_author.items()
            if agent_id in (author.agent_id, author.principal)
        )
        own, own_group = next(members, (None, None))
        own_side = conflict.side_of[own_group] if own_group else None
        rivals = (
            group
            for group in reversed(conflict.side_of)
            if group.members and conflict.side_of[group] != own_side
        )
        rival = next((group.oldest for group in rivals), conflict.openers[-1])
        return own.claim if own else None, rival.claim

    def is_party(self, conflict_id: str, principal: str) -> bool:
        """Whether a member or a delegate of it has a live claim in an open conflict."""
        return any(author.principal == principal for author in self._state.conflicts[conflict_id].authors)

    def is_in(self, conflict_id: str, claim_id: str) -> bool:
        """Whether a claim belongs to a live group of the conflict."""
        side_of = self._state.conflicts[conflict_id].side_of
        return any(group in side_of and group.members for group in self._state.entries[claim_id].groups)

    def conflicts_of(self, refs: Iterable[str]) -> list[Conflict]:
        """The conflicts, open or closed, that involve a claim made at one of `refs`."""
        return list(map(describe, sorted(self._involvement(refs), key=lambda conflict: conflict.position)))

    def conflicts_between(self, refs_a: Iterable[str], refs_b: Iterable[str]) -> list[Conflict]:
        """The conflicts that set a claim of `refs_a` against one of `refs_b`, listing claims of both."""
        in_a, in_b = self._involvement(refs_a), self._involvement(refs_b)
        found = []
        for conflict in sorted(in_a.keys() & in_b.keys(), key=lambda conflict: conflict.position):
            ours, theirs = in_a[conflict], in_b[conflict]
            if len({conflict.side_of[group] for group in (*ours, *theirs)}) > 1:
                listed = [
                    entry
                    for groups in (ours, theirs)
                    for entries in islice(groups.values(), LISTED_PER_GROUP)
                    for entry in entries[-max(LISTED_PER_GROUP // len(groups), 1) :]
                ]
                found.append(describe(conflict, None if conflict.opening.type == "logic" else listed))
        return found

    def _involvement(self, refs: Iterable[str]) -> dict[ConflictState, dict[ClaimGroup, list[ClaimEntry]]]:
        found: dict[ConflictState, dict[ClaimGroup, list[ClaimEntry]]] = {}
        for entry in (entry for ref in refs for entry in self._state.by_ref.get(ref, ())):
            for group in entry.groups:
                for conflict in group.conflicts or ():
                    if conflict.involves(entry):
                        found.setdefault(conflict, {}).setdefault(group, []).append(entry)
        return found


def describe(conflict: ConflictState, others: Iterable[ClaimEntry] | None = None) -> Conflict:
    """The public view of a conflict, within the size limits. `others` replaces the latest joiners in its list."""
    opening, closing = conflict.opening, conflict.closing
    wanted = [*conflict.openers[-MAX_LISTED_FOUNDERS:], *(conflict.joiners if others is None else others)]
    if opening.type == "logic":  # the set stays whole when an opener falls and others still state it
        wanted += (
            group.oldest
            for group in islice(conflict.side_of, MAX_LISTED_FOUNDERS)
            if group.members and not closing
        )
    listed, chars_left = {}, MAX_LISTED_CHARS
    for entry in dict.fromkeys(wanted):
        # A claim may be in it by its cause, and its main point may be on another side or on none.
        side = next(
            (conflict.side_of[group] for group in reversed(entry.groups) if group in conflict.side_of), None
        )
        if entry.shown is None or (entry.shown.status, entry.shown.side) != (entry.status, side):
            entry.shown = replace(_involved(entry), side=side)
        claim = entry.shown
        chars_left -= (
            len(claim.text)
            + len(claim.ref)
            + len(claim.agent_id or "")
            + len(claim.agent_name or "")
            + len(claim.author or "")
            + len(claim.reason or "")
        )
        if chars_left < 0:
            break
        listed[entry.added_at] = claim
    return Conflict(
        conflict_id=opening.conflict_id,
        type=opening.type,
        certainty=opening.certainty,
        status=closing.status if closing else OPEN,
        claim_a=clip(conflict.openers[0].claim.text, MAX_QUOTED_CHARS),
        claim_b=clip(conflict.openers[-1].claim.text, MAX_QUOTED_CHARS),
        claims=tuple(listed[time] for time in sorted(listed)),
        claim_count=conflict.claim_count,
        explanation=opening.explanation,
        resolution=closing.resolution if closing else None,
        score=opening.score,
        model=opening.model,
        reason=opening.reason,
        flagged_by=opening.flagged_by,
    )


def _involved(entry: ClaimEntry) -> InvolvedClaim:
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
        source.git_branch,
        source.git_commit,
        kind=claim.kind,
        reason=claim.reason and clip(claim.reason, MAX_QUOTED_CHARS),
        scope=source.scope,
        author=source.author,
    )
