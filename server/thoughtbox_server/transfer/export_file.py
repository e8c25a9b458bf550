"""Reading an export file, which is untrusted input. `verify` and `import` apply the same checks."""

import msgspec

from thoughtbox_protocol.errors import ThoughtboxError
from thoughtbox_protocol.events import Event, MessagePosted, ThoughtAdded, decode_event
from thoughtbox_protocol.fields import LOG_ID
from thoughtbox_protocol.plain import check_plain
from thoughtbox_server.domain.state import State
from thoughtbox_server.engine.batch import MAX_EVENT_BYTES
from thoughtbox_server.storage.damage import LogVerifier
from thoughtbox_server.storage.ports import Entry
from thoughtbox_server.transfer.event_checks import faults_in_event, faults_in_values
from thoughtbox_server.transfer.framing import EXPORT, BadFile, Fields, FileReader


class ExportReader:
    """Replays the file line by line. It keeps the state, and no event."""

    def __init__(self) -> None:
        self.lines = FileReader(EXPORT)
        self.state = State("")
        self._verifier = LogVerifier()
        self._claim_ids: set[str] = set()

    @property
    def checked(self) -> int:
        return self._verifier.result().checked

    @property
    def redacted(self) -> tuple[int, ...]:
        return self._verifier.result().redacted

    @property
    def origin(self) -> str:
        """The id of the store that issued the file's agent ids."""
        return str(self.lines.header.get("storeId") or self.state.log_id)

    def feed(self, line: str) -> tuple[Event, Entry] | None:
        if (fields := self.lines.feed(line)) is None:
            return None
        place = {"line": self.lines.line_number, "seq": self.state.position.seq + 1}
        try:
            return self._replay(fields)
        except BadFile as fault:
            fault.place = place | fault.place
            raise

    def finish(self) -> None:
        self.lines.finish()
        if broken := self._verifier.result().first_broken:
            raise BadFile(**msgspec.to_builtins(broken))
        if self.state.workspace is None:
            raise BadFile("No event of the file creates a workspace.")
        if self.state.workspace.private != bool(self.state.invite_hash):
            raise BadFile("A workspace has an invite if it is private, and only then.")

    def _replay(self, fields: Fields) -> tuple[Event, Entry]:
        if not self.state.log_id:
            self._begin(self.lines.header)
        event, entry = _read_event(fields)
        if event.seq != self.state.position.seq + 1:
            raise BadFile(f"Event {self.state.position.seq + 1} is missing: the next is {event.seq}.")
        _refuse(next(faults_in_event(self.state, event), None))
        self._verifier.feed([entry])
        if broken := self._verifier.first_broken:
            raise BadFile(**msgspec.to_builtins(broken))
        self._take_claim_ids(event)
        try:
            self.state.apply(event)
        except Exception:
            raise BadFile("The event does not fit the events before it.") from None
        self.state.size_bytes += len(entry.body)
        return event, entry

    def _begin(self, header: Fields) -> None:
        log_id, store_id = header.get("workspaceId"), header.get("storeId")
        if not all(isinstance(each, str) and LOG_ID.fullmatch(each) for each in (log_id, store_id or log_id)):
            raise BadFile("The header's workspaceId and storeId must be UUIDs.")
        self.state = State(str(log_id))

    def _take_claim_ids(self, event: Event) -> None:
        for claim in event.data.claims if isinstance(event, ThoughtAdded | MessagePosted) else ():
            if claim.claim_id in self._claim_ids:
                raise BadFile("Two claims have the same id.")
            self._claim_ids.add(claim.claim_id)


def _read_event(fields: Fields) -> tuple[Event, Entry]:
    try:
        check_plain(fields, "The event")
        # Written afresh, so that every reader of the log sees the very values that were checked.
        body = msgspec.json.encode(fields)
        event = decode_event(body)
    except ThoughtboxError as error:
        raise BadFile(error.message) from None
    except ValueError as error:
        raise BadFile(f"This is no event that this release knows: {str(error)[:200]}.") from None
    if len(body) > MAX_EVENT_BYTES:
        raise BadFile(f"The event has {len(body):,} bytes; the limit is {MAX_EVENT_BYTES:,}.")
    _refuse(next(faults_in_values(fields), None))
    return event, Entry(event.seq, event.mark, body)


def _refuse(fault: str | None) -> None:
    if fault:
        raise BadFile(fault)
