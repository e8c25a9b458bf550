"""`thoughtbox verify`."""

import argparse
import os
from pathlib import Path

from thoughtbox_cli import exit_codes
from thoughtbox_cli.files import STANDARD_INPUT, label
from thoughtbox_cli.names import find_workspace
from thoughtbox_cli.paging import Fields
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.session_folder import MANIFEST
from thoughtbox_cli.terminal import counted, indented, inline, print_json
from thoughtbox_client import Client


def run(arguments: argparse.Namespace) -> int | None:
    if not _is_file(arguments.workspace):
        return _ask_server(arguments)
    from thoughtbox_cli.commands.verify_file import verify_file

    return _show(label(arguments.workspace), *verify_file(arguments.workspace), arguments.json)


def _is_file(typed: str | None) -> bool:
    if not typed:
        return False
    # Only a session's folder counts, since a project's may well share its name with a workspace.
    # Unlike Path's, these two answer for a name that is too long to be a file's.
    path = Path(typed, MANIFEST) if os.path.isdir(typed) else typed  # noqa: PTH112
    exists = os.path.exists(path)  # noqa: PTH110
    return exists or typed == STANDARD_INPUT or typed.lower().endswith((".json", ".jsonl"))


@with_client
async def _ask_server(client: Client, arguments: argparse.Namespace) -> int:
    workspace = await find_workspace(client, arguments.workspace)
    result = await client.call("verify", workspaceId=workspace.id)
    verdict = f"the hash chains are whole ({counted(result['checked'], 'thought')} checked)."
    return _show(workspace.name, result, verdict, arguments.json)


def _show(name: str, result: Fields, verdict: str, as_json: bool) -> int:
    if as_json:
        print_json(result)
    elif result["valid"]:
        print(inline(f"{name}: {verdict}", "green"))
        if redacted := result.get("redacted"):
            seqs = ", ".join(map(str, redacted))
            print(
                indented(
                    f"Redacted, so not recomputed: {counted(len(redacted), 'thought')}, at seq {seqs}.", 2
                )
            )
    else:
        _show_break(name, result["firstBroken"])
    return exit_codes.OK if result["valid"] else exit_codes.FOUND


def _show_break(name: str, broken: Fields) -> None:
    words = {"line": "line", "node": "node", "seq": "event"}
    place = ", ".join(f"{word} {broken[key]}" for key, word in words.items() if key in broken) or "its end"
    if "thoughtNumber" in broken:
        place += f", thought {broken['thoughtNumber']} of {broken.get('branchId', 'main')}"
    print(inline(f"{name}: BROKEN at {place}", "red"))
    print(indented(broken["reason"], 2))
    for side in ("expected", "actual"):
        if side in broken:
            print(inline(f"  {side:<9}{broken[side]}"))
