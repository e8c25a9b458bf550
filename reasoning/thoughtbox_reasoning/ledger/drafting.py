"""Turns a text's statements into claims, each linked to the earlier claims that it repeats, cites or refutes."""

from collections.abc import Iterator
from itertools import islice

from ..claims import Statement, grounds
from .indexes import Meanings
from .meaning import Meaning, MeaningReader, Stance
from .records import LIVE, Claim, NewId, Source
from .state import LedgerState

MAX_MARKERS = 500
MAX_LINKS_PER_TEXT = 2000


class TooManyMarkers(ValueError):
    limit = MAX_MARKERS

    def __init__(self) -> None:
        super().__init__(
            f"A text may hold at most {MAX_MARKERS} claims, premises, refutations and derivations. "
            "Split it into several."
        )


class Drafter:
    """Drafts the statements of one text, in order."""

    def __init__(self, state: LedgerState, source: Source, new_id: NewId) -> None:
        self.meanings: dict[str, Meanings] = {}
        self._state = state
        self._source = source
        self._new_id = new_id
        self._reader = MeaningReader(source.scope)
        self._left_sides = MeaningReader(source.scope)
        self._first_ids: dict[tuple[Stance, bool], str] = {}
        self._links_left = MAX_LINKS_PER_TEXT

    def draft(self, statement: Statement) -> Claim:
        claim_id = self._new_id()
        target = (
            self._state.indexes.citations.resolve(statement.target, self._source)
            if statement.target
            else None
        )
        target_id = target.claim.claim_id if target else None
        point, because = self.meanings[claim_id] = self._state.indexes.meanings_of(
            self._reader, statement, target_id
        )
        rests_on: tuple[str, ...] = ()
        if statement.kind in ("premise", "derivation"):
            rests_on = tuple(dict.fromkeys(filter(None, self._grounds(statement, point))))
        return Claim(
            claim_id=claim_id,
            kind=statement.kind,
            text=statement.text,
            source=self._source,
            reason=statement.reason,
            references=statement.references,
            causal=statement.causal,
            label=statement.label,
            target=target_id,
            restates=self._restated(point, claim_id, is_cause=False),
            restates_cause=self._restated(because, claim_id, is_cause=True),
            rests_on=rests_on,
        )

    def _restated(self, meaning: Meaning | None, claim_id: str, *, is_cause: bool) -> str | None:
        if meaning is None:
            return None
        if first_id := self._first_id(meaning.stance, is_cause=is_cause):
            return first_id
        self._first_ids[meaning.stance, is_cause] = claim_id
        return None

    def _first_id(self, stance: Stance, *, is_cause: bool = False) -> str | None:
        group = self._state.index.known(stance, is_cause=is_cause)
        return group.first_id if group else self._first_ids.get((stance, is_cause))

    def _grounds(self, statement: Statement, point: Meaning | None) -> Iterator[str | None]:
        """The ids of the claims that a statement rests on. Each look-up counts against the limit, even a miss."""
        for found in islice(self._look_up(statement, point), self._links_left):
            self._links_left -= 1
            yield found

    def _look_up(self, statement: Statement, point: Meaning | None) -> Iterator[str | None]:
        for premise in statement.premises:
            meaning, _ = self._left_sides.read("premise", premise)
            yield self._first_id(meaning.stance) if meaning else None
        own_group = self._state.index.known(point.stance) if point else None
        for target in grounds(statement):
            cited = self._state.indexes.citations.resolve(target, self._source, or_on_main=True)
            if cited is None or target.agent:
                yield cited.claim.claim_id if cited else None
                continue
            step = [
                entry
                for entry in self._state.by_ref[cited.claim.source.ref]
                if entry.status == LIVE
                and (entry.claim.label, entry.is_premise) == (cited.claim.label, cited.is_premise)
            ]
            # A premise that repeats one of the step's claims means that one, and is tied to it already.
            if any(entry.groups[0] is own_group for entry in step):
                yield None
            else:
                yield from (entry.claim.claim_id for entry in step)
