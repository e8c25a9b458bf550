"""The async client."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import msgspec
from msgspec.structs import replace

from thoughtbox_client.active_session import ActiveSession
from thoughtbox_client.addresses import socket_urls
from thoughtbox_client.connection import Connection
from thoughtbox_client.event_types import AnyEvent
from thoughtbox_client.identity import Identity
from thoughtbox_client.joining import find_or_create
from thoughtbox_client.link import Link, logger
from thoughtbox_client.methods import Methods
from thoughtbox_client.streams import Credentials, Streams
from thoughtbox_protocol.errors import Unavailable
from thoughtbox_protocol.operation import Operation, Result, Write
from thoughtbox_protocol.operations.problems import Claimed, ClaimProblem, ReleaseProblem
from thoughtbox_protocol.operations.team import NOTHING_READ, Wait
from thoughtbox_protocol.operations.workspaces import QuickJoin
from thoughtbox_protocol.records import Profile
from thoughtbox_protocol.requests import read_request

R = TypeVar("R", bound=Result)


class Client(Methods):
    """One agent's connection to a server, to be held for as long as the agent lives.

    It registers on first use, reconnects, resumes its streams, and retries each call for `timeout` seconds,
    a write always under the same key. What is not given here is read from THOUGHTBOX_URL, _AGENT_ID,
    _AGENT_NAME, _TOKEN and _KEY. With no id, name or token, the client has no identity.

    `on_presence` is called with a workspace's id, a member's id and whether it is online, when that changes.
    """

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        *,
        agent_id: str | None = None,
        name: str | None = None,
        token: str | None = None,
        key: str | None = None,
        profile: Profile | None = None,
        admin: bool = False,
        timeout: float = 60.0,
        connect_timeout: float = 5.0,
        state_dir: Path | str | None = None,
        on_presence: Callable[[str, str, bool], None] | None = None,
    ) -> None:
        self._timeout = timeout
        self._on_presence = on_presence
        self._releases: set[asyncio.Task[Any]] = set()
        self._acks: dict[str | None, str] = {}
        self._connect_timeout = connect_timeout
        self._identity = Identity(
            agent_id=agent_id,
            name=name,
            token=token,
            key=key,
            profile=profile,
            admin=admin,
            state_dir=state_dir,
        )
        self._active_session = ActiveSession()
        self._streams = Streams(lambda args: self._link.request(args))
        self._link: Link = Link(socket_urls(url), self._greet, self._on_push, self._streams.end)

    @property
    def agent_id(self) -> str | None:
        return self._identity.agent_id

    @property
    def name(self) -> str | None:
        return self._identity.name

    @property
    def token(self) -> str | None:
        return self._identity.token

    @property
    def store_id(self) -> str | None:
        """That of the server last reached. It changes when the server's data is replaced by a new store."""
        return self._identity.store_id or None

    @property
    def connected(self) -> bool:
        return self._link.is_up

    async def __aenter__(self) -> Self:
        try:
            await self.connect()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def connect(self) -> None:
        """Wait up to `connect_timeout` for the server. The first call connects too, if this was not called."""
        try:
            async with asyncio.timeout(self._connect_timeout):
                await self._link.connection()
        except TimeoutError:
            raise Unavailable(
                self._link.last_failure, "Start the server with `thoughtbox serve`, or check THOUGHTBOX_URL."
            ) from None

    async def close(self) -> None:
        await self._link.close()

    def events(self) -> AsyncIterator[AnyEvent]:
        """The events of every workspace that the client follows: each once, in order, until it is closed.

        If a stream cannot go on, as after HistoryChanged, the iterator raises that error, whose
        `details["workspaceId"]` names the stream. It can then be read on for the others.
        """
        return cast(AsyncIterator[AnyEvent], self._streams)

    async def join_or_create(self, name: str, description: str = "", *, subscribe: bool = True) -> str:
        """Join the oldest workspace with that name or id, creating it if there is none, and return its id."""
        workspace_id = await find_or_create(self._send, name, description, self._identity.state_dir)
        await self.join_workspace(workspace_id, subscribe=subscribe)
        return workspace_id

    async def call(self, operation: str, /, **args: Any) -> dict[str, Any]:
        """Call an operation by name, with arguments as loose as a model's, and get the result as on the wire."""
        request = read_request({"operation": operation, "args": args})
        result = await self._send(request.args)
        result.warnings = request.warnings + result.warnings
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(result))
        return fields

    async def _greet(self, connection: Connection) -> None:
        await self._identity.greet(connection)
        self._streams.reconnected()

    def _on_push(self, frame: dict[str, Any], size_bytes: int) -> None:
        self._streams.receive(frame, size_bytes)
        if self._on_presence:
            for each in frame.get("presence", ()):
                # Not called from here, where its failure would end the connection.
                is_online = each["status"] == "online"
                asyncio.get_running_loop().call_soon(
                    self._on_presence, frame["workspaceId"], each["agentId"], is_online
                )

    async def _send(self, args: Operation[R]) -> R:
        if not isinstance(args, Wait):
            return await self._request(args)
        # Always an explicit ack, of what reached our caller: the reply to a cancelled wait reached only us.
        reader = args.agent_id or args.agent_token or self.agent_id
        notices = await self._request(replace(args, ack=args.ack or self._acks.get(reader, NOTHING_READ)))
        self._acks[args.agent_id or args.agent_token or self.agent_id] = notices.ack
        return cast(R, notices)

    async def _request(self, args: Operation[R]) -> R:
        has_own_key = isinstance(args, Write) and args.key is not None
        sent: Operation[Any] = self._active_session.resolve(args)
        if isinstance(sent, Write) and not has_own_key:
            sent = replace(sent, key=uuid.uuid4().hex)
        is_abandoned = False

        def note(result: Result) -> None:
            self._identity.note(sent, result)
            self._active_session.note(sent, result, is_replayable=has_own_key)
            self._streams.note(sent, result, self._credentials(sent))
            if is_abandoned and not has_own_key:
                self._release_abandoned(sent, result)

        # A call that waits on purpose starts its wait again after a reconnect.
        allowed_s = self._timeout + 2 * getattr(args, "timeout", 0)
        try:
            async with asyncio.timeout(allowed_s):
                await self._link.connection()
                sent = await self._identity.prepare(sent)
                with self._streams.during(sent, self._credentials(sent)):
                    result: R = await self._link.request(sent, note)
                return result
        except TimeoutError:
            raise self._timed_out(sent) from None
        except asyncio.CancelledError:
            is_abandoned = True
            raise

    def _credentials(self, args: Operation[Any]) -> Credentials:
        named = None if isinstance(args, QuickJoin) else args.agent_id
        return Credentials(named or (None if args.agent_token else self.agent_id), args.agent_token)

    def _release_abandoned(self, args: Operation[Any], result: Result) -> None:
        """A cancelled claim goes on waiting at the server. Nobody would know of the problem that it wins."""
        if (
            isinstance(args, ClaimProblem)
            and not args.problem_id
            and isinstance(result, Claimed)
            and result.problem
        ):
            release = ReleaseProblem(
                args.workspace_id, result.problem.id, **self._credentials(args)._asdict()
            )
            task = asyncio.create_task(self._request(release))
            self._releases.add(task)
            task.add_done_callback(self._on_release_done)

    def _on_release_done(self, task: asyncio.Task[Any]) -> None:
        self._releases.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.warning("Could not give back a problem that a cancelled claim won: %s", error)

    def _timed_out(self, args: Operation[Any]) -> Unavailable:
        message = f"{args.declaration.name} had no answer in {self._timeout:g} s. {self._link.last_failure}"
        if not isinstance(args, Write):
            return Unavailable(message, "Check that the server is running, and call again.")
        aimed = {"sessionId": session_id} if (session_id := getattr(args, "session_id", None)) else {}
        same = f"key={args.key!r}" + (f", session_id={session_id!r}" if session_id else "")
        return Unavailable(
            message, f"It may have been written. Repeat it with {same}.", key=args.key, **aimed
        )
