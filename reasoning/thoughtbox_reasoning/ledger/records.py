"""What goes into the ledger and comes out of it: plain values that an event can carry.

They name claims by id and hold nothing that a rule computed from a text, so they apply under any rules.
None is ever changed; those made for every claim are not frozen only because that makes them slow to build.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..claims import Kind
from ..conflicts import Conflict
from ..thoughts import MAIN

LIVE = "live"
SUPERSEDED = "superseded"
RETRACTED = "retracted"
OUTDATED = "outdated"
UNDERMINED = "undermined"

OPEN = "open"
RESOLVED = "resolved"
DISMISSED = "dismissed"

ADVISORY = "advisory"
FLAGGED = "flagged"

NewId = Callable[[], str]


@dataclass(slots=True)
class Source:
    """Where a text was said: `ref` names the thought or message, `chain` its branch or channel.

    `author` is how explanations name the writer, where a server vouches for that.
    """

    ref: str
    agent_id: str | None = None
    agent_name: str | None = None
    handle: str | None = None
    chain: str = MAIN
    step: int | None = None
    scope: str | None = None
    on_behalf_of: str | None = None
    seq: int = 0
    git_branch: str | None = None
    git_commit: str | None = None
    author: str | None = None

    @property
    def principal(self) -> str | None:
        """The member that answers for it."""
        return self.on_behalf_of or self.agent_id


@dataclass(slots=True)
class Claim:
    """A statement on record, with the earlier claims that it was found to be tied to.

    A refutation points at `target`. `restates` said the same first, and `restates_cause` gave the same
    "because" for it. `rests_on` is what a premise cites, or what says a derivation's left group.
    """

    claim_id: str
    kind: Kind
    text: str
    source: Source
    reason: str | None = None
    references: tuple[str, ...] = ()
    causal: bool = False
    label: str | None = None
    target: str | None = None
    restates: str | None = None
    restates_cause: str | None = None
    rests_on: tuple[str, ...] = ()

    @property
    def gives_cause(self) -> bool:
        return self.causal and self.kind != "refutation"


@dataclass(frozen=True, slots=True)
class ConflictOpened:
    """`claim_ids` holds one claim for each side, the challenger last.

    Of those in `on_cause`, it is the "because" that is disputed.
    """

    conflict_id: str
    type: str
    certainty: str
    claim_ids: tuple[str, ...]
    explanation: str
    on_cause: tuple[str, ...] = ()
    score: float | None = None
    model: str | None = None
    reason: str | None = None
    flagged_by: str | None = None


@dataclass(frozen=True, slots=True)
class ConflictClosed:
    conflict_id: str
    resolution: str
    status: str = RESOLVED


@dataclass(frozen=True, slots=True)
class Joining:
    """A claim's group enters an open conflict, on the side with this number, which may be a new one."""

    conflict_id: str
    side: int
    on_cause: bool = False


@dataclass(frozen=True, slots=True)
class ClaimStatusChanged:
    """A claim's new status. It may stay live, and only become `unchecked` or join a conflict."""

    claim_id: str
    status: str
    reason: str
    unchecked: bool = False
    joins: Joining | None = None


@dataclass(frozen=True, slots=True)
class PremiseUndermined:
    """The fall of `claim_id` undermined the `affected` claims. A long list is split over several of these."""

    claim_id: str
    affected: tuple[str, ...]


Change = ConflictOpened | ConflictClosed | ClaimStatusChanged | PremiseUndermined


@dataclass(frozen=True, slots=True)
class Findings:
    """A command's result: the conflicts that it opened or joined, and the ids of the claims whose status changed.

    `fallen_grounds` are the claims whose fall undermined others.
    """

    conflicts: tuple[Conflict, ...] = ()
    superseded: tuple[str, ...] = ()
    undermined: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    fallen_grounds: tuple[str, ...] = ()


NOTHING_FOUND = Findings()


class ClaimText(NamedTuple):
    """A claim group as a model judge reads it. `text` is empty if the group has fallen or is unsuitable.

    `key` is the id of the group's first claim, and `claim_id` that of its oldest live one, if any. `opponents`
    holds the keys of the groups that it is already in a conflict with.
    """

    key: str
    text: str = ""
    cause: str | None = None
    scope: str | None = None
    ref: str = ""
    opponents: tuple[str, ...] = ()
    claim_id: str = ""


class SuspectedConflict(NamedTuple):
    """A model's verdict that the groups with these keys contradict each other, with a score or a reason."""

    rival: str
    challenger: str
    score: float | None = None
    reason: str | None = None
