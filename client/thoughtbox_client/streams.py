"""The client's position in each log that it follows, and the events that its caller has yet to read."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, cast

from thoughtbox_protocol.errors import Forbidden, NotMember, ThoughtboxError, Unauthenticated
from thoughtbox_protocol.events import Event, read_event
from thoughtbox_protocol.limits import KIB
from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_protocol.operations.access import LeaveWorkspace
from thoughtbox_protocol.operations.streams import Subscribe, Unsubscribe
from thoughtbox_protocol.operations.workspaces import CreateWorkspace, JoinWorkspace, NewWorkspace, QuickJoin

MAX_UNREAD_EVENTS = 2000
MAX_UNREAD_BYTES = 8 * 1024 * KIB


class Credentials(NamedTuple):
    """An agent on whose access a stream can be read. Several may share a connection."""

    agent_id: str | None
    agent_token: str | None


@dataclass(eq=False)
class _Stream:
    """`seq` and `mark` are the last event received; `has_missed` says that later ones must be asked for again.

    It is subscribed as the first of its `agents`, and as the next if that one loses access.
    """

    workspace_id: str
    seq: int
    mark: str | None
    agents: list[Credentials]
    leaving: set[Credentials] = field(default_factory=set)
    is_subscribed: bool = True
    has_missed: bool = False
    sync_task: asyncio.Task[None] | None = None


class _Unread(NamedTuple):
    workspace_id: str
    item: Event | ThoughtboxError
    size_bytes: int


class Streams:
    """An async iterator of events. It survives an error that it raises, and a cancelled wait loses nothing.

    When too much is unread the streams are switched off at the server, and later on again from where they
    stopped: the log is the buffer.
    """

    def __init__(self, request: Callable[[Operation[Result]], Awaitable[Result]]) -> None:
        self._request = request
        self._streams: dict[str, _Stream] = {}
        self._unread: deque[_Unread] = deque()
        self._unread_bytes = 0
        self._is_full = False
        self._changed = asyncio.Event()
        self._end: Exception | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while not self._unread:
            if self._end:
                raise self._end
            self._changed.clear()
            await self._changed.wait()
        unread = self._unread.popleft()
        self._unread_bytes -= unread.size_bytes
        self._resume_if_room()
        if isinstance(unread.item, ThoughtboxError):
            raise unread.item
        return unread.item

    @contextlib.contextmanager
    def during(self, args: Operation[Any], credentials: Credentials) -> Iterator[None]:
        """A stream ends quietly if its agent asked to leave, and it may end before the reply comes."""
        stream = self._streams.get(args.workspace_id) if isinstance(args, LeaveWorkspace) else None
        leaving = stream.leaving if stream else set()
        leaving.add(credentials)
        try:
            yield
        except BaseException:
            leaving.discard(credentials)
            raise

    def note(self, args: Operation[Any], result: Result, credentials: Credentials) -> None:
        """Follow the calls that open or end a stream."""
        if isinstance(args, Unsubscribe):
            self._forget(args.workspace_id)
        elif isinstance(args, Subscribe):
            self._forget(args.workspace_id)
            seq, mark = (
                (result.seq, result.mark) if args.since in (None, result.seq) else (args.since, args.mark)
            )
            self._streams[args.workspace_id] = _Stream(args.workspace_id, seq or 0, mark, [credentials])
        elif isinstance(args, CreateWorkspace | JoinWorkspace | QuickJoin) and args.subscribe:
            log_id = (
                cast(NewWorkspace, result).workspace_id
                if isinstance(args, CreateWorkspace)
                else args.workspace_id
            )
            stream = self._streams.setdefault(log_id, _Stream(log_id, result.seq, result.mark, []))
            stream.agents = list(dict.fromkeys([*stream.agents, credentials]))
            stream.leaving.discard(credentials)

    def receive(self, frame: dict[str, Any], size_bytes: int) -> None:
        stream = self._streams.get(frame.get("workspaceId", ""))
        if stream is None:
            return
        if "error" in frame:
            self._fail(stream, ThoughtboxError.from_wire(frame["error"]))
            return
        events = frame.get("events", ())
        for fields in events:
            if fields["seq"] == stream.seq + 1 and not self._is_full:
                event = read_event(fields)
                event.workspace_id = stream.workspace_id
                stream.seq, stream.mark = event.seq, event.mark
                self._add(_Unread(stream.workspace_id, event, size_bytes // len(events)))
            elif fields["seq"] > stream.seq:
                stream.is_subscribed = stream.has_missed = True
        self._start_sync(stream)

    def reconnected(self) -> None:
        for stream in self._streams.values():
            stream.is_subscribed, stream.has_missed = False, True
            self._start_sync(stream)

    def end(self, error: Exception | None) -> None:
        self._end = error or StopAsyncIteration()
        self._changed.set()
        while self._streams:
            self._cancel_sync(self._streams.popitem()[1])

    def _add(self, unread: _Unread) -> None:
        self._unread.append(unread)
        self._unread_bytes += unread.size_bytes
        self._is_full |= len(self._unread) >= MAX_UNREAD_EVENTS or self._unread_bytes >= MAX_UNREAD_BYTES
        self._changed.set()

    def _resume_if_room(self) -> None:
        if (
            self._is_full
            and len(self._unread) <= MAX_UNREAD_EVENTS / 2
            and self._unread_bytes <= MAX_UNREAD_BYTES / 2
        ):
            self._is_full = False
            for stream in self._streams.values():
                self._start_sync(stream)

    def _start_sync(self, stream: _Stream) -> None:
        if stream.sync_task is None and self._next_request(stream):
            stream.sync_task = asyncio.create_task(self._sync(stream))

    def _next_request(self, stream: _Stream) -> Operation[Result] | None:
        if not stream.has_missed:
            return None
        caller: dict[str, Any] = stream.agents[0]._asdict()
        if self._is_full:
            return Unsubscribe(stream.workspace_id, **caller) if stream.is_subscribed else None
        return Subscribe(stream.workspace_id, stream.seq, stream.mark, **caller)

    async def _sync(self, stream: _Stream) -> None:
        while request := self._next_request(stream):
            stream.is_subscribed = isinstance(request, Subscribe)
            stream.has_missed = not stream.is_subscribed
            try:
                await self._request(request)
            except ThoughtboxError as error:
                self._fail(stream, error)
        stream.sync_task = None

    def _fail(self, stream: _Stream, error: ThoughtboxError) -> None:
        lost_access = isinstance(error, Forbidden | NotMember | Unauthenticated)
        credentials, *others = stream.agents
        stream.agents = [each for each in others if lost_access and each not in stream.leaving]
        stream.is_subscribed, stream.has_missed = False, bool(stream.agents)
        if stream.agents:
            self._start_sync(stream)
            return
        self._cancel_sync(self._streams.pop(stream.workspace_id))
        error.details["workspaceId"] = stream.workspace_id
        if not (lost_access and credentials in stream.leaving):
            self._add(_Unread(stream.workspace_id, error, 0))

    def _forget(self, workspace_id: str) -> None:
        if stream := self._streams.pop(workspace_id, None):
            self._cancel_sync(stream)
            self._unread = deque(each for each in self._unread if each.workspace_id != workspace_id)
            self._unread_bytes = sum(each.size_bytes for each in self._unread)
            self._resume_if_room()

    @staticmethod
    def _cancel_sync(stream: _Stream) -> None:
        if stream.sync_task:
            stream.sync_task.cancel()
