"""The parts of the ledger's state: claims, grouped into the sides that they take, and disputes between sides."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from ..conflicts import InvolvedClaim
from .records import FLAGGED, LIVE, Claim, ConflictClosed, ConflictOpened, Source


class Voice(NamedTuple):
    """Claims in one voice are one line of thought, in which a contradiction is a change of mind."""

    agent_id: str | None
    agent_name: str | None
    chain: str
    principal: str | None


def voice_of(source: Source) -> Voice:
    return Voice(source.agent_id, source.agent_name, source.chain, source.principal)


@dataclass(slots=True, eq=False)
class Entry:
    """A claim and its standing. It takes a side with its main point, and another if it gives a cause.

    Times are readings of the ledger's own clock.
    """

    claim: Claim
    sides: tuple["Side", ...]
    voice: Voice
    place: int
    added_at: int
    status: str = LIVE
    fell_at: int | None = None
    shown: InvolvedClaim | None = None
    """As a conflict last listed it."""

    @property
    def is_premise(self) -> bool:
        return self.claim.kind == "premise"


@dataclass(slots=True, eq=False)
class Side:
    """A proposition, with the live claims that state it. `backers` counts those that are not premises.

    `disputes` holds all that it has been in, and `active` the open and the dismissed ones.
    """

    first_id: str
    is_cause: bool
    members: dict[Entry, None] = field(default_factory=dict)
    by_voice: dict[Voice, dict[Entry, None]] = field(default_factory=dict)
    backers: int = 0
    unchecked: bool = False
    active: tuple["Dispute", ...] = ()
    disputes: list["Dispute"] | None = None

    @property
    def spokesman(self) -> Entry:
        """The claim that it is quoted by: its oldest."""
        return next(iter(self.members))

    @property
    def open_disputes(self) -> list["Dispute"]:
        return [dispute for dispute in self.active if dispute.closing is None]

    def add(self, entry: Entry) -> None:
        self.members[entry] = None
        self.by_voice.setdefault(entry.voice, {})[entry] = None
        self.backers += not entry.is_premise

    def remove(self, entry: Entry) -> None:
        del self.members[entry], self.by_voice[entry.voice][entry]
        if not self.by_voice[entry.voice]:
            del self.by_voice[entry.voice]
        self.backers -= not entry.is_premise
        self.unchecked &= bool(self.members)

    def has_met(self, other: "Side") -> bool:
        """Whether the two are in one conflict already, or were in one that was dismissed."""
        fewer, more = (self, other) if len(self.active) <= len(other.active) else (other, self)
        return any(more in dispute.camps for dispute in fewer.active)


@dataclass(slots=True, eq=False)
class Dispute:
    """A conflict's state: the claims that opened it, and the latest of those that joined.

    Sides that stand or fall together share a camp. `standing` counts the live sides of each camp that has
    any, and `voices` the live claims of each voice.
    """

    opening: ConflictOpened
    founders: tuple[Entry, ...]
    camps: dict[Side, int]
    challenger: Side
    joiners: deque[Entry]
    claim_count: int
    camp_count: int
    standing: Counter[int] = field(default_factory=Counter)
    voices: Counter[Voice] = field(default_factory=Counter)
    place: int = 0
    opened_at: int = 0
    closing: ConflictClosed | None = None
    closed_at: int | None = None

    @property
    def is_whole(self) -> bool:
        return len(self.standing) == self.camp_count

    @property
    def is_certain(self) -> bool:
        return self.opening.certainty == "certain"

    @property
    def is_blocking(self) -> bool:
        """Whether it holds up a merge while it is open."""
        return self.is_certain or self.opening.type == FLAGGED

    @property
    def is_formal(self) -> bool:
        """Whether logic alone says that its sides cannot all hold."""
        return self.is_certain or self.opening.type == "logic"

    def involves(self, member: Entry) -> bool:
        """Whether a claim on one of the sides was live at some time while this was open."""
        came_in_time = self.closed_at is None or member.added_at < self.closed_at
        return came_in_time and (member.fell_at is None or member.fell_at > self.opened_at)
