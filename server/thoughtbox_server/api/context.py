"""The context of one authorised call, through which handlers read and write its log."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from thoughtbox_protocol.claims import Checked
from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.errors import InvalidRequest, ThoughtboxError
from thoughtbox_protocol.events import Event
from thoughtbox_protocol.limits import KIB, MAX_FRAME_BYTES
from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_server.api.access import Expect, Target, check_access, check_writable
from thoughtbox_server.api.idempotency import first_result, key_of, receipt_for
from thoughtbox_server.api.long_poll import LongPoll
from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.domain.paging import PAGE_BYTES
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.domain.related import add_related
from thoughtbox_server.domain.rules import Call, Fetch, PresenceOf, Query, Rule
from thoughtbox_server.domain.state import State
from thoughtbox_server.engine.batch import Batch, Command, random_id
from thoughtbox_server.identity.caller import Caller
from thoughtbox_server.node import Node
from thoughtbox_server.storage.damage import MISSING, Damaged, event_of
from thoughtbox_server.streams.outbox import Outbox
from thoughtbox_server.streams.subscription import Grant

T = TypeVar("T")
R = TypeVar("R", bound=Result)

LONG_TEXT_BYTES = 2 * KIB
MAX_IDLE_RECEIPT_BYTES = 8 * KIB
MAX_RESULT_BYTES = MAX_FRAME_BYTES - 16 * KIB


class Route(NamedTuple):
    """What answers an operation: its `handler` if it has one, else its `rule` (a write) or its `query` (a read).

    A handler reaches the rule through `Context.write`, and the query through `Context.read`.
    """

    rule: Rule | None = None
    query: Query | None = None
    handler: Callable[["Context", Any], Awaitable[Result | LongPoll]] | None = None
    presence_of: PresenceOf | None = None


class Context(Struct):
    """What a handler is given besides its arguments.

    `position` is the log's head when it was last read. `outbox` is None on a transport that cannot push events.
    """

    node: Node
    routes: Mapping[str, Route]
    caller: Caller
    outbox: Outbox | None
    actor: Actor
    target: Target | None
    warnings: list[str]
    position: Position = START

    @property
    def log_id(self) -> str:
        assert self.target is not None
        return self.target.log_id

    def in_workspace(self, log_id: str) -> "Context":
        """For a call that spans the caller's workspaces. Access to each is checked as for any other."""
        return replace(self, target=Target(log_id, Expect.WORKSPACE))

    async def answer(self, args: Operation[Any]) -> Result | LongPoll:
        """Run the operation's route."""
        route = self.routes[args.declaration.name]
        if route.handler:
            return await route.handler(self, args)
        result: Result = await (self.write(args) if route.rule else self.read(args))
        return result

    def write(
        self, args: Operation[R], *, new_invite_hash: str = "", stored_events: Sequence[Event] = ()
    ) -> asyncio.Future[R]:
        """Queue the operation's rule with the log's writer. The future is done once the write is durable."""
        return self._submit(self._write_command(args, new_invite_hash, stored_events))

    def write_then(self, args: Operation[R], then: Callable[[R | ThoughtboxError], None]) -> None:
        """Like `write`, without the cost of a future."""
        command = self._write_command(args, "")
        command.then = then
        self.node.writers[self.log_id].enqueue(command)

    async def read(self, args: Operation[R]) -> R:
        """Answer from the operation's query."""
        warned = len(self.warnings)
        try:
            return await self._answer(args)
        except Damaged:
            # The state knows of the damage now, and reads around it.
            del self.warnings[warned:]
            return await self._answer(args)

    def query(
        self,
        args: Operation[Any],
        function: Callable[[State, Call, Any], T],
        presence_of: PresenceOf | None = None,
    ) -> asyncio.Future[T]:
        """Run `function` on the log's state, in order with its writes, after the access check that `args` declares."""

        def run(batch: Batch) -> T:
            call = self._admit(args, batch, writing=False)
            answer = function(batch.state, call, args)
            self.position = batch.state.position
            self.warnings += call.warnings
            if damage := batch.state.damage:
                self.warnings.append(str(damage))
            return answer

        return self._submit(
            Command(run, is_long=_has_long_text(args), attending=_presence_query(presence_of, args))
        )

    async def check_access(self, args: Operation[Any]) -> None:
        await self.query(args, lambda state, call, args: None)

    async def complete(self, fetch: Fetch[R]) -> R:
        """Read from storage the events that a query asked for, and build its result from them."""
        if not fetch.seqs:
            return fetch.build([])
        try:
            events = await self.fetch(fetch.seqs)
        except Damaged:
            await self.node.writers[self.log_id].reload_after_damage()
            raise
        return await asyncio.to_thread(_build_to_fit, fetch, events)

    def require_outbox(self) -> Outbox:
        if self.outbox is None:
            raise InvalidRequest("Streams need a WebSocket.", "Connect to /ws, or call read_events.")
        return self.outbox

    def follow(self, position: Position) -> None:
        """Stream the log to this connection. A handler does this last, so that its reply goes first."""
        log = self.node.writers[self.log_id]
        self.require_outbox().follow(log.feed, position, Grant(self.actor.principal, self.position.seq))

    def _write_command(
        self, args: Operation[R], new_invite_hash: str, stored_events: Sequence[Event] = ()
    ) -> Command[R]:
        route, key = self.routes[args.declaration.name], key_of(args, self.actor)
        rule = route.rule
        assert rule is not None

        def run(batch: Batch) -> Any:
            result = decide(batch)
            # A retry is answered without an access check, so it shows teammates' claims to members alone.
            if isinstance(result, Checked):
                may_read = self.actor.is_admin or self.actor.principal in batch.state.members
                add_related(batch.state, result, wanted=may_read and getattr(args, "related", True))
            return result

        def decide(batch: Batch) -> Result:
            # Before the access check: the write may have been the caller's last act in its role.
            if key and (receipt := batch.receipt(key)):
                return first_result(args, receipt)
            call = self._admit(args, batch, writing=True)
            check_writable(args, batch.state, self.node.settings.max_workspace_bytes)
            call.new_invite_hash, before = new_invite_hash, batch.state.position
            if stored_events:
                call.stored_events = {event.seq: event for event in stored_events}
            result: Result = batch.carry_out(rule(batch.state, call, args), call)
            result.seq, result.mark = batch.state.position
            result.warnings = call.warnings
            if key:
                receipt = receipt_for(args, result)
                # Only events count toward a log's size, so large receipts of writes with no event are not kept.
                if batch.state.position != before or len(receipt.result) <= MAX_IDLE_RECEIPT_BYTES:
                    batch.receipts[key] = receipt
            return result

        return Command(
            run,
            writes=True,
            is_long=_has_long_text(args),
            key=key,
            attending=_presence_query(route.presence_of, args),
        )

    async def _answer(self, args: Operation[R]) -> R:
        route = self.routes[args.declaration.name]
        assert route.query is not None
        answer: R | Fetch[R] = await self.query(args, route.query, route.presence_of)
        return await self.complete(answer) if isinstance(answer, Fetch) else answer

    async def fetch(self, seqs: Sequence[int]) -> list[Event]:
        logs = self.node.stores.logs
        entries = await logs.fetch(self.log_id, seqs, PAGE_BYTES, within=self.position)
        # A page ends early when it is full, and also at a gap.
        if (left := seqs[len(entries) :]) and not await logs.fetch(self.log_id, left[:1], 0):
            raise Damaged(left[0], MISSING)
        return [event_of(entry) for entry in entries]

    def _admit(self, args: Operation[Any], batch: Batch, *, writing: bool) -> Call:
        assert self.target is not None
        check_access(args.declaration, self.actor, self.target, batch.state, writing=writing)
        return Call(
            self.actor, now_ms(), random_id, self.node.settings.lease_s, batch.attendance, self.target.topic
        )

    def _submit(self, command: Command[T]) -> asyncio.Future[T]:
        return self.node.writers[self.log_id].submit(command)


def _presence_query(
    presence_of: PresenceOf | None, args: Operation[Any]
) -> Callable[[State], Iterable[str]] | None:
    return None if presence_of is None else lambda state: presence_of(state, args)


def _has_long_text(args: Operation[Any]) -> bool:
    return size_of(args) > LONG_TEXT_BYTES


def _build_to_fit(fetch: Fetch[R], events: Sequence[Event]) -> R:
    result = fetch.build(events)
    while len(events) > 1 and size_of(result) > MAX_RESULT_BYTES:
        events = events[: len(events) // 2]
        result = fetch.build(events)
    return result
