"""Finds the conflicts that a group of claims would open, and writes their explanations."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..bylines import quoted
from ..text import clip
from ..thoughts import author_label
from .base import Core
from .entries import ClaimEntry, ClaimGroup, ConflictState
from .index import MeaningIndex
from .meaning import Meaning
from .records import Claim, ConflictOpened
from .state import LedgerState

_EXPLAINED_CHARS = 120
_EXPLAINED_CLAIMS = 4
_IF_THE_SAME = "dismiss the conflict if they speak of different things, or else"
HOW_TO_RESOLVE = "retract the one that is wrong, or mark it outdated if it was true until something changed."


class CandidateConflict(NamedTuple):
    """A conflict that is not open yet, with one claim for each group. The challenger (the new one) is last."""

    type: str
    certainty: str
    groups: Sequence[ClaimGroup]
    openers: Sequence[ClaimEntry]
    explanation: str

    def opening(self, conflict_id: str) -> ConflictOpened:
        ids = tuple(opener.claim.claim_id for opener in self.openers)
        on_cause = tuple(claim_id for claim_id, group in zip(ids, self.groups, strict=True) if group.is_cause)
        return ConflictOpened(conflict_id, self.type, self.certainty, ids, self.explanation, on_cause)


def denials(
    state: LedgerState, entry: ClaimEntry, group: ClaimGroup, meaning: Meaning
) -> Iterator[CandidateConflict]:
    """Conflicts with live groups that state the opposite. They are certain if the subject is one definite thing."""
    is_certain = meaning.stance.is_definite
    advice = "compare the evidence and" if is_certain else _IF_THE_SAME
    for rivals in state.index.taking(meaning.stance.opposite()):
        if group.shares_conflict(rivals) or entry in rivals.members:
            continue
        target = state.entries.get(entry.claim.target or "")
        rival = target if target and target in rivals.members else rivals.oldest
        earlier, later = (each.claim for each in sorted((rival, entry), key=lambda each: each.added_at))
        yield CandidateConflict(
            "refutation" if "refutation" in (earlier.kind, later.kind) else "negation",
            "certain" if is_certain else "likely",
            (rivals, group),
            (rival, entry),
            f"{quote(earlier)}, but {quote(later)}; {advice} {HOW_TO_RESOLVE}",
        )


def clashes(
    index: MeaningIndex, entry: ClaimEntry, group: ClaimGroup, meaning: Meaning
) -> Iterator[tuple[CandidateConflict, ConflictState | None]]:
    """Likely conflicts by the prose rules, one for each topic, each with the topic's open conflict if it has one."""
    by_topic: dict[str, dict[ClaimGroup, tuple[str, str]]] = {}
    for rivals, clash in index.clashes(meaning):
        by_topic.setdefault(clash.topic, {})[rivals] = clash.type, clash.explanation
    for topic, found in by_topic.items():
        new_rivals = {rivals.oldest: rivals for rivals in found if not share_conflict(entry, rivals)}
        if not new_rivals:
            continue
        openers = sorted(new_rivals, key=lambda each: each.added_at)
        groups = [new_rivals[opener] for opener in openers]
        kind, explanation = found[groups[0]]
        ongoing = (
            each for one in (group, *groups) for each in one.open_conflicts if _is_on(index, each, topic)
        )
        yield (
            CandidateConflict(kind, "likely", [*groups, group], [*openers, entry], explanation),
            next(ongoing, None),
        )


def contradiction(core: Core, challenger: ClaimGroup) -> CandidateConflict:
    """The logic conflict for an unsatisfiable core."""
    groups = [*(group for group in core.groups if group is not challenger), challenger]
    claims = [group.oldest.claim for group in core.groups]
    quoted = "; ".join(map(quote, claims[-_EXPLAINED_CLAIMS:]))
    if len(claims) == 1:
        verdict, advice = f"{quoted}, which contradicts itself", "retract it, or correct its formula."
    else:
        among = "" if len(claims) <= _EXPLAINED_CLAIMS else "among them: "
        verdict = f"These {len(claims)} claims cannot all hold ({among}{quoted})"
        advice = f"test each, and {HOW_TO_RESOLVE}"
    caveats = "" if core.certain else ', if "→" means "implies"'
    caveats = caveats if core.definite else ", if they speak of the same things"
    caveats += "" if core.minimal else ", though the budget ran out before the set was shown to be minimal"
    openers = [group.oldest for group in groups]
    return CandidateConflict(
        "logic", "certain" if core.certain else "likely", groups, openers, f"{verdict}{caveats}; {advice}"
    )


def share_conflict(entry: ClaimEntry, rivals: ClaimGroup) -> bool:
    """Whether a claim is in the group, or already in a conflict with it.

    Two claims get one conflict, even if both their main points and their causes differ.
    """
    if entry in rivals.members:
        return True
    return any(ours.active for ours in entry.groups) and any(
        ours.shares_conflict(theirs) for ours in entry.groups for theirs in rivals.oldest.groups
    )


def _is_on(index: MeaningIndex, conflict: ConflictState, topic: str) -> bool:
    return (
        conflict.opening.certainty == "likely"
        and not conflict.is_blocking
        and index.topic_of(conflict) == topic
    )


def quote(claim: Claim) -> str:
    """A clause for an explanation that says who claims what."""
    source = claim.source
    author = source.author or clip(author_label(source.agent_name, source.agent_id), _EXPLAINED_CHARS)
    if claim.target and claim.reason:
        return f"{author} disputes it because {quoted(claim.reason, _EXPLAINED_CHARS)}"
    if claim.target:
        return f"{author} disputes it"
    verb = "refutes" if claim.kind == "refutation" else "says"
    return f"{author} {verb} {quoted(claim.text, _EXPLAINED_CHARS)}"
