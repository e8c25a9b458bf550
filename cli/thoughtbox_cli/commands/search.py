"""`thoughtbox search`."""

import argparse

from thoughtbox_cli.names import find_branches, find_workspace
from thoughtbox_cli.paging import Fields, pages
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import indented, inline, print_json, tell
from thoughtbox_client import Client
from thoughtbox_reasoning.bylines import byline, mention

_STANDING = ("current", "posted", "live")


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    workspace = await find_workspace(client, arguments.workspace)
    branch = (await find_branches(client, workspace, arguments.branch))[0] if arguments.branch else None
    args = {"workspaceId": workspace.id, "query": arguments.query, "limit": arguments.limit}
    filters = {"kind": arguments.kind, "agent": arguments.agent, "branchId": branch}
    found: Fields = {}
    async for page in pages(client, "search", args | filters):
        found = page | {"hits": [*found.get("hits", ()), *page["hits"]][: arguments.limit]}
        if len(found["hits"]) == arguments.limit:
            break
    if arguments.json:
        print_json(found)
        return
    for warning in found.get("warnings", ()):
        tell(warning)
    for hit in found["hits"]:
        _show(hit)
    if not found["hits"]:
        print(inline(f"Nothing found in {workspace.name}."))


def _show(hit: Fields) -> None:
    # An author that has no handle comes in brackets.
    who = hit["author"] if hit["author"].startswith("(") else mention(hit["author"])
    author = byline(who, hit.get("delegate"))
    heading = [f"{hit['seq']:>5}", inline(author, "cyan"), inline(_place(hit))]
    if hit["status"] not in _STANDING:
        heading.append(inline(hit["status"], "yellow"))
    if record_id := hit.get(f"{hit['kind']}Id"):
        heading.append(inline(record_id, "dim"))
    print(*heading, sep="  ")
    print(indented(hit["snippet"], 7))


def _place(hit: Fields) -> str:
    if "thoughtNumber" not in hit:
        return str(hit["kind"])
    place = f"S{hit['thoughtNumber']} on {hit.get('branchId', 'main')}"
    return f"claim in {place}" if hit["kind"] == "claim" else f"thought {place}"
