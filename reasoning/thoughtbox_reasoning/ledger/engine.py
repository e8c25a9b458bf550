"""The ledger's decisions. They change nothing: each is yielded, recorded by the caller and then applied."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice

from ..claims import Statement, read_statements, statements_in
from ..conflicts import Conflict
from .advice import advise
from .drafting import MAX_MARKERS, Drafter, Meanings, TooManyMarkers, meanings_of
from .dry_run import DryRunClaims, rehearse
from .flags import Flag, flag, opposed_sides
from .meaning import Reader
from .queries import Queries
from .reckoning import CHANGED_MIND, Changes, Reckoning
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
from .sides import Entry, Side

Judgement = Generator[Change, None, Findings]


class Ledger(Queries):
    """The claims and conflicts of one workspace.

    A write is `draft`, `add`, then `judge`, with each change passed to `apply` before the next
    is asked for. A replay is `add` and `apply` alone.
    """

    def __init__(self) -> None:
        super().__init__()
        self._drafted: dict[str, Meanings] = {}

    def draft(self, text: str, source: Source, new_id: NewId) -> list[Claim]:
        """The claims that `text` makes, tied to the earlier ones that they repeat, cite or refute."""
        return self.draft_statements(_within_limit(read_statements(text)), source, new_id)

    def draft_statements(self, statements: Sequence[Statement], source: Source, new_id: NewId) -> list[Claim]:
        if not statements:
            return []
        drafter = Drafter(self._book, source, new_id)
        self._drafted = drafter.meanings  # so that `add` need not read them again
        return list(map(drafter.draft, statements))

    def add(self, claims: Iterable[Claim]) -> None:
        """Record the claims of one text as live."""
        reader = None
        for claim in claims:
            if (meanings := self._drafted.pop(claim.claim_id, None)) is None:
                reader = reader or Reader(claim.source.scope)
                meanings = meanings_of(self._book, reader, claim, claim.target)
            self._book.add(claim, meanings)

    def apply(self, change: Change) -> None:
        self._book.apply(change)

    def judge(self, claims: Sequence[Claim], new_id: NewId, *, revises: str | None = None) -> Judgement:
        """Decide what follows from claims just added. `revises` is the ref of a thought they replace."""
        written = [self._book.entries[claim.claim_id] for claim in claims]
        if revises is None and all(map(self._stands_alone, written)):
            return NOTHING_FOUND
        reckoning = Reckoning(self._book, new_id)
        # A plain claim speaks for its side before a refutation does.
        for entry in sorted(written, key=lambda entry: entry.claim.kind == "refutation"):
            for side in entry.sides:
                if side.unchecked or side.spokesman.added_at >= written[0].added_at:
                    reckoning.to_check.setdefault(side, entry)
        if revises is not None:
            revised = (
                each for each in self._book.by_ref.get(revises, ()) if each.status in (LIVE, UNDERMINED)
            )
            yield from reckoning.fell(revised, SUPERSEDED, "its thought was revised")
        for entry in written:
            yield from self._restore(reckoning, entry)
        if overtaken := {older: None for entry in written for older in self._overtaken_by(entry)}:
            yield from reckoning.fell(overtaken, SUPERSEDED, CHANGED_MIND)
            yield from self._drop_idle_premises(reckoning, overtaken)
        yield from reckoning.conclude()
        live = (side for entry in written if entry.status == LIVE for side in entry.sides)
        reckoning.heard.update((dispute, None) for side in live for dispute in side.open_disputes)
        return reckoning.findings()

    def retract(self, claim_id: str, reason: str, new_id: NewId) -> Judgement:
        """Withdraw a live or undermined claim."""
        reckoning, entry = Reckoning(self._book, new_id), self._book.entries[claim_id]
        yield from reckoning.fell([entry], RETRACTED, reason)
        yield from self._drop_idle_premises(reckoning, [entry])
        yield from reckoning.conclude()
        return reckoning.findings()

    def outdate(self, claim_id: str, reason: str, new_id: NewId) -> Judgement:
        """Say that a claim, wherever its author made it, was true until the world changed.

        If it has fallen already, what that undermined is restored.
        """
        reckoning, entry = Reckoning(self._book, new_id), self._book.entries[claim_id]
        repeats = _claims_on([entry.sides[0]], entry.voice.principal) if entry.status == LIVE else []
        yield from self._outdate(reckoning, [entry, *repeats], reason)
        yield from reckoning.conclude()
        return reckoning.findings()

    def losers(self, conflict_id: str, claim_id: str, *, kept: bool, only_of: str | None = None) -> list[str]:
        """The claims that go if a claim's side is `kept`, or else given up; perhaps only one member's."""
        dispute = self._book.disputes[conflict_id]
        named = next(side for side in self._book.entries[claim_id].sides if side in dispute.camps)
        camp = dispute.camps[named]
        sides = [side for side in dispute.camps if side.members and (dispute.camps[side] != camp) == kept]
        if kept and not dispute.is_formal:  # "under 1 s" does not lose to "300 ms"
            index = self._book.index
            camps = {dispute.camps[side] for side in sides if index.clash_between(side, named)}
            sides = [side for side in sides if dispute.camps[side] in camps] or sides
        if kept and dispute.opening.type == "logic":  # without any one of them, the rest can hold
            sides = [side for side in sides if _claims_on([side], only_of)][-1:]
        return [entry.claim.claim_id for entry in _claims_on(sides, only_of)]

    def resolve(
        self, conflict_id: str, losers: Sequence[str], reason: str, new_id: NewId, *, outdated: bool = False
    ) -> Judgement:
        """Take `losers` down. The conflict closes unless other claims still hold their side."""
        reckoning, dispute = Reckoning(self._book, new_id), self._book.disputes[conflict_id]
        reckoning.resolutions[dispute] = reason
        entries = [self._book.entries[claim_id] for claim_id in losers]
        if outdated:
            yield from self._outdate(reckoning, entries, reason)
        else:
            # Premises go last: those that rested on a lost claim are undermined by then.
            for are_premises in (False, True):
                live = (each for each in entries if each.status == LIVE and each.is_premise == are_premises)
                yield from reckoning.fell(live, RETRACTED, reason)
        yield from reckoning.conclude()
        return reckoning.findings()

    def dismiss(self, conflict_id: str, reason: str) -> Judgement:
        """Close a conflict as no conflict. Its claims stay live, and their propositions never alert again."""
        yield ConflictClosed(conflict_id, reason, DISMISSED)
        return NOTHING_FOUND

    def flag(self, raised: Flag, new_id: NewId) -> Generator[Change, None, str]:
        """Open a conflict between two live claims, unless they have one. Returns the id of the one that stands."""
        return flag(self._book, raised, new_id)

    def say_the_same(self, claim_id: str, other_id: str) -> bool:
        return opposed_sides(self._book.entries[claim_id], self._book.entries[other_id]) is None

    def advise(self, suspicions: Iterable[SuspectedConflict], model: str, new_id: NewId) -> Judgement:
        """Open an advisory conflict for each of a model's suspicions that still stands. No claim moves."""
        yield from advise(self._book, suspicions, model, new_id)
        return NOTHING_FOUND

    def check(self, text: str, scope: str | None = None) -> tuple[list[Conflict], bool]:
        """The conflicts that a text would open or join, and whether all of it could be checked."""
        return rehearse(self._book, _within_limit(statements_in(text)), _unwritten(scope))

    def related_to_text(
        self, text: str, scope: str | None, agent_id: str | None, conflicts: Iterable[Conflict]
    ) -> list[Related]:
        """What is near a text that is not to be recorded, apart from the `conflicts` that it would be in.

        A statement that the agent has on record stands for that claim. Any other has no id.
        """
        drafter = Drafter(self._book, Source("", agent_id, scope=scope), lambda: "")
        claims = [self._own_twin(drafter.draft(each)) for each in _within_limit(statements_in(text))]
        involved = (self._book.entries.get(claim.claim_id) for each in conflicts for claim in each.claims)
        return related_to_all(self._book, claims, {entry.sides[0] for entry in involved if entry})

    def dry_run_claims(self, text: str, scope: str | None = None) -> DryRunClaims:
        """A text that is not to be recorded, made ready for a model."""
        return DryRunClaims(self._book, _within_limit(statements_in(text)), _unwritten(scope))

    def _own_twin(self, draft: Claim) -> Claim:
        first = self._book.entries.get(draft.restates or "")
        for voice, entries in first.sides[0].by_voice.items() if first else ():
            if voice.agent_id == draft.source.agent_id:
                return next(reversed(entries)).claim
        return draft

    def _stands_alone(self, entry: Entry) -> bool:
        """Most claims are new, and nothing on record bears on them."""
        return entry.claim.restates is None and all(map(self._book.index.is_unopposed, entry.sides))

    def _overtaken_by(self, entry: Entry) -> Iterator[Entry]:
        index = self._book.index
        for meaning in filter(None, map(index.meanings.get, entry.sides)):
            stance = meaning.stance.opposite()
            own = [each for side in index.taking(stance) for each in side.by_voice.get(entry.voice, ())]
            if side := index.known(stance):
                own += self._book.undermined[side, entry.voice.principal]
            yield from (each for each in own if each.voice == entry.voice and each.added_at < entry.added_at)

    def _restore(self, reckoning: Reckoning, entry: Entry) -> Changes:
        """Stating an undermined claim again vouches for it. Merely assuming it does not."""
        earlier = self._book.undermined[entry.sides[0], entry.voice.principal] if entry.status == LIVE else ()
        if restated := [each for each in earlier if each.is_premise or not entry.is_premise]:
            for each in restated:
                yield from reckoning.move(each, LIVE, "its author restated it")
            yield from self._drop_idle_premises(reckoning, restated)

    def _drop_idle_premises(self, reckoning: Reckoning, settled: Iterable[Entry]) -> Changes:
        """Once a thought's conclusions are all dealt with, its undermined premises need no call of their own."""
        for ref in dict.fromkeys(entry.claim.source.ref for entry in settled if not entry.is_premise):
            left = [entry for entry in self._book.by_ref[ref] if entry.status == UNDERMINED]
            for entry in left if all(entry.is_premise for entry in left) else ():
                yield from reckoning.move(entry, SUPERSEDED, "nothing rests on it any more")

    def _outdate(self, reckoning: Reckoning, entries: Sequence[Entry], reason: str) -> Changes:
        sides = dict.fromkeys(entry.sides[0] for entry in entries)
        casualties = {each: None for side in sides for each in self._book.casualties[side]}
        unbacked = dict.fromkeys(entry.sides[0] for entry in entries if not entry.is_premise)
        for entry in entries:
            if entry.status != OUTDATED:
                yield from reckoning.move(entry, OUTDATED, reason)
        # A premise that only repeats the claim goes with it, or it would go on contradicting the news.
        for entry in _claims_on([side for side in unbacked if not side.backers], None):
            yield from reckoning.move(entry, OUTDATED, reason)
        # So does one that its author gave up on hearing that news, and with it the blame for what it brought down.
        for ref in dict.fromkeys(entry.claim.source.ref for entry in casualties):
            for entry in self._book.by_ref[ref]:
                side = entry.sides[0]
                if entry.is_premise and entry.status == SUPERSEDED and side in unbacked and not side.backers:
                    yield from reckoning.move(entry, OUTDATED, reason)
        for entry in casualties:
            if entry.status == UNDERMINED and not self._book.blame[entry]:
                if entry.sides[0] in sides:
                    yield from reckoning.move(entry, OUTDATED, reason)
                else:
                    yield from reckoning.move(entry, LIVE, "what it rests on was true at the time")
        yield from self._drop_idle_premises(reckoning, entries)


def _unwritten(scope: str | None) -> Source:
    return Source("", agent_name="this claim", scope=scope)


def _within_limit(statements: Iterable[Statement]) -> list[Statement]:
    taken = list(islice(statements, MAX_MARKERS + 1))
    if len(taken) > MAX_MARKERS:
        raise TooManyMarkers
    return taken


def _claims_on(sides: Iterable[Side], principal: str | None) -> list[Entry]:
    members = (entry for side in sides for entry in side.members)
    return list(dict.fromkeys(entry for entry in members if principal in (None, entry.voice.principal)))
