"""Finds the claim that `Agent-A/CLAIM` or `[S3]` points at."""

from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field

from ..claims import Target
from ..text import fold
from ..thoughts import MAIN
from .entries import ClaimEntry
from .records import LIVE, Source

_NAME_KINDS = ("id", "handle", "name")  # the unique ones first, since names may repeat


@dataclass(slots=True)
class _Author:
    by_step: dict[str, ClaimEntry] = field(default_factory=dict)
    claims: OrderedDict[ClaimEntry, None] = field(default_factory=OrderedDict)
    premises: OrderedDict[ClaimEntry, None] = field(default_factory=OrderedDict)

    def live(self, kind: str) -> OrderedDict[ClaimEntry, None]:
        return self.premises if kind == "premise" else self.claims


class Citations:
    """An index of claims by author and by step, for resolving references."""

    def __init__(self) -> None:
        self._authors: defaultdict[tuple[str, str], _Author] = defaultdict(_Author)
        self._by_names: dict[tuple[str | None, ...], list[_Author]] = {}
        self._chains_by_step: defaultdict[str, dict[str, ClaimEntry]] = defaultdict(dict)

    def add(self, entry: ClaimEntry) -> None:
        claim = entry.claim
        if claim.kind == "refutation":
            return
        authors = self._authors_of(claim.source)
        for author in authors:
            author.live(claim.kind)[entry] = None
        numbered = None if claim.source.step is None else f"S{claim.source.step}"
        for step in filter(None, (numbered, claim.label)):
            _put_ranked(self._chains_by_step[step], claim.source.chain, entry, step)
            for author in authors:
                _put_ranked(author.by_step, step, entry, step)

    def remove(self, entry: ClaimEntry) -> None:
        """A fallen claim keeps its step, so that a late refutation of it does not hit another claim."""
        for author in self._authors_of(entry.claim.source):
            author.live(entry.claim.kind).pop(entry, None)

    def find(self, target: Target, source: Source, *, or_on_main: bool = False) -> ClaimEntry | None:
        """The claim that `target` refers to, whether or not it is live."""
        found = self._at_step(target, source) if target.agent is None else self._of(target.agent, target)
        if found is None and target.agent is None and or_on_main:
            found = self._chains_by_step.get(target.step or "", {}).get(MAIN)
        return found

    def resolve(self, target: Target, source: Source, *, or_on_main: bool = False) -> ClaimEntry | None:
        """Like `find`, but only a live claim in a compatible scope counts."""
        found = self.find(target, source, or_on_main=or_on_main)
        if found is None or found.status != LIVE:
            return None
        theirs, ours = found.claim.source.scope, source.scope
        return None if theirs and ours and fold(theirs) != fold(ours) else found

    def _at_step(self, target: Target, source: Source) -> ClaimEntry | None:
        chains = self._chains_by_step.get(target.step or "", {})
        return next(iter(chains.values())) if len(chains) == 1 else chains.get(source.chain)

    def _of(self, agent: str, target: Target) -> ClaimEntry | None:
        for name_kind in _NAME_KINDS:
            if author := self._authors.get((name_kind, fold(agent))):
                latest = next(reversed(author.live(target.kind)), None)
                return author.by_step.get(target.step or "", latest)
        return None

    def _authors_of(self, source: Source) -> list[_Author]:
        names = source.agent_id, source.handle, source.agent_name
        if names not in self._by_names:
            named = zip(_NAME_KINDS, names, strict=True)
            self._by_names[names] = [
                self._authors[name_kind, fold(name)] for name_kind, name in named if name
            ]
        return self._by_names[names]


def _put_ranked(index: dict[str, ClaimEntry], key: str, entry: ClaimEntry, step: str) -> None:
    if key not in index or _rank(entry, step) >= _rank(index[key], step):
        index[key] = entry


def _rank(entry: ClaimEntry, step: str) -> tuple[bool, bool]:
    """Priority at one step: a label beats a thought number, and a claim beats a premise. The latest wins ties."""
    return entry.claim.label == step, not entry.is_premise
