"""The parts of the ledger's state: claims, groups of claims that say the same, and conflicts between groups."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from ..conflicts import InvolvedClaim
from .records import FLAGGED, LIVE, Claim, ConflictClosed, ConflictOpened, Source


class AuthorKey(NamedTuple):
    """An agent on one chain. When two claims with the same key contradict, the author has changed its mind."""

    agent_id: str | None
    agent_name: str | None
    chain: str
    principal: str | None


def author_key(source: Source) -> AuthorKey:
    return AuthorKey(source.agent_id, source.agent_name, source.chain, source.principal)


@dataclass(slots=True, eq=False)
class ClaimEntry:
    """A claim and its current status. It is in one group for its main point, and a second if it gives a cause.

    `added_at` and `fell_at` are readings of the ledger's logical clock.
    """

    claim: Claim
    groups: tuple["ClaimGroup", ...]
    author: AuthorKey
    position: int
    added_at: int
    status: str = LIVE
    fell_at: int | None = None
    shown: InvolvedClaim | None = None
    """A cache of its view in conflict listings."""

    @property
    def is_premise(self) -> bool:
        return self.claim.kind == "premise"


@dataclass(slots=True, eq=False)
class ClaimGroup:
    """The live claims that state one proposition. `backers` counts those that are not premises.

    `conflicts` holds every conflict that the group has been in, and `active` the open and the dismissed ones.
    """

    first_id: str
    is_cause: bool
    members: dict[ClaimEntry, None] = field(default_factory=dict)
    by_author: dict[AuthorKey, dict[ClaimEntry, None]] = field(default_factory=dict)
    backers: int = 0
    unchecked: bool = False
    active: tuple["ConflictState", ...] = ()
    conflicts: list["ConflictState"] | None = None

    @property
    def oldest(self) -> ClaimEntry:
        """The oldest live claim, which explanations quote for the group."""
        return next(iter(self.members))

    @property
    def open_conflicts(self) -> list["ConflictState"]:
        return [conflict for conflict in self.active if conflict.closing is None]

    def add(self, entry: ClaimEntry) -> None:
        self.members[entry] = None
        self.by_author.setdefault(entry.author, {})[entry] = None
        self.backers += not entry.is_premise

    def remove(self, entry: ClaimEntry) -> None:
        del self.members[entry], self.by_author[entry.author][entry]
        if not self.by_author[entry.author]:
            del self.by_author[entry.author]
        self.backers -= not entry.is_premise
        self.unchecked &= bool(self.members)

    def shares_conflict(self, other: "ClaimGroup") -> bool:
        """Whether the two are in one conflict already, or were in one that was dismissed."""
        fewer, more = (self, other) if len(self.active) <= len(other.active) else (other, self)
        return any(more in conflict.side_of for conflict in fewer.active)


@dataclass(slots=True, eq=False)
class ConflictState:
    """A conflict's state: the claims that opened it, and the latest of those that joined.

    `side_of` gives each group's side, by number; the groups on a side win or lose together. `live_groups` counts
    the live groups of each side that has any, and `authors` the live claims of each author.
    """

    opening: ConflictOpened
    openers: tuple[ClaimEntry, ...]
    side_of: dict[ClaimGroup, int]
    challenger: ClaimGroup
    joiners: deque[ClaimEntry]
    claim_count: int
    side_count: int
    live_groups: Counter[int] = field(default_factory=Counter)
    authors: Counter[AuthorKey] = field(default_factory=Counter)
    position: int = 0
    opened_at: int = 0
    closing: ConflictClosed | None = None
    closed_at: int | None = None

    @property
    def all_sides_live(self) -> bool:
        return len(self.live_groups) == self.side_count

    @property
    def is_certain(self) -> bool:
        return self.opening.certainty == "certain"

    @property
    def is_blocking(self) -> bool:
        """Whether it holds up a merge while it is open."""
        return self.is_certain or self.opening.type == FLAGGED

    @property
    def is_formal(self) -> bool:
        """Whether logic alone says that its groups cannot all hold."""
        return self.is_certain or self.opening.type == "logic"

    def involves(self, member: ClaimEntry) -> bool:
        """Whether a claim in one of the groups was live at some time while this was open."""
        came_in_time = self.closed_at is None or member.added_at < self.closed_at
        return came_in_time and (member.fell_at is None or member.fell_at > self.opened_at)
