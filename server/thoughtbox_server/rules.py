"""The shape of the pure core. Nothing in `hub`, `gateway`, `claims` or `state` does I/O or reads a clock.

A rule decides a write. It is a generator that changes nothing: it yields events, each of which is applied
to the state before the rule resumes, and returns the result. It should refuse before its first event: after
one, a refusal still writes nothing, but costs a reload of the log.
A query answers a read from the state, or names the events whose bodies it needs with a Fetch.
"""

import uuid
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints

from msgspec import Struct, field

from thoughtbox_protocol.events import Event
from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_server.actor import Actor
from thoughtbox_server.clock import milliseconds, timestamp
from thoughtbox_server.state import State

T = TypeVar("T")
R = TypeVar("R", bound=Result)

Decision = Generator[Event, None, T]


class Seen(NamedTuple):
    online: bool
    last_call_ms: int


Attendance = Mapping[str, Seen]


class Topic(NamedTuple):
    """What is known of a session that has no thought yet. It `is_astray` if its creator's team won't see it."""

    title: str | None = None
    tags: tuple[str, ...] = ()
    is_astray: bool = False


def random_id() -> str:
    """The `new_id` that is handed to a call. A rule uses that, never this."""
    return str(uuid.uuid4())


class Call(Struct):
    """All that a rule may know of the world outside its log."""

    actor: Actor
    now_ms: int
    new_id: Callable[[], str]
    lease_s: float
    attendance: Attendance = field(default_factory=dict)
    new_session: Topic | None = None
    new_invite_hash: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def now(self) -> str:
        return timestamp(self.now_ms)

    def coordinates(self, state: State) -> bool:
        return self.actor.is_admin or self.actor.principal == state.members.coordinator_id

    def seen(self, agent_id: str) -> Seen:
        """An agent that wasn't asked about has joined, or taken up work, within this very turn."""
        return self.attendance.get(agent_id) or Seen(True, self.now_ms)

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


Attending = Callable[[State, Any], Iterable[str]]
Rule = Callable[[State, Call, Any], Decision[Any]]
Query = Callable[[State, Call, Any], Any]

RULES: dict[type[Operation[Any]], Rule] = {}
QUERIES: dict[type[Operation[Any]], Query] = {}
ATTENDING: dict[Rule | Query, Attending] = {}

_Function = TypeVar("_Function", bound=Callable[..., Any])


def operation_of(function: Callable[..., Any]) -> type[Operation[Any]]:
    """A rule, query or handler serves the operation that its `args` is annotated with."""
    declared: type[Operation[Any]] = get_type_hints(function)["args"]
    return declared


def rule(function: _Function) -> _Function:
    RULES[operation_of(function)] = function
    return function


def query(function: _Function) -> _Function:
    QUERIES[operation_of(function)] = function
    return function


def attending(whom: Attending) -> Callable[[_Function], _Function]:
    """Name the agents whose presence and last call a rule or query will ask `call.seen` for."""

    def note(function: _Function) -> _Function:
        ATTENDING[function] = whom
        return function

    return note
