"""`thoughtbox report`."""

import argparse
import sys

from thoughtbox_cli.commands.report.outcome import read_outcome
from thoughtbox_cli.commands.report.sections import Report
from thoughtbox_cli.names import find_workspace
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import print_json
from thoughtbox_client import Client


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    workspace = await find_workspace(client, arguments.workspace, or_archived=True)
    markdown = Report(await read_outcome(client, workspace.id)).markdown()
    if arguments.json:
        print_json({"workspaceId": workspace.id, "markdown": markdown})
    else:
        # Markdown files are UTF-8, whatever the locale.
        sys.stdout.buffer.write(markdown.encode())
