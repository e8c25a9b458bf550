"""`thoughtbox export`."""

import argparse
from collections.abc import AsyncIterator

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.names import find_workspace
from thoughtbox_cli.output import STANDARD_OUTPUT, destination, json_output
from thoughtbox_cli.paging import Fields
from thoughtbox_cli.progress import Progress
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import counted, print_json, tell
from thoughtbox_client import Client
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_server.domain.position import Position
from thoughtbox_server.transfer.framing import EXPORT, Writer


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    workspace = await find_workspace(client, arguments.workspace, or_archived=True)
    store_id = (await client.hello()).store_id
    first = await client.read_events(workspace_id=workspace.id, limit=1)
    writer = Writer(EXPORT)
    with json_output(arguments.output) as write, Progress("Exporting", "events", first.seq) as progress:
        write(writer.header(workspaceId=workspace.id, name=workspace.name, storeId=store_id))
        async for event in _events(client, workspace.id, Position(first.seq, first.mark)):
            write(writer.line(event))
            progress.advance()
        write(writer.trailer())
    tell(f"exported {counted(writer.count, 'event')} of {workspace.name} to {destination(arguments.output)}.")
    if arguments.json and arguments.output != STANDARD_OUTPUT:
        print_json({"workspaceId": workspace.id, "seq": first.seq, "file": arguments.output})


async def _events(client: Client, workspace_id: str, head: Position) -> AsyncIterator[Fields]:
    """Ending on the mark that the head had at the start shows that all the pages are of one history."""
    seq, mark = 0, ""
    while seq < head.seq:
        limit = min(MAX_PAGE_ITEMS, head.seq - seq)
        page = await client.read_events(workspace_id=workspace_id, since=seq, limit=limit)
        if not page.events:
            break
        for event in page.events:
            yield event
        seq, mark = page.events[-1]["seq"], page.events[-1]["mark"]
    if (seq, mark) != head:
        raise Failure("the server lost history during the export. Run it again.", code="history_changed")
