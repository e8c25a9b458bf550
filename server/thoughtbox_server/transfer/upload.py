"""Files that cross a connection in numbered parts. One that fails, or is left waiting, is thrown away.

An export on its way in. It is checked as it comes, and waits in a nameless file until it is whole.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import msgspec

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import HistoryChanged, PreconditionFailed, TooLarge, Unavailable
from thoughtbox_protocol.limits import MAX_FRAME_BYTES, MAX_LIST_ITEMS
from thoughtbox_protocol.operations.data import Imported
from thoughtbox_protocol.plain import quote
from thoughtbox_server.domain.position import START
from thoughtbox_server.identity.agents import Agent, is_reserved
from thoughtbox_server.identity.caller import Caller
from thoughtbox_server.node import Node
from thoughtbox_server.storage.indexes import IndexEntry, index_entries_for
from thoughtbox_server.storage.ports import Entry, StaleHead
from thoughtbox_server.transfer.export_file import ExportReader
from thoughtbox_server.transfer.framing import BadFile

MAX_TRANSFERS = 16
IDLE_S = 120.0

_START_AGAIN = "Run it again, from the start."


class Transfer(Protocol):
    is_done: bool

    async def close(self) -> None: ...


T = TypeVar("T", bound=Transfer)


@dataclass
class _Waiting(Generic[T]):
    transfer: T
    next_part: int
    expiry: asyncio.Task[None]


class Transfers(Generic[T]):
    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._waiting: dict[Caller, _Waiting[T]] = {}
        self._busy_count = 0

    @asynccontextmanager
    async def part(self, caller: Caller, number: int, begin: Callable[[], T]) -> AsyncIterator[T]:
        transfer = await self._resume(caller, number) or self._begin(number, begin)
        goes_on = False
        self._busy_count += 1
        try:
            yield transfer
            goes_on = not transfer.is_done
        except (Unavailable, HistoryChanged, OSError) as error:
            # Not `unavailable`, which would tell the client to repeat this part alone.
            cause = error.strerror if isinstance(error, OSError) else error.message
            raise PreconditionFailed(f"The {self._noun} broke off: {cause}", _START_AGAIN) from None
        finally:
            self._busy_count -= 1
            if goes_on:
                self._waiting[caller] = _Waiting(
                    transfer, number + 1, asyncio.create_task(self._expire(caller))
                )
            else:
                await transfer.close()

    async def _resume(self, caller: Caller, number: int) -> T | None:
        if waiting := self._waiting.pop(caller, None):
            waiting.expiry.cancel()
            if waiting.next_part == number:
                return waiting.transfer
            await waiting.transfer.close()
        return None

    def _begin(self, number: int, begin: Callable[[], T]) -> T:
        if number:
            raise PreconditionFailed(
                f"The {self._noun} broke off: its connection was lost, it waited more than {IDLE_S:g} s, "
                f"or part {number} is not the next.",
                _START_AGAIN,
            )
        if len(self._waiting) + self._busy_count >= MAX_TRANSFERS:
            raise TooLarge(
                f"A node has at most {MAX_TRANSFERS} {self._noun}s under way.",
                f"Let one finish. One that was abandoned ends after {IDLE_S:g} s.",
            )
        return begin()

    async def _expire(self, caller: Caller) -> None:
        await asyncio.sleep(IDLE_S)
        await self._waiting.pop(caller).transfer.close()


# Escapes can make a line six times as long as its event.
MAX_LINE_CHARS = 8 * MAX_FRAME_BYTES
MAX_IDS_NAMED = 5


class Upload:
    def __init__(self, node: Node) -> None:
        self.is_done = False
        self._node = node
        self._reader = ExportReader()
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - it outlasts this call
        self._unended_line = ""
        self._indexes: dict[IndexEntry, None] = {}
        self._agents: dict[str, Agent] = {}

    async def close(self) -> None:
        self._spool.close()

    async def take(self, text: str) -> None:
        had_id = bool(self._reader.state.log_id)
        await asyncio.to_thread(self._take, text)
        if self._reader.state.log_id and not had_id:
            await self._require_free_id()
        size_bytes, limit = self._reader.state.size_bytes, self._node.settings.max_workspace_bytes
        if limit and size_bytes > limit:
            raise TooLarge(
                f"This workspace holds more than the limit of {limit:,} bytes.",
                "Have the server started with a higher --max-workspace-bytes.",
                limit=limit,
            )

    async def store(self, *, trust_ids: bool) -> Imported:
        self.is_done = True
        if self._unended_line:
            await self.take("\n")
        self._reader.finish()
        state = self._reader.state
        assert state.workspace is not None
        await self._require_free_id()
        reserved = await self._reserve_ids(trust_ids)
        await self._node.indexes.record_unless_taken(self._indexes)
        try:
            await self._node.stores.logs.install(state.log_id, self._entries())
        except StaleHead:
            raise _exists(state.log_id) from None
        return Imported(
            workspace_id=state.log_id,
            name=state.workspace.name,
            reserved=tuple(reserved[:MAX_LIST_ITEMS]),
            reserved_count=len(reserved),
            seq=state.position.seq,
            mark=state.position.mark,
        )

    def _take(self, text: str) -> None:
        *lines, self._unended_line = (self._unended_line + text).split("\n")
        for line in lines:
            if found := self._reader.feed(line):
                event, entry = found
                self._spool.write(entry.body + b"\n")
                self._indexes.update(dict.fromkeys(index_entries_for(self._reader.state.log_id, event)))
                self._note_agents(event)
        if len(self._unended_line) > MAX_LINE_CHARS:
            line_number = self._reader.lines.line_number + 1
            raise BadFile(f"The line has more than {MAX_LINE_CHARS:,} characters.", line=line_number)

    def _note_agents(self, event: events.Event) -> None:
        for agent_id, parent_id in ((event.agent_id, event.on_behalf_of), (event.on_behalf_of, None)):
            if agent_id and agent_id not in self._agents:
                name = event.agent_name if agent_id == event.agent_id else None
                self._note(agent_id, name or agent_id, event.at, parent_id=parent_id)
        if isinstance(event, events.WorkspaceCreated | events.AgentJoined):
            for member in event.data.agents if isinstance(event, events.WorkspaceCreated) else [event.data]:
                self._note(member.agent_id, member.name, event.at, profile=member.profile)

    def _note(self, agent_id: str, name: str, at: str, **more: Any) -> None:
        if not is_reserved(agent_id):
            self._agents[agent_id] = Agent(
                agent_id=agent_id, name=name, registered_at=at, origin=self._reader.origin, **more
            )

    def _entries(self) -> Iterator[Entry]:
        self._spool.seek(0)
        for line in self._spool:
            place = msgspec.json.decode(line, type=_Place)
            yield Entry(place.seq, place.mark, line.removesuffix(b"\n"))

    async def _require_free_id(self) -> None:
        log_id = self._reader.state.log_id
        if (await self._node.stores.logs.heads([log_id]))[log_id] != START:
            raise _exists(log_id)

    async def _reserve_ids(self, trust_ids: bool) -> list[str]:
        """Returns the ids that wait for a token."""
        agents, origin, members = self._node.agents, self._reader.origin, self._reader.state.members
        is_from_here = origin == await self._node.indexes.store_id()

        def is_the_member(agent: Agent) -> bool:
            # A store that was restored keeps its id, and forgets the agents that came after its backup.
            was_here = is_from_here and agent.registered_at <= members[agent.agent_id].joined_at
            return trust_ids or was_here or agent.origin == origin

        def refuse_namesakes(standing: Sequence[Agent | None]) -> None:
            placed = (each for each in standing if each and each.agent_id in members)
            if namesakes := [each.agent_id for each in placed if not is_the_member(each)]:
                raise _ids_taken(namesakes)

        # First without writing, so that a refusal leaves nothing; then again, for whoever registered meanwhile.
        refuse_namesakes([await agents.find(agent_id) for agent_id in self._agents])
        standing = [await agents.reserve(agent) for agent in self._agents.values()]
        refuse_namesakes(standing)
        return [each.agent_id for each in standing if not (each.token_hash or each.parent_id)]


class _Place(msgspec.Struct):
    seq: int
    mark: str


def _exists(log_id: str) -> PreconditionFailed:
    return PreconditionFailed(
        f"The workspace {log_id} exists on this server already.",
        "To replace it, call delete_workspace first.",
    )


def _ids_taken(agent_ids: list[str]) -> PreconditionFailed:
    more = f" and {len(agent_ids) - MAX_IDS_NAMED:,} more" if len(agent_ids) > MAX_IDS_NAMED else ""
    return PreconditionFailed(
        "Agents here have the ids of members of this workspace, and would get their places: "
        f"{', '.join(map(quote, agent_ids[:MAX_IDS_NAMED]))}{more}.",
        "If they are the same agents, import with --trust-ids (trustIds).",
    )
