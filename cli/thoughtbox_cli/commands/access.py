"""`thoughtbox access`."""

import argparse

from thoughtbox_cli.names import SHORT_ID_CHARS
from thoughtbox_cli.paging import Fields, read_all
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import Cell, inline, print_json, table
from thoughtbox_client import Client


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    everyone = (await read_all(client, "list_access"))["holders"]
    holders = [each for each in everyone if arguments.all or each["hasToken"]]
    holders.sort(key=lambda each: each["madeAt"])
    if arguments.json:
        print_json({"holders": holders})
    elif holders:
        heading: list[Cell] = [
            (word, "dim") for word in ("ID", "NAME", "IS", "MADE", "BY", "LAST CALL (UTC)")
        ]
        print(table([heading, *map(_row, holders)]))
        print(inline("End one with: thoughtbox call revoke_token holderId=ID", "dim"))
    else:
        print("Nobody has a token. `thoughtbox grant NAME` makes one.")


def _row(holder: Fields) -> list[Cell]:
    kind, views = holder["kind"], holder.get("views")
    if views:
        kind += f" of {'all' if views == '*' else views[:SHORT_ID_CHARS]}"
    if not holder["hasToken"] and holder["kind"] != "delegate":
        kind += ", no token"
    unnamed_maker = "an import" if holder.get("imported") else "not recorded" if views else "itself"
    last_call = holder.get("lastCallAt", "none")[:16].replace("T", " ")
    return [
        holder["holderId"],
        (holder["name"], "cyan"),
        kind,
        holder["madeAt"][:10],
        holder.get("madeBy", unnamed_maker),
        (f"{last_call}, online", "green") if holder["online"] else last_call,
    ]
