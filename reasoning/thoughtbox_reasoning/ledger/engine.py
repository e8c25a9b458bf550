"""The ledger's commands. None changes state itself: it yields changes, which the caller records and then applies."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice

from ..claims import Statement, read_statements, statements_in
from ..conflicts import Conflict
from .advice import advise
from .drafting import MAX_MARKERS, Drafter, TooManyMarkers
from .dry_run import DryRunClaims, dry_run
from .entries import ClaimEntry, ClaimGroup
from .flags import Flag, flag, opposed_groups
from .propagation import CHANGED_MIND, Changes, Propagation
from .queries import Queries
from .records import (
    DISMISSED,
    LIVE,
    NOTHING_FOUND,
    OUTDATED,
    RETRACTED,
    SUPERSEDED,
    UNDERMINED,
    Change,
    Claim,
    ConflictClosed,
    Findings,
    NewId,
    Source,
    SuspectedConflict,
)
from .related import Related, related_to_all

Judgement = Generator[Change, None, Findings]


class Ledger(Queries):
    """The claims and conflicts of one workspace.

    A write is `draft`, `add`, then `judge`, with each change passed to `apply` before the next
    is asked for. A replay is `add` and `apply` alone.
    """

    def draft(self, text: str, source: Source, new_id: NewId) -> list[Claim]:
        """The claims that `text` makes, tied to the earlier ones that they repeat, cite or refute."""
        return self.draft_statements(_within_limit(read_statements(text)), source, new_id)

    def draft_statements(self, statements: Sequence[Statement], source: Source, new_id: NewId) -> list[Claim]:
        if not statements:
            return []
        drafter = Drafter(self._state, source, new_id)
        self._state.indexes.drafted = drafter.meanings
        return list(map(drafter.draft, statements))

    def add(self, claims: Iterable[Claim]) -> None:
        """Record the claims of one text as live."""
        self._state.add(claims)

    def apply(self, change: Change) -> None:
        self._state.apply(change)

    def judge(self, claims: Sequence[Claim], new_id: NewId, *, revises: str | None = None) -> Judgement:
        """Decide what follows from claims just added. `revises` is the ref of a thought they replace."""
        written = [self._state.entries[claim.claim_id] for claim in claims]
        if revises is None and all(map(self._stands_alone, written)):
            return NOTHING_FOUND
        propagation = Propagation(self._state, new_id)
        # Explanations quote a plain claim of the group in preference to a refutation.
        for entry in sorted(written, key=lambda entry: entry.claim.kind == "refutation"):
            for group in entry.groups:
                if group.unchecked or group.oldest.added_at >= written[0].added_at:
                    propagation.to_check.setdefault(group, entry)
        if revises is not None:
            revised = (
                each for each in self._state.by_ref.get(revises, ()) if each.status in (LIVE, UNDERMINED)
            )
            yield from propagation.take_down(revised, SUPERSEDED, "its thought was revised")
        for entry in written:
            yield from self._restore(propagation, entry)
        if overtaken := {older: None for entry in written for older in self._overtaken_by(entry)}:
            yield from propagation.take_down(overtaken, SUPERSEDED, CHANGED_MIND)
            yield from self._drop_unused_premises(propagation, overtaken)
        yield from propagation.conclude()
        live = (group for entry in written if entry.status == LIVE for group in entry.groups)
        propagation.reported.update((conflict, None) for group in live for conflict in group.open_conflicts)
        return propagation.findings()

    def retract(self, claim_id: str, reason: str, new_id: NewId) -> Judgement:
        """Withdraw a live or undermined claim."""
        propagation, entry = Propagation(self._state, new_id), self._state.entries[claim_id]
        yield from propagation.take_down([entry], RETRACTED, reason)
        yield from self._drop_unused_premises(propagation, [entry])
        yield from propagation.conclude()
        return propagation.findings()

    def outdate(self, claim_id: str, reason: str, new_id: NewId) -> Judgement:
        """Mark a claim, and its author's repeats of it, as having been true until something changed.

        If the claim has already fallen, the claims that its fall undermined are restored.
        """
        propagation, entry = Propagation(self._state, new_id), self._state.entries[claim_id]
        repeats = _claims_on([entry.groups[0]], entry.author.principal) if entry.status == LIVE else []
        yield from self._outdate(propagation, [entry, *repeats], reason)
        yield from propagation.conclude()
        return propagation.findings()

    def losers(self, conflict_id: str, claim_id: str, *, kept: bool, only_of: str | None = None) -> list[str]:
        """The ids of the claims to withdraw to resolve a conflict.

        With `kept`, those are the claims against `claim_id`; otherwise those on its side. `only_of` limits them
        to one member's claims.
        """
        conflict = self._state.conflicts[conflict_id]
        named = next(group for group in self._state.entries[claim_id].groups if group in conflict.side_of)
        side = conflict.side_of[named]
        groups = [
            group for group in conflict.side_of if group.members and (conflict.side_of[group] != side) == kept
        ]
        if kept and not conflict.is_formal:  # "under 1 s" does not lose to "300 ms"
            index = self._state.index
            sides = {conflict.side_of[group] for group in groups if index.clash_between(group, named)}
            groups = [group for group in groups if conflict.side_of[group] in sides] or groups
        if kept and conflict.opening.type == "logic":  # without any one of them, the rest can hold
            groups = [group for group in groups if _claims_on([group], only_of)][-1:]
        return [entry.claim.claim_id for entry in _claims_on(groups, only_of)]

    def resolve(
        self, conflict_id: str, losers: Sequence[str], reason: str, new_id: NewId, *, outdated: bool = False
    ) -> Judgement:
        """Retract or outdate `losers`. The conflict closes unless other live claims still hold their side."""
        propagation, conflict = Propagation(self._state, new_id), self._state.conflicts[conflict_id]
        propagation.resolutions[conflict] = reason
        entries = [self._state.entries[claim_id] for claim_id in losers]
        if outdated:
            yield from self._outdate(propagation, entries, reason)
        else:
            # Premises go last: those that rested on a lost claim are undermined by then.
            for are_premises in (False, True):
                live = (each for each in entries if each.status == LIVE and each.is_premise == are_premises)
                yield from propagation.take_down(live, RETRACTED, reason)
        yield from propagation.conclude()
        return propagation.findings()

    def dismiss(self, conflict_id: str, reason: str) -> Judgement:
        """Close a conflict as a false alarm. Its claims stay live, and the same propositions never conflict again."""
        yield ConflictClosed(conflict_id, reason, DISMISSED)
        return NOTHING_FOUND

    def flag(self, raised: Flag, new_id: NewId) -> Generator[Change, None, str]:
        """Open a conflict between two live claims, unless they have one. Returns the new or existing conflict's id."""
        return flag(self._state, raised, new_id)

    def say_the_same(self, claim_id: str, other_id: str) -> bool:
        return opposed_groups(self._state.entries[claim_id], self._state.entries[other_id]) is None

    def advise(self, suspicions: Iterable[SuspectedConflict], model: str, new_id: NewId) -> Judgement:
        """Open an advisory conflict for each pair that a model suspects, if both are live. No claim changes status."""
        yield from advise(self._state, suspicions, model, new_id)
        return NOTHING_FOUND

    def check(self, text: str, scope: str | None = None) -> tuple[list[Conflict], bool]:
        """The conflicts that a text would open or join, and whether all of it could be checked."""
        return dry_run(self._state, _within_limit(statements_in(text)), _dry_run_source(scope))

    def related_to_text(
        self, text: str, scope: str | None, agent_id: str | None, conflicts: Iterable[Conflict]
    ) -> list[Related]:
        """The live claims related to an unrecorded text, except those in the `conflicts` that it would open.

        A statement that the agent has already recorded is reported as that claim. Any other has no id.
        """
        drafter = Drafter(self._state, Source("", agent_id, scope=scope), lambda: "")
        claims = [
            self._recorded_duplicate(drafter.draft(each)) for each in _within_limit(statements_in(text))
        ]
        involved = (self._state.entries.get(claim.claim_id) for each in conflicts for claim in each.claims)
        return related_to_all(self._state, claims, {entry.groups[0] for entry in involved if entry})

    def dry_run_claims(self, text: str, scope: str | None = None) -> DryRunClaims:
        """Prepare a text's claims for a model judge, without recording them."""
        return DryRunClaims(self._state, _within_limit(statements_in(text)), _dry_run_source(scope))

    def _recorded_duplicate(self, draft: Claim) -> Claim:
        """The author's latest live claim that says the same as `draft`, or else `draft` itself."""
        first = self._state.entries.get(draft.restates or "")
        for author, entries in first.groups[0].by_author.items() if first else ():
            if author.agent_id == draft.source.agent_id:
                return next(reversed(entries)).claim
        return draft

    def _stands_alone(self, entry: ClaimEntry) -> bool:
        """The fast path for most claims: it is new, and nothing on record bears on it."""
        return entry.claim.restates is None and all(map(self._state.index.is_unopposed, entry.groups))

    def _overtaken_by(self, entry: ClaimEntry) -> Iterator[ClaimEntry]:
        """The same author's earlier claims that say the opposite, which this one supersedes."""
        index = self._state.index
        for meaning in filter(None, map(index.meanings.get, entry.groups)):
            stance = meaning.stance.opposite()
            own = [each for group in index.taking(stance) for each in group.by_author.get(entry.author, ())]
            if group := index.known(stance):
                own += self._state.undermined[group, entry.author.principal]
            yield from (
                each for each in own if each.author == entry.author and each.added_at < entry.added_at
            )

    def _restore(self, propagation: Propagation, entry: ClaimEntry) -> Changes:
        """Restore the author's undermined claims that this one restates. A premise restores only premises."""
        earlier = (
            self._state.undermined[entry.groups[0], entry.author.principal] if entry.status == LIVE else ()
        )
        if restated := [each for each in earlier if each.is_premise or not entry.is_premise]:
            for each in restated:
                yield from propagation.move(each, LIVE, "its author restated it")
            yield from self._drop_unused_premises(propagation, restated)

    def _drop_unused_premises(self, propagation: Propagation, settled: Iterable[ClaimEntry]) -> Changes:
        """Supersede a thought's undermined premises once none of its conclusions is undermined.

        This saves the author from retracting each premise separately.
        """
        for ref in dict.fromkeys(entry.claim.source.ref for entry in settled if not entry.is_premise):
            left = [entry for entry in self._state.by_ref[ref] if entry.status == UNDERMINED]
            for entry in left if all(entry.is_premise for entry in left) else ():
                yield from propagation.move(entry, SUPERSEDED, "nothing rests on it any more")

    def _outdate(self, propagation: Propagation, entries: Sequence[ClaimEntry], reason: str) -> Changes:
        groups = dict.fromkeys(entry.groups[0] for entry in entries)
        dependents = {each: None for group in groups for each in self._state.undermined_by[group]}
        unbacked = dict.fromkeys(entry.groups[0] for entry in entries if not entry.is_premise)
        for entry in entries:
            if entry.status != OUTDATED:
                yield from propagation.move(entry, OUTDATED, reason)
        # A premise that only repeats the claim goes with it, or it would contradict the newer claim.
        for entry in _claims_on([group for group in unbacked if not group.backers], None):
            yield from propagation.move(entry, OUTDATED, reason)
        # So does a premise that its author superseded for the same reason, which clears its dependents.
        for ref in dict.fromkeys(entry.claim.source.ref for entry in dependents):
            for entry in self._state.by_ref[ref]:
                group = entry.groups[0]
                if (
                    entry.is_premise
                    and entry.status == SUPERSEDED
                    and group in unbacked
                    and not group.backers
                ):
                    yield from propagation.move(entry, OUTDATED, reason)
        for entry in dependents:
            if entry.status == UNDERMINED and not self._state.blame[entry]:
                if entry.groups[0] in groups:
                    yield from propagation.move(entry, OUTDATED, reason)
                else:
                    yield from propagation.move(entry, LIVE, "what it rests on was true at the time")
        yield from self._drop_unused_premises(propagation, entries)


def _dry_run_source(scope: str | None) -> Source:
    return Source("", agent_name="this claim", scope=scope)


def _within_limit(statements: Iterable[Statement]) -> list[Statement]:
    taken = list(islice(statements, MAX_MARKERS + 1))
    if len(taken) > MAX_MARKERS:
        raise TooManyMarkers
    return taken


def _claims_on(groups: Iterable[ClaimGroup], principal: str | None) -> list[ClaimEntry]:
    members = (entry for group in groups for entry in group.members)
    return list(dict.fromkeys(entry for entry in members if principal in (None, entry.author.principal)))
