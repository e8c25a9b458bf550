"""The shape of the pure core. Nothing in `hub`, `gateway`, `claims` or `state` does I/O or reads a clock.

A rule decides a write. It is a generator that changes nothing: it yields events, each of which is applied
to the state before the rule resumes, and returns the result. It should refuse before its first event: after
one, a refusal still writes nothing, but costs a reload of the log.
A query answers a read from the state, or names the events whose bodies it needs with a Fetch.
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
    online: bool
    last_call_ms: int


PresenceMap = Mapping[str, AgentPresence]


class Topic(NamedTuple):
    """The title and tags for a session that has no thought yet.

    `is_hidden_from_team` is set when its creator is in a workspace, and so may not have meant to think alone.
    """

    title: str | None = None
    tags: tuple[str, ...] = ()
    is_hidden_from_team: bool = False


class Call(Struct):
    """All that a rule may know of the world outside its log."""

    actor: Actor
    now_ms: int
    new_id: Callable[[], str]
    lease_s: float
    presence: PresenceMap = field(default_factory=dict)
    new_session: Topic | None = None
    new_invite_hash: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def now(self) -> str:
        return timestamp(self.now_ms)

    def coordinates(self, state: State) -> bool:
        return self.actor.is_admin or self.actor.principal == state.members.coordinator_id

    def seen(self, agent_id: str) -> AgentPresence:
        """An agent that wasn't asked about has joined, or taken up work, within this very turn."""
        return self.presence.get(agent_id) or AgentPresence(True, self.now_ms)

    def has_lapsed(self, agent_id: str | None, since: str) -> bool:
        """Whether an agent that has held something since a time has been silent for a whole lease."""
        last_heard_ms = max(milliseconds(since), self.seen(agent_id).last_call_ms if agent_id else 0)
        return self.now_ms - last_heard_ms > self.lease_s * 1000


@dataclass(frozen=True)
class Fetch(Generic[R]):
    """A result that is built from stored events, after the turn and off the event loop.

    `build` gets as many of `seqs`, from the first, as leave the result within a frame. It must not read
    the state, which has moved on by then.
    """

    seqs: Sequence[int]
    build: Callable[[Sequence[Event]], R]


Rule = Callable[[State, Call, Any], Decision[Any]]
Query = Callable[[State, Call, Any], Any]
# Names the agents whose presence and last call a rule or query will ask `call.seen` for.
PresenceOf = Callable[[State, Any], Iterable[str]]
