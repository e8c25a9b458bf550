"""Finds the conflicts that a side would open, and words them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text import clip
from ..thoughts import author_label
from .base import Core
from .book import Book
from .index import Index
from .meaning import Meaning
from .records import ADVISORY, Claim, ConflictOpened
from .sides import Dispute, Entry, Side

_EXPLAINED_CHARS = 120
_EXPLAINED_CLAIMS = 4
_IF_THE_SAME = "dismiss the conflict if they speak of different things, or else"
WAY_OUT = "retract the one that is wrong, or mark it outdated if it was true until something changed."


class Challenge(NamedTuple):
    """A conflict that is not open yet, with a claim for each side. The challenger is last."""

    type: str
    certainty: str
    sides: Sequence[Side]
    founders: Sequence[Entry]
    explanation: str
    score: float | None = None
    model: str | None = None

    def opening(self, conflict_id: str) -> ConflictOpened:
        ids = tuple(founder.claim.claim_id for founder in self.founders)
        on_cause = tuple(claim_id for claim_id, side in zip(ids, self.sides, strict=True) if side.is_cause)
        return ConflictOpened(
            conflict_id, self.type, self.certainty, ids, self.explanation, on_cause, self.score, self.model
        )


def denials(book: Book, entry: Entry, side: Side, meaning: Meaning) -> Iterator[Challenge]:
    """The negations and refutations, which are certain if their subject is one definite thing."""
    is_certain = meaning.stance.is_definite
    advice = "compare the evidence and" if is_certain else _IF_THE_SAME
    for rivals in book.index.taking(meaning.stance.opposite()):
        if side.has_met(rivals) or entry in rivals.members:
            continue
        target = book.entries.get(entry.claim.target or "")
        rival = target if target and target in rivals.members else rivals.spokesman
        earlier, later = (each.claim for each in sorted((rival, entry), key=lambda each: each.added_at))
        yield Challenge(
            "refutation" if "refutation" in (earlier.kind, later.kind) else "negation",
            "certain" if is_certain else "likely",
            (rivals, side),
            (rival, entry),
            f"{quote(earlier)}, but {quote(later)}; {advice} {WAY_OUT}",
        )


def clashes(
    index: Index, entry: Entry, side: Side, meaning: Meaning
) -> Iterator[tuple[Challenge, Dispute | None]]:
    """The likely conflicts, one for each topic, and the open conflict on that topic if there is one."""
    by_topic: dict[str, dict[Side, tuple[str, str]]] = {}
    for rivals, clash in index.clashes(meaning):
        by_topic.setdefault(clash.topic, {})[rivals] = clash.type, clash.explanation
    for topic, found in by_topic.items():
        unmet = {rivals.spokesman: rivals for rivals in found if not have_met(entry, rivals)}
        if not unmet:
            continue
        founders = sorted(unmet, key=lambda each: each.added_at)
        sides = [unmet[founder] for founder in founders]
        kind, explanation = found[sides[0]]
        ongoing = (each for one in (side, *sides) for each in one.open_disputes if _is_on(index, each, topic))
        yield Challenge(kind, "likely", [*sides, side], [*founders, entry], explanation), next(ongoing, None)


def contradiction(core: Core, challenger: Side) -> Challenge:
    sides = [*(side for side in core.sides if side is not challenger), challenger]
    claims = [side.spokesman.claim for side in core.sides]
    quoted = "; ".join(map(quote, claims[-_EXPLAINED_CLAIMS:]))
    if len(claims) == 1:
        verdict, advice = f"{quoted}, which contradicts itself", "retract it, or correct its formula."
    else:
        among = "" if len(claims) <= _EXPLAINED_CLAIMS else "among them: "
        verdict = f"These {len(claims)} claims cannot all hold ({among}{quoted})"
        advice = f"test each, and {WAY_OUT}"
    caveats = "" if core.certain else ', if "→" means "implies"'
    caveats = caveats if core.definite else ", if they speak of the same things"
    caveats += "" if core.minimal else ", though the budget ran out before the set was shown to be minimal"
    founders = [side.spokesman for side in sides]
    return Challenge(
        "logic", "certain" if core.certain else "likely", sides, founders, f"{verdict}{caveats}; {advice}"
    )


def suspected(rival: Entry, entry: Entry, score: float, model: str) -> Challenge:
    explanation = (
        f"{quote(rival.claim)}, but {quote(entry.claim)}; the model {model} reads these as a contradiction "
        f"(score {score:.2f}). Dismiss the conflict if both can hold, or else {WAY_OUT}"
    )
    sides = (rival.sides[0], entry.sides[0])
    return Challenge("semantic", ADVISORY, sides, (rival, entry), explanation, round(score, 3), model)


def have_met(entry: Entry, rivals: Side) -> bool:
    """Two claims make one conflict, even if both their points and their causes differ."""
    if entry in rivals.members:
        return True
    return any(ours.active for ours in entry.sides) and any(
        ours.has_met(theirs) for ours in entry.sides for theirs in rivals.spokesman.sides
    )


def _is_on(index: Index, dispute: Dispute, topic: str) -> bool:
    return (
        dispute.opening.certainty == "likely" and not dispute.is_blocking and index.topic_of(dispute) == topic
    )


def quote(claim: Claim) -> str:
    author = clip(author_label(claim.source.agent_name, claim.source.agent_id), _EXPLAINED_CHARS)
    if claim.target and claim.reason:
        return f'{author} disputes it because "{clip(claim.reason, _EXPLAINED_CHARS)}"'
    if claim.target:
        return f"{author} disputes it"
    verb = "refutes" if claim.kind == "refutation" else "says"
    return f'{author} {verb} "{clip(claim.text, _EXPLAINED_CHARS)}"'
