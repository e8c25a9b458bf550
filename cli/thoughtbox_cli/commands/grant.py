"""`thoughtbox grant`."""

import argparse

from thoughtbox_cli.names import find_workspace
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import print_json, tell
from thoughtbox_client import Client
from thoughtbox_protocol.tokens import new_token


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    if arguments.view_all:
        made = await client.call("create_server_viewer", name=arguments.name)
    elif arguments.view is not None:
        workspace = await find_workspace(client, arguments.view, or_archived=True)
        made = await client.call("create_viewer", workspaceId=workspace.id, name=arguments.name)
    else:
        # Given no token, the SDK would make one and keep a copy on this machine.
        made = await client.call("register", name=arguments.name, token=new_token())
    holder_id = made.get("viewerId") or made["agentId"]
    if arguments.json:
        print_json({"holderId": holder_id, "token": made["token"]})
        return
    print(made["token"], flush=True)
    tell(
        "this token is shown once. Its holder sets THOUGHTBOX_TOKEN to it, or unlocks the dashboard with it."
    )
    tell(f"to end it: thoughtbox call revoke_token holderId={holder_id}")
