"""`thoughtbox conflicts`."""

import argparse

from thoughtbox_cli import exit_codes
from thoughtbox_cli.claim_words import assertion, place_of
from thoughtbox_cli.names import Named, find_workspace
from thoughtbox_cli.paging import Fields, read_all
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import counted, indented, inline, print_json
from thoughtbox_client import Client
from thoughtbox_reasoning.bylines import quoted


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> int:
    workspace = await find_workspace(client, arguments.workspace)
    status = None if arguments.all else "open"
    listed = await read_all(client, "list_conflicts", workspaceId=workspace.id, status=status)
    open_count = sum(each["status"] == "open" for each in listed["conflicts"])
    if arguments.json:
        print_json(listed)
    else:
        for conflict in listed["conflicts"]:
            _show(conflict)
        _sum_up(workspace, open_count)
    return exit_codes.FOUND if open_count else exit_codes.OK


def _show(conflict: Fields) -> None:
    heading = f"{conflict['status'].upper()}: {conflict['type']}, {conflict['certainty']}"
    style = "red" if conflict["status"] == "open" else "green"
    print(inline(heading, style), inline(f" conflict {conflict['conflictId']}", "dim"))
    for claim in conflict["claims"]:
        author = claim.get("author") or quoted(claim.get("agentName", ""))
        print(" ", inline(author, "cyan"), inline(_place(claim)), inline(f" claim {claim['claimId']}", "dim"))
        print(indented(assertion(claim), 6, "bold"))
    if (unlisted := conflict["claimCount"] - len(conflict["claims"])) > 0:
        print(f"  and {counted(unlisted, 'more claim')}")
    resolution = conflict.get("resolution")
    print(indented(quoted(resolution) if resolution else conflict["explanation"], 2), end="\n\n")


def _place(claim: Fields) -> str:
    chain, number = place_of(claim) or (None, None)
    place = f"at S{number} on {chain}" if chain else "in a message"
    return place if claim["status"] == "live" else f"{place} ({claim['status']})"


def _sum_up(workspace: Named, open_count: int) -> None:
    if not open_count:
        print(inline(f"No open conflicts in {workspace.name}.", "green"))
        return
    print(inline(f"{counted(open_count, 'open conflict')} in {workspace.name}. To settle one:"))
    print(
        inline(
            f"  thoughtbox call resolve_conflict workspace={workspace.id} conflictId=ID keep=CLAIM reason=WHY"
        )
    )
