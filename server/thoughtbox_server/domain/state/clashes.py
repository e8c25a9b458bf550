"""The clashes between members' worktrees."""

from collections.abc import Iterator

from thoughtbox_protocol.records import Clash
from thoughtbox_server.domain.state.catalog import Catalog

OPEN = "open"


class Clashes:
    def __init__(self) -> None:
        self.catalog: Catalog[Clash] = Catalog("clash", "list_clashes")

    def put(self, clash: Clash) -> None:
        tags = [OPEN, *((OPEN, each) for each in clash.agent_ids)] if clash.status == OPEN else []
        self.catalog.put(clash.clash_id, clash, tags)

    def open_of(self, agent_id: str) -> Iterator[Clash]:
        return self.catalog.tagged((OPEN, agent_id))
