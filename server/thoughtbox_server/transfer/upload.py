"""Importing an export file. It is checked as it arrives, and spooled to a temporary file until it is complete."""

import asyncio
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import PreconditionFailed, TooLarge
from thoughtbox_protocol.limits import MAX_FRAME_BYTES, MAX_LIST_ITEMS
from thoughtbox_protocol.operations.data import Imported
from thoughtbox_protocol.plain import quote
from thoughtbox_server.domain.position import START
from thoughtbox_server.identity.agents import Agent, Agents, is_reserved
from thoughtbox_server.storage.indexes import IndexEntry, Indexes, index_entries_for
from thoughtbox_server.storage.ports import Entry, Logs, StaleHead
from thoughtbox_server.transfer.export_file import ExportReader
from thoughtbox_server.transfer.framing import BadFile

# Escapes can make a line six times as long as its event.
MAX_LINE_CHARS = 8 * MAX_FRAME_BYTES
MAX_IDS_NAMED = 5


class Upload:
    def __init__(self, logs: Logs, indexes: Indexes, agents: Agents, max_bytes: int) -> None:
        self.is_done = False
        self._logs = logs
        self._indexes = indexes
        self._agents = agents
        self._max_bytes = max_bytes
        self._reader = ExportReader()
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - it outlasts this call
        self._unended_line = ""
        self._index_entries: dict[IndexEntry, None] = {}
        self._authors: dict[str, Agent] = {}

    async def close(self) -> None:
        self._spool.close()

    async def take(self, text: str) -> None:
        """Check and spool the next part of the file."""
        had_id = bool(self._reader.state.log_id)
        await asyncio.to_thread(self._take, text)
        if self._reader.state.log_id and not had_id:
            await self._require_free_id()
        size_bytes, limit = self._reader.state.size_bytes, self._max_bytes
        if limit and size_bytes > limit:
            raise TooLarge(
                f"This workspace holds more than the limit of {limit:,} bytes.",
                "Have the server started with a higher --max-workspace-bytes.",
                limit=limit,
            )

    async def store(self, *, trust_ids: bool) -> Imported:
        """After the last part, install the log, with its index entries and its agents' ids."""
        self.is_done = True
        if self._unended_line:
            await self.take("\n")
        self._reader.finish()
        state = self._reader.state
        assert state.workspace is not None
        await self._require_free_id()
        reserved = await self._reserve_ids(trust_ids)
        await self._indexes.record_unless_taken(self._index_entries)
        try:
            await self._logs.install(state.log_id, self._entries())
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
                self._index_entries.update(dict.fromkeys(index_entries_for(self._reader.state.log_id, event)))
                self._note_agents(event)
        if len(self._unended_line) > MAX_LINE_CHARS:
            line_number = self._reader.lines.line_number + 1
            raise BadFile(f"The line has more than {MAX_LINE_CHARS:,} characters.", line=line_number)

    def _note_agents(self, event: events.Event) -> None:
        for agent_id, parent_id in ((event.agent_id, event.on_behalf_of), (event.on_behalf_of, None)):
            if agent_id and agent_id not in self._authors:
                name = event.agent_name if agent_id == event.agent_id else None
                self._note(agent_id, name or agent_id, event.at, parent_id=parent_id)
        if isinstance(event, events.WorkspaceCreated | events.AgentJoined):
            for member in event.data.agents if isinstance(event, events.WorkspaceCreated) else [event.data]:
                self._note(member.agent_id, member.name, event.at, profile=member.profile)

    def _note(self, agent_id: str, name: str, at: str, **more: Any) -> None:
        if not is_reserved(agent_id):
            self._authors[agent_id] = Agent(
                agent_id=agent_id, name=name, registered_at=at, origin=self._reader.origin, **more
            )

    def _entries(self) -> Iterator[Entry]:
        self._spool.seek(0)
        for line in self._spool:
            position = msgspec.json.decode(line, type=_EntryPosition)
            yield Entry(position.seq, position.mark, line.removesuffix(b"\n"))

    async def _require_free_id(self) -> None:
        log_id = self._reader.state.log_id
        if (await self._logs.heads([log_id]))[log_id] != START:
            raise _exists(log_id)

    async def _reserve_ids(self, trust_ids: bool) -> list[str]:
        """Reserve the ids of the file's agents, and return those that have no token on this server yet."""
        agents, origin, members = self._agents, self._reader.origin, self._reader.state.members
        is_from_here = origin == await self._indexes.store_id()

        def is_the_member(agent: Agent) -> bool:
            # A store that was restored keeps its id, and forgets the agents that came after its backup.
            was_here = is_from_here and agent.registered_at <= members[agent.agent_id].joined_at
            return trust_ids or was_here or agent.origin == origin

        def refuse_id_clashes(stored: Sequence[Agent | None]) -> None:
            in_workspace = (each for each in stored if each and each.agent_id in members)
            if clashes := [each.agent_id for each in in_workspace if not is_the_member(each)]:
                raise _ids_taken(clashes)

        # First without writing, so that a refusal leaves nothing; then again, for whoever registered meanwhile.
        refuse_id_clashes([await agents.find(agent_id) for agent_id in self._authors])
        stored = [await agents.reserve(agent) for agent in self._authors.values()]
        refuse_id_clashes(stored)
        return [each.agent_id for each in stored if not (each.token_hash or each.parent_id)]


class _EntryPosition(msgspec.Struct):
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
