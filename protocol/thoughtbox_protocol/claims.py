"""Claims and conflicts, as results and events show them."""

from collections.abc import Sequence
from typing import Literal

from thoughtbox_protocol.fields import Record
from thoughtbox_protocol.operation import Result

ClaimKind = Literal["claim", "premise", "refutation", "derivation"]
ClaimState = Literal["live", "superseded", "retracted", "outdated", "undermined"]
# How a conflict ended. The last two are nobody's ruling: a side lost its claims, or a flag took its place.
ConflictVerdict = Literal["keep", "wrong", "outdated", "dismiss", "withdrawn", "replaced"]
ConflictState = Literal["open", "resolved", "dismissed"]


class Claim(Record, kw_only=True):
    """A statement found in the text of the event `seq`, with the ids of related earlier claims.

    `target` is the claim that a refutation denies. `restates` is an earlier claim that says the same, and
    `restatesCause` one that gives the same "because". `restsOn` holds the claims that a premise cites, or that
    state a derivation's left side.
    """

    claim_id: str
    kind: ClaimKind
    text: str
    reason: str | None = None
    causal: bool = False
    references: tuple[str, ...] = ()
    label: str | None = None
    target: str | None = None
    restates: str | None = None
    restates_cause: str | None = None
    rests_on: tuple[str, ...] = ()
    seq: int = 0


class InvolvedClaim(Record, kw_only=True):
    """A claim, with its text cut short. It was made in a thought or in a message.

    In a conflict, claims with the same `side` stand or fall together. A refutation's `text` is what it denies, so
    it also has an `assertion`, which spells the denial out. `author` says who truly made it, as a thought's does.
    """

    claim_id: str
    text: str
    status: str
    agent_id: str | None = None
    agent_name: str | None = None
    thought_ref: str | None = None
    message_id: str | None = None
    git_branch: str | None = None
    git_commit: str | None = None
    side: int | None = None
    kind: ClaimKind | None = None
    assertion: str | None = None
    reason: str | None = None
    scope: str | None = None
    author: str | None = None


class ListedClaim(InvolvedClaim, kw_only=True):
    """A claim with its full text and its current status."""

    kind: ClaimKind
    seq: int
    unchecked: bool = False


class RelatedClaim(Record, kw_only=True):
    """Another agent's live claim that is similar to one of yours.

    `by` is the handle of its author, or of a delegate's parent. `near` is the id of your claim, or its text if
    it is not recorded. A refutation's `text` is worded as a denial.
    It has its `gitBranch` and `gitCommit` if they are not those of your claim, since each may be true on its own.
    """

    claim_id: str
    kind: ClaimKind
    text: str
    reason: str | None = None
    by: str
    near: str
    git_branch: str | None = None
    git_commit: str | None = None


class Conflict(Record, kw_only=True):
    """A disagreement between claims.

    `claimA` is the earlier text and `claimB` the later; `claimCount` counts all the claims involved.
    A `semantic` conflict has the `model` that found it and a `score` from 0 to 1. A `flagged` one has the id of
    whoever flagged it in `flaggedBy`, and their `reason`.

    A settled one has its `verdict` and the claim which that names, who settled it and when. It is
    `followedBy` a conflict that its claims entered as it closed.
    """

    conflict_id: str
    type: str
    certainty: str
    status: str
    claim_a: str
    claim_b: str
    claims: list[InvolvedClaim]
    claim_count: int
    explanation: str
    resolution: str | None = None
    score: float | None = None
    model: str | None = None
    reason: str | None = None
    flagged_by: str | None = None
    verdict: ConflictVerdict | None = None
    verdict_claim_id: str | None = None
    settled_by: str | None = None
    settled_at: str | None = None
    followed_by: str | None = None


class OpenedConflict(Conflict, kw_only=True):
    """A new conflict.

    `openedBy` has one claim id for each side. For the claims in `onCause`, it is the "because" that is disputed.
    """

    opened_by: tuple[str, ...]
    on_cause: tuple[str, ...] = ()


class Joining(Record, kw_only=True):
    """The open conflict that a claim joins, and on which side.

    Sides are numbered from 0, in the order of `openedBy`.
    """

    conflict_id: str
    side: int
    on_cause: bool = False


class ClaimStatus(Record, kw_only=True):
    """A change to a claim. Its status may stay `live`, when it only joins a conflict or its `unchecked` changes."""

    claim_id: str
    status: str
    reason: str
    unchecked: bool = False
    joins: Joining | None = None


class Undermining(Record, kw_only=True):
    """The claim `claimId` no longer holds.

    `affected` has the ids of the claims that rest on it, up to 1,000 in one event.
    """

    claim_id: str
    affected: tuple[str, ...]


class Consequences(Result, kw_only=True):
    """The conflicts that a write opened or joined, and the ids of the claims whose status it changed.

    `superseded` claims are the writer's own earlier ones. `restored` claims are no longer undermined. `unchecked`
    claims have logic that was too hard to check. `hint` names the call to make next, if any.
    """

    conflicts: list[Conflict]
    superseded: tuple[str, ...] = ()
    undermined: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    hint: str | None = None


class Checked(Consequences, kw_only=True):
    """The result of a write whose text was checked for claims. `related` is not stored, so it may differ on a retry."""

    claims: list[Claim]
    related: Sequence[RelatedClaim] = ()
