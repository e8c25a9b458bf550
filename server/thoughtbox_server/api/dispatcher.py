"""One connection's requests, in the order sent. Every transport goes through here."""

import asyncio
import functools
import time
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from thoughtbox_protocol.errors import ThoughtboxError, TooLarge, Unavailable
from thoughtbox_protocol.operation import Access, Operation, Result, Write
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.operations.access import CreateServerViewer, CreateViewer
from thoughtbox_protocol.operations.channels import PostMessage
from thoughtbox_protocol.operations.claims import CheckClaim
from thoughtbox_protocol.operations.thoughts import AddThought
from thoughtbox_protocol.requests import RequestId, failure_fields, read_request, request_id
from thoughtbox_server import metrics
from thoughtbox_server.api import pasted_tokens
from thoughtbox_server.api.access import Target, check_stage
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.long_poll import LongPoll
from thoughtbox_server.api.rate_limits import RateLimiter
from thoughtbox_server.api.routes import ROUTES
from thoughtbox_server.api.targets import find_target, named_target
from thoughtbox_server.domain.actor import GUEST_PREFIX, SYSTEM_ID, Actor
from thoughtbox_server.engine.batch import internal_error
from thoughtbox_server.identity.caller import Caller, revoked
from thoughtbox_server.node import Node
from thoughtbox_server.streams.outbox import Outbox

MAX_IN_FLIGHT = 256
MAX_LONG_POLLS = 64

# The rate bucket that all registrations share: named by an id that no agent can have.
_REGISTRATIONS = SYSTEM_ID

_REGISTERING = {each.args for each in OPERATIONS.values() if each.access is Access.KEY_HOLDER}
_SPENT_AS_WRITES = (Write, CreateViewer, CreateServerViewer)
# These change nothing about who is calling or where later calls go. So the connection's next request need
# not wait for the disk: it can join the same log's queue, and share the same commit.
PIPELINED = (AddThought, PostMessage)
_PIPELINED_NAMES = tuple(each.declaration.name for each in PIPELINED)

Respond = Callable[[RequestId, Result | ThoughtboxError], None]


def is_pipelined(args: Operation[Any]) -> bool:
    """Whether the next request may start before this one commits. A last thought ends the caller's active session,
    so the next request waits for it.
    """
    return args.next_thought_needed if isinstance(args, AddThought) else isinstance(args, PIPELINED)


def _warn_of_token(args: Operation[Any], warnings: list[str]) -> None:
    if isinstance(args, Write) and pasted_tokens.holds_token(args):
        warnings.append(pasted_tokens.WARNING)


class _Request(Struct):
    frame: Any
    began: float
    id: RequestId = None
    operation: str = metrics.UNREADABLE


