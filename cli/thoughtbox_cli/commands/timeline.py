"""`thoughtbox timeline`."""

import argparse

from thoughtbox_cli.claim_words import assertion
from thoughtbox_cli.names import find_workspace
from thoughtbox_cli.paging import Fields, joined, pages, read_all
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import print_json, styled
from thoughtbox_client import Client
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_reasoning import render_timeline
from thoughtbox_reasoning.render import FALLEN_STATUSES, FallenClaim, FallenClaims
from thoughtbox_reasoning.thoughts import MAIN


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    workspace = await find_workspace(client, arguments.workspace)
    timeline = pages(client, "timeline", {"workspaceId": workspace.id, "limit": MAX_PAGE_ITEMS})
    statuses = {
        claim["claimId"]: status
        for status in FALLEN_STATUSES
        for claim in (await read_all(client, "list_claims", workspaceId=workspace.id, status=status))[
            "claims"
        ]
    }
    if arguments.json:
        print_json(await joined(timeline) | {"fallenClaims": statuses})
        return
    is_empty = True
    async for page in timeline:
        # Drawn here, because the server's own drawing cuts a long thought short.
        for thought in page["thoughts"]:
            signed = thought | {"agentName": thought["author"]} if "author" in thought else thought
            heading, _, text = render_timeline([signed], _fallen(thought, statuses)).partition("\n")
            print(f"{styled(heading, 'cyan')}\n{text}")
            is_empty = False
    if is_empty:
        print("No thoughts yet.")


def _fallen(thought: Fields, statuses: dict[str, str]) -> FallenClaims:
    claims = [
        FallenClaim(each["claimId"], statuses[each["claimId"]], assertion(each))
        for each in thought["claims"]
        if each["claimId"] in statuses
    ]
    return {(thought.get("branchId") or MAIN, thought["thoughtNumber"]): claims}
