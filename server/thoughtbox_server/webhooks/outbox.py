"""The messages that wait to be sent, in the directory, in the order in which they are due.

Like an index entry, a message is stored before its event and checked against the log when it is read. So a crash
neither loses a message nor sends one for a write that did not happen.

A message holds no text that an agent wrote. That is read from the log at each attempt, so a redaction reaches it.
"""

import asyncio
import contextlib
import hashlib
import uuid
from collections.abc import AsyncIterator, Awaitable

import msgspec
from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.limits import DEFAULT_PAGE_ITEMS
from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.attention import raised_by, seq_of_text, text_in
from thoughtbox_server.domain.position import Position
from thoughtbox_server.engine.batch import Batch
from thoughtbox_server.storage.damage import Damaged, event_of
from thoughtbox_server.storage.ports import Stores
from thoughtbox_server.webhooks.messages import Subject, body_of

# A write that has not reached its log after this long never will.
COMMIT_PATIENCE_S = 600

_NAMESPACE = "webhooks"


class Message(msgspec.Struct, frozen=True):
    id: str
    log_id: str
    position: Position
    subject: Subject
    due_ms: int
    failures: int = 0

    @property
    def key(self) -> str:
        return f"{self.due_ms:015} {self.position.seq:015} {self.id}"


class Outbox:
    def __init__(self, stores: Stores, lease_s: float, *, is_shared: bool) -> None:
        self._directory = stores.directory
        self._logs = stores.logs
        self._lease_s = lease_s
        self._is_shared = is_shared
        self._node_id = uuid.uuid4().bytes

    def note(self, batch: Batch) -> Awaitable[None] | None:
        """Called before each commit. Most raise nothing, and then the store is not touched."""
        workspace, messages = batch.state.workspace, []
        if workspace is None:
            return None
        for event, item in raised_by(batch.state, batch.events):
            digest = hashlib.sha256(f"{workspace.id} {event.seq} {event.mark} {item.id}".encode()).hexdigest()
            position, text_seq = Position(event.seq, event.mark), seq_of_text(batch.state, event, item)
            subject = Subject(
                workspace.id, workspace.name, event.seq, event.at, replace(item, text=""), text_seq
            )
            messages.append(Message(f"msg_{digest[:32]}", batch.state.log_id, position, subject, now_ms()))
        return self._put(*messages) if messages else None

    async def take_due(self) -> AsyncIterator[Message]:
        """Yield each message that is due, for this node alone to send, and then to `remove` or `postpone`."""
        after = None
        while page := await self._directory.scan(_NAMESPACE, after, DEFAULT_PAGE_ITEMS):
            for _, stored in page:
                message = msgspec.json.decode(stored, type=Message)
                if message.due_ms > now_ms():
                    return
                if (
                    await self._is_committed(message)
                    and not await self._is_being_redacted(message.log_id)
                    and await self._take_lease(message)
                ):
                    yield message
            after = page[-1][0]

    async def body(self, message: Message) -> bytes:
        """If the event is damaged, the message goes without its text, since a person is still needed."""
        event = await self._event(message.log_id, message.subject.text_seq)
        return body_of(message.subject, text_in(event) if event else "")

    async def remove(self, message: Message) -> None:
        await self._directory.delete(_NAMESPACE, message.key)

    async def postpone(self, message: Message, delay_s: float) -> None:
        due_ms = now_ms() + int(delay_s * 1000)
        await self._put(replace(message, due_ms=due_ms, failures=message.failures + 1))
        await self.remove(message)

    async def _put(self, *messages: Message) -> None:
        await asyncio.gather(
            *(self._directory.put(_NAMESPACE, each.key, msgspec.json.encode(each)) for each in messages)
        )

    async def _is_committed(self, message: Message) -> bool:
        """Also removes a message whose write failed, or whose workspace has been deleted."""
        found = await self._logs.read(message.log_id, after=message.position.seq - 1, limit=1, max_bytes=0)
        if found and found[0].position == message.position:
            return True
        if found or now_ms() - message.due_ms > COMMIT_PATIENCE_S * 1000:
            await self.remove(message)
        return False

    async def _is_being_redacted(self, log_id: str) -> bool:
        """A log takes no other write until its redaction is finished, so only the last event need be read."""
        head = (await self._logs.heads([log_id]))[log_id]
        return isinstance(await self._event(log_id, head.seq), events.RedactionStarted)

    async def _event(self, log_id: str, seq: int) -> events.Event | None:
        with contextlib.suppress(Damaged):
            for entry in await self._logs.fetch(log_id, [seq], 0):
                return event_of(entry)
        return None

    async def _take_lease(self, message: Message) -> bool:
        """It needs no release, since the next attempt has another key."""
        if not self._is_shared:
            return True
        name = f"webhook {message.key}"
        holder = await self._directory.put_if_absent_expiring(name, self._node_id, self._lease_s)
        return holder == self._node_id and await self._directory.get(_NAMESPACE, message.key) is not None
