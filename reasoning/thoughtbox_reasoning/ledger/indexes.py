"""The ledger's caches: what each claim means, its terms for retrieval, and how it can be cited.

They are most of a claim's cost in time and memory, and listing claims or conflicts needs none of them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..claims import Statement
from ..retrieval import LexicalIndex, term_set
from ..text import REDACTED, fold
from .citations import Citations
from .entries import ClaimEntry, ClaimGroup
from .index import MeaningIndex
from .meaning import Meaning, MeaningReader
from .records import Claim

Meanings = tuple[Meaning | None, Meaning | None]


class Indexes:
    """Each update depends only on the updates before it, never on a claim's present status.

    So the same updates give the same indexes, whether they are made one by one or all at once much later.
    """

    def __init__(self, entries: Mapping[str, ClaimEntry]) -> None:
        self.meaning = MeaningIndex()
        self.citations = Citations()
        self.retrieval: defaultdict[str, LexicalIndex[ClaimEntry]] = defaultdict(LexicalIndex)
        """The live claims of each scope."""
        self.drafted: dict[str, Meanings] = {}
        """The meanings of the latest drafts, by claim id, so that `read` need not work them out again."""
        self._entries = entries
        self._live_without_meaning: set[ClaimGroup] = set()

    def read(self, entries: Sequence[ClaimEntry]) -> None:
        """Record the meanings of the groups that one text's claims begin."""
        reader = None
        for entry in entries:
            claim = entry.claim
            if (meanings := self.drafted.pop(claim.claim_id, None)) is None:
                reader = reader or MeaningReader(claim.source.scope)
                meanings = self.meanings_of(reader, claim, claim.target)
            for group, meaning in zip(entry.groups, meanings, strict=False):
                # If a group's first claim has been redacted, the next to state it gives it its meaning.
                if meaning and group not in self.meaning.meanings and self._may_define(group, claim):
                    self.meaning.register(group, meaning)
                    if group in self._live_without_meaning:
                        self.meaning.enter(group)

    def add(self, entry: ClaimEntry, only_member_of: Sequence[ClaimGroup]) -> None:
        for group in only_member_of:
            self.meaning.enter(group)
            if group not in self.meaning.meanings:
                self._live_without_meaning.add(group)
        self.citations.add(entry)
        self.retrieval[scope_key(entry.claim)].add(entry, self.terms_of(entry.claim), entry.author.agent_id)

    def remove(self, entry: ClaimEntry, emptied: Sequence[ClaimGroup]) -> None:
        for group in emptied:
            self.meaning.leave(group)
            self._live_without_meaning.discard(group)
        self.citations.remove(entry)
        self.retrieval[scope_key(entry.claim)].remove(entry, entry.author.agent_id)

    def meanings_of(self, reader: MeaningReader, said: Statement | Claim, target_id: str | None) -> Meanings:
        """The meanings of a statement's main point and of its cause. Either may be None."""
        if said.text == REDACTED:
            return None, None
        if target_id is None:
            cause = said.reason if said.causal and said.kind != "refutation" else None
            return reader.read(said.kind, said.text, cause)
        # To refute a claim is to deny its main point, or the cause that it gives for a symptom.
        point, *because = map(self.meaning.meanings.get, self._entries[target_id].groups)
        disputed = next((meaning for meaning in because if meaning and meaning.propositions), point)
        return disputed and disputed.denied(), None

    def _may_define(self, group: ClaimGroup, claim: Claim) -> bool:
        return group.first_id == claim.claim_id or self._entries[group.first_id].claim.text == REDACTED

    def terms_of(self, claim: Claim) -> tuple[str, ...]:
        """The terms under which a claim is indexed for retrieval."""
        subject = subject_of(claim, self._entries)
        return term_set(f"{subject} {claim.reason}" if claim.reason else subject)


def subject_of(claim: Claim, entries: Mapping[str, ClaimEntry]) -> str:
    """A claim's text or, if it refutes another claim, that one's."""
    if claim.target is None:
        return claim.text
    target = entries[claim.target].claim  # never a refutation
    return f"{target.text} because {target.reason}" if target.causal else target.text


def scope_key(claim: Claim) -> str:
    return fold(claim.source.scope) if claim.source.scope else ""
