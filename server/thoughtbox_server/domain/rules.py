"""The types that rules and queries are written against.

A rule decides a write. It is a generator that changes nothing itself: it yields events and returns the result.
The engine applies each event to the state before it resumes the rule. A rule should raise any error before its
first event. A later error still writes nothing, but the state must then be reloaded from the log.

A query answers a read from the state. If it needs the bodies of stored events, it returns a `Fetch`.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Struct, field

from thoughtbox_protocol.events import Event
from thoughtbox_protocol.operation import Result
from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.timestamps import milliseconds, timestamp

T = TypeVar("T")
R = TypeVar("R", bound=Result)

Decision = Generator[Event, None, T]


class AgentPresence(NamedTuple):
    """`last_call_ms` is a time of day, for display. The fields after it are in uptime, which leases go by."""

    online: bool
    last_call_ms: int
    silent_ms: int = 0
    uptime_at_call_ms: int = 0


PresenceMap = Mapping[str, AgentPresence]


class Topic(NamedTuple):
    """The title and tags for a session that has no thought yet.

    `is_hidden_from_team` is set when its creator is in a workspace, and so may not have meant to think alone.
    """

    title: str | None = None
    tags: tuple[str, ...] = ()
    is_hidden_from_team: bool = False


class Call(Struct):
    """Everything that a rule may know besides its log: the caller, the time, new ids and agents' presence.

    A rule appends to `warnings`, which are returned with its result.
    """

    actor: Actor
    now_ms: int
    new_id: Callable[[], str]
    lease_s: float
    presence: PresenceMap = field(default_factory=dict)
    new_session: Topic | None = None
    new_invite_hash: str = ""
    # The events that a handler has read for its rule, by seq.
    stored_events: Mapping[int, Event] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def now(self) -> str:
        return timestamp(self.now_ms)

    def coordinates(self, state: State) -> bool:
        """Whether the caller has the coordinator's rights, as the admin always does."""
        return self.actor.is_admin or self.actor.principal == state.members.coordinator_id

    def seen(self, agent_id: str) -> AgentPresence:
        """Return an agent's presence.

        If it was not loaded, the agent joined or claimed a problem within this same batch, and so is online.
        """
        return self.presence.get(agent_id) or AgentPresence(True, self.now_ms)

    def has_lapsed(self, agent_id: str | None, since: str) -> bool:
        """Whether a lease has expired: the agent has been silent for a whole lease, and did not just get it."""
        is_silent = not agent_id or self.seen(agent_id).silent_ms > self.lease_s * 1000
        return is_silent and not self.is_within_a_lease(since)

    def is_within_a_lease(self, moment: str) -> bool:
        """In either direction, since the clock may have jumped back."""
        return abs(self.now_ms - milliseconds(moment)) <= self.lease_s * 1000


@dataclass(frozen=True)
class Fetch(Generic[R]):
    """A result that is built from stored events, once the state is no longer locked, and off the event loop.

    `build` gets the events at `seqs`, from the first, for as long as the result fits in a frame. It must not read
    the state, which may have changed by then.
    """

    seqs: Sequence[int]
    build: Callable[[Sequence[Event]], R]


Rule = Callable[[State, Call, Any], Decision[Any]]
Query = Callable[[State, Call, Any], Any]
# Names the agents whose presence and last call a rule or query will ask `call.seen` for.
PresenceOf = Callable[[State, Any], Iterable[str]]