class Dispatcher:
    """Parses, authorises and routes one caller's requests, and passes each outcome to `respond`."""

    def __init__(
        self,
        node: Node,
        rate_limiter: RateLimiter,
        caller: Caller,
        respond: Respond,
        outbox: Outbox | None = None,
    ) -> None:
        self._node = node
        self._rate_limiter = rate_limiter
        self._caller = caller
        self._respond = respond
        self._outbox = outbox
        # Pipelined writes that wait for the disk, all to the same log.
        self._in_flight = 0
        self._in_flight_log_id: str | None = None
        self._settled: asyncio.Event | None = None
        self._long_polls: dict[asyncio.Future[Result], Context] = {}
        caller.on_revoked = self._on_revoked

    def dispatch_at_once(self, frame: Any) -> bool:
        """Dispatch a pipelined write that can be authorised without I/O. For any other frame, do nothing and return
        False.
        """
        if type(frame) is not dict or frame.get("operation") not in _PIPELINED_NAMES:
            return False
        request = _Request(frame, time.perf_counter())
        try:
            request.id = request_id(frame)
            args, warnings = read_request(frame)
            request.operation = args.declaration.name
            actor, target = self._caller.own_actor_for(args), named_target(args)
            if not (actor and target and is_pipelined(args) and self._may_join_queue(target)):
                return False
            self._authorize(args, actor)
        except Exception:
            return False  # `dispatch` will meet the same error, and send it in the right order
        self._note_call(args, actor)
        _warn_of_token(args, warnings)
        self._pipeline(
            request, Context(self._node, ROUTES, self._caller, self._outbox, actor, target, warnings), args
        )
        return True

    async def dispatch(self, frame: Any) -> None:
        """See that `frame` gets one reply. Returns when the next request may be dispatched."""
        request = _Request(frame, time.perf_counter())
        try:
            request.id = request_id(frame)
            args, warnings = read_request(frame)
            request.operation = args.declaration.name
            context = await self._admit(args, warnings)
            if is_pipelined(args):
                self._pipeline(request, context, args)
                return
            outcome = await self._answer(context, args)
            if isinstance(outcome, LongPoll):
                self._start(request, context, outcome)
                return
        except Exception as error:
            await self.settle()
            self._refuse(request, error)
        else:
            self._reply(request, context, outcome)

    async def settle(self) -> None:
        """Wait until the writes dispatched so far have been answered."""
        if self._in_flight:
            self._settled = self._settled or asyncio.Event()
            await self._settled.wait()

    async def finish(self) -> None:
        """Wait until every request has been answered, long polls too."""
        await self.settle()
        if self._long_polls:
            await asyncio.wait(list(self._long_polls))

    def close(self) -> None:
        """End the long polls, with `unavailable`. Writes carry on."""
        for poll in self._long_polls:
            poll.cancel()

    async def _admit(self, args: Operation[Any], warnings: list[str]) -> Context:
        declaration, caller, node = args.declaration, self._caller, self._node
        # In the calls that set up an identity, agentId says who to become, not who is calling.
        acts_as_someone = declaration.access not in (Access.OPEN, Access.KEY_HOLDER)
        actor = await caller.principal_for(args) if acts_as_someone else caller.actor
        self._authorize(args, actor)
        if acts_as_someone:
            actor = await caller.author_for(args, actor)
        self._note_call(args, actor)
        _warn_of_token(args, warnings)
        target = await find_target(args, actor, node)
        if not (is_pipelined(args) and target and self._may_join_queue(target)):
            await self.settle()
        return Context(node, ROUTES, caller, self._outbox, actor, target, warnings)

    async def _answer(self, context: Context, args: Operation[Any]) -> Result | LongPoll:
        try:
            return await context.answer(args)
        except ThoughtboxError:
            # Everyone shares this bucket, so a caller that is refused must not drain it.
            if type(args) in _REGISTERING:
                self._rate_limiter.refund(_REGISTRATIONS)
            raise

    def _authorize(self, args: Operation[Any], actor: Actor) -> None:
        check_stage(args.declaration, self._caller, actor)
        if type(args) in _REGISTERING:
            self._rate_limiter.spend(_REGISTRATIONS, "registrations")
        elif isinstance(args, _SPENT_AS_WRITES):
            # Guests share a bucket, since each new connection is a new guest.
            self._rate_limiter.spend(GUEST_PREFIX if actor.is_guest else actor.principal, "writes")
        elif isinstance(args, CheckClaim):
            self._rate_limiter.spend(GUEST_PREFIX if actor.is_guest else actor.principal, "writes and checks")

    def _note_call(self, args: Operation[Any], actor: Actor) -> None:
        if not (actor.is_guest or args.declaration.background):
            self._node.presence.note_call(actor.principal)

    def _may_join_queue(self, target: Target) -> bool:
        if not self._in_flight:
            return True
        return target.log_id == self._in_flight_log_id and self._in_flight < MAX_IN_FLIGHT

    def _pipeline(self, request: _Request, context: Context, args: Operation[Any]) -> None:
        context.write_then(args, functools.partial(self._reply_to_write, request, context))
        self._in_flight += 1
        self._in_flight_log_id = context.log_id

    def _reply_to_write(self, request: _Request, context: Context, outcome: Result | ThoughtboxError) -> None:
        self._in_flight -= 1
        if self._settled and not self._in_flight:
            self._settled.set()
            self._settled = None
        if isinstance(outcome, Result):
            self._reply(request, context, outcome)
        else:
            self._refuse(request, outcome)

    def _start(self, request: _Request, context: Context, poll: LongPoll) -> None:
        if len(self._long_polls) >= MAX_LONG_POLLS:
            raise TooLarge(
                f"A connection has at most {MAX_LONG_POLLS} calls waiting.",
                "Let one return, or pass timeout: 0.",
            )
        task = asyncio.create_task(poll.wait())
        self._long_polls[task] = context
        task.add_done_callback(functools.partial(self._reply_to_poll, request))

    def _reply_to_poll(self, request: _Request, done: asyncio.Future[Result]) -> None:
        context = self._long_polls.pop(done)
        if done.cancelled():
            self._refuse(request, Unavailable("The server ended the wait.", "Call again."))
        elif error := done.exception():
            self._refuse(request, error)
        else:
            self._reply(request, context, done.result())

    def _reply(self, request: _Request, context: Context, result: Result) -> None:
        if not result.seq:
            result.seq, result.mark = context.position
        if context.warnings:
            result.warnings = context.warnings + result.warnings
        metrics.count_call(request.operation, "ok", time.perf_counter() - request.began)
        self._respond(request.id, result)

    def _refuse(self, request: _Request, error: BaseException) -> None:
        refusal = error if isinstance(error, ThoughtboxError) else internal_error(error)
        metrics.count_call(request.operation, refusal.code, time.perf_counter() - request.began)
        # A copy, because one failed append hands the same error to every call in its batch.
        self._respond(
            request.id, ThoughtboxError.from_wire(refusal.to_wire() | failure_fields(request.frame))
        )

    def _on_revoked(self, principal: str) -> None:
        if self._outbox:
            self._outbox.end_streams_of(principal, revoked())
        for poll, context in self._long_polls.items():
            if context.actor.principal == principal:
                poll.cancel()
