"""Claims and conflicts, as results and events show them."""

from collections.abc import Sequence
from typing import Literal

from thoughtbox_protocol.fields import Record
from thoughtbox_protocol.operation import Result

ClaimKind = Literal["claim", "premise", "refutation", "derivation"]
ClaimState = Literal["live", "superseded", "retracted", "outdated", "undermined"]
ConflictState = Literal["open", "resolved", "dismissed"]


class Claim(Record, kw_only=True):
    """A statement found in the text of the event `seq`, with the ids of the earlier claims it is tied to.

    A refutation points at `target`. `restates` said the same first, and `restatesCause` gave the same
    "because" for it. `restsOn` is what a premise cites, or what says a derivation's left side.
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
    """A claim in a conflict, with its text cut short. It was made in a thought or in a message."""

    claim_id: str
    text: str
    status: str
    agent_id: str | None = None
    agent_name: str | None = None
    thought_ref: str | None = None
    message_id: str | None = None


class ListedClaim(InvolvedClaim, kw_only=True):
    """A claim with its whole text, and how it stands now."""

    kind: ClaimKind
    seq: int
    reason: str | None = None
    scope: str | None = None
    unchecked: bool = False


class RelatedClaim(Record, kw_only=True):
    """Another agent's live claim that is near one of yours. `by` is its handle, or that of a delegate's parent.

    `near` is the id of your claim, or its text if it is not on record. A refutation's `text` is worded as a denial.
    """

    claim_id: str
    kind: ClaimKind
    text: str
    reason: str | None = None
    by: str
    near: str


class Conflict(Record, kw_only=True):
    """One disagreement. `claimA` is the earlier text, `claimB` the later; `claimCount` counts all involved.

    A `semantic` one names the `model` that found it, and its `score`, from 0 to 1. A `flagged` one has the id of
    whoever it was `flaggedBy`, and their `reason`.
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


class OpenedConflict(Conflict, kw_only=True):
    """`openedBy` holds the id of one claim for each side. Of those in `onCause`, the "because" is disputed."""

    opened_by: tuple[str, ...]
    on_cause: tuple[str, ...] = ()


class Joining(Record, kw_only=True):
    """A claim brings a further proposition into an open conflict. Sides are numbered from 0, as in `openedBy`."""

    conflict_id: str
    side: int
    on_cause: bool = False


class ClaimStatus(Record, kw_only=True):
    """A claim may stay `live`, and only become `unchecked`, or checked again, or join a conflict."""

    claim_id: str
    status: str
    reason: str
    unchecked: bool = False
    joins: Joining | None = None


class Undermining(Record, kw_only=True):
    """`claimId` fell, and `affected` holds the ids of the claims that rest on it, 1,000 at most to an event."""

    claim_id: str
    affected: tuple[str, ...]


class Consequences(Result, kw_only=True):
    """The conflicts that a write opened or joined, and the ids of the claims that it moved.

    `superseded` are the writer's own, `restored` are no longer undermined, and the logic of the `unchecked`
    was too hard to settle. `hint` names the call to make next, if there is one.
    """

    conflicts: list[Conflict]
    superseded: tuple[str, ...] = ()
    undermined: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    hint: str | None = None


class Checked(Consequences, kw_only=True):
    """The result of a write whose text was checked. `related` is never stored, so a retry may show others."""

    claims: list[Claim]
    related: Sequence[RelatedClaim] = ()
