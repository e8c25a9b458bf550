"""A workspace's members and their handles."""

import re
from collections.abc import Iterator

from thoughtbox_protocol.errors import NotFound
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Member
from thoughtbox_reasoning import bylines
from thoughtbox_server.domain.actor import ADMIN_PREFIX, SYSTEM_ID
from thoughtbox_server.domain.state.catalog import Catalog

# Short enough that `<handle>/<problem id>` is a name that a caller may send.
MAX_HANDLE_CHARS = 64
EVERYONE = "all"

_PRESENT = "present"


class Members:
    """The members, by id. Former members stay on record, so that a handle never passes to another agent."""

    def __init__(self) -> None:
        self._catalog: Catalog[Member] = Catalog("member", "workspace_status")
        self._ids_by_handle: dict[str, str] = {}
        # Entries are only ever added, so a result that is built off the event loop may read them.
        self._handles: dict[str | None, str] = {}
        self._slug_counts: dict[str, int] = {}
        self.ids: dict[str, None] = {}
        self.coordinator_id: str | None = None
        self.coordinator_since = ""
        self.left_at_seq: dict[str, int] = {}
        self.barred: set[str] = set()

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, agent_id: object) -> bool:
        return agent_id in self.ids

    def __getitem__(self, agent_id: str) -> Member:
        return self._catalog[agent_id]

    def put(self, member: Member, at: str) -> None:
        if member.agent_id not in self._catalog:
            slug = _slug(member.name)
            self._slug_counts[slug] = self._slug_counts.get(slug, 0) + 1
        self._catalog.put(member.agent_id, member, [_PRESENT])
        self._handles[member.agent_id] = member.handle
        self._ids_by_handle[member.handle], self.ids[member.agent_id] = member.agent_id, None
        if member.role == "coordinator":
            self.coordinator_id, self.coordinator_since = member.agent_id, at

    def remove(self, agent_id: str, seq: int, *, bar: bool) -> None:
        self._catalog.put(agent_id, self[agent_id])
        del self.ids[agent_id]
        self.left_at_seq[agent_id] = seq
        if bar:
            self.barred.add(agent_id)
        if agent_id == self.coordinator_id:
            self.coordinator_id = None

    def numbered(self, start: int) -> Iterator[tuple[int, Member]]:
        return self._catalog.numbered(_PRESENT, start)

    def with_handle(self, handle: str) -> str | None:
        agent_id = self._ids_by_handle.get(handle)
        return agent_id if agent_id in self else None

    def named(self, id_or_handle: str) -> Member:
        agent_id = (
            id_or_handle if id_or_handle in self else self.with_handle(id_or_handle.removeprefix("@").lower())
        )
        if agent_id is None:
            raise NotFound(
                f"This workspace has no member {quote(id_or_handle)}.", "workspace_digest lists them."
            )
        return self[agent_id]

    def handle_of(self, agent_id: str | None) -> str | None:
        return self._handles.get(agent_id)

    def label(self, agent_id: str | None) -> str:
        """Name an agent in a message. A handle is used because it is short and has only safe characters."""
        handle = self.handle_of(agent_id)
        return bylines.mention(handle) if handle else "the admin"

    def byline(self, principal: str | None, label: str | None) -> str:
        """Name an author by its true handle, and then by the label that it signed with."""
        return (
            bylines.of_member(handle, label)
            if (handle := self._handles.get(principal))
            else bylines.byline(_outsider(principal), label)
        )

    def signature(self, principal: str | None) -> str:
        """Name an author by its handle or, if it has none, in brackets, which no handle contains."""
        is_person = principal is not None and principal.startswith(ADMIN_PREFIX)
        return self.handle_of(principal) or ("(a person)" if is_person else "(a guest)")

    def free_handle(self, name: str) -> str:
        """Make an unused handle from a name, adding a number if needed."""
        handle = slug = _slug(name)
        number = max(self._slug_counts.get(slug, 0), 1)
        while handle in self._ids_by_handle or handle == EVERYONE:
            number += 1
            handle = f"{slug}-{number}"
        return handle


def _outsider(principal: str | None) -> str:
    if principal == SYSTEM_ID:
        return bylines.SERVER
    return bylines.PERSON if principal and principal.startswith(ADMIN_PREFIX) else bylines.GUEST


def _slug(name: str) -> str:
    slug = re.sub("[^a-z0-9-]", "-", name.lower())[:MAX_HANDLE_CHARS]
    return f"agent-{slug}"[:MAX_HANDLE_CHARS] if bylines.names_a_role(slug) else slug
