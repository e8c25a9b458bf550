"""`thoughtbox import`."""

import argparse
import asyncio
from collections.abc import Iterable, Iterator

from thoughtbox_cli.data_files import DataFile
from thoughtbox_cli.failure import Failure, Misuse
from thoughtbox_cli.progress import Progress
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import counted, inline, print_json, tell
from thoughtbox_client import Client
from thoughtbox_protocol import InvalidArgs
from thoughtbox_protocol.limits import MAX_TEXT_BYTES
from thoughtbox_protocol.operations.data import Imported
from thoughtbox_server.transfer.framing import BACKUP, EXPORT, BadFile

# Within a text's limit even if every character takes a six-byte escape.
PART_CHARS = MAX_TEXT_BYTES // 6


@with_client
async def run(client: Client, arguments: argparse.Namespace) -> None:
    file = DataFile.open(arguments.file)
    try:
        imported = await _send(client, _as_export(file, arguments.private), arguments.trust_ids)
    except BadFile as fault:
        raise file.failure(fault, "Nothing was imported.") from None
    except InvalidArgs as error:
        raise Failure(f"{file.name}: {error}", code="unreadable", details=error.details) from None
    if arguments.json:
        print_json(
            {
                "workspaceId": imported.workspace_id,
                "name": imported.name,
                "seq": imported.seq,
                "reserved": imported.reserved,
                "reservedCount": imported.reserved_count,
            }
        )
        return
    print(inline(f"Imported {imported.name} ({imported.workspace_id}): {counted(imported.seq, 'event')}."))
    if file.format is None:
        way_in = (
            "It is private: reset_invite gives its invite." if arguments.private else "Any agent can join it."
        )
        print(f"{way_in} The first to join becomes its coordinator.")
    _show_reserved(imported)


def _as_export(file: DataFile, private: bool) -> Iterable[str]:
    if file.format == BACKUP:
        raise Failure(
            f"{file.name} is a backup of a whole server. Use `thoughtbox restore`.", code="unreadable"
        )
    if file.format == EXPORT:
        if private:
            raise Misuse(
                "--private is for a session's JSON. An exported workspace stays as private as it was."
            )
        return file.lines
    from thoughtbox_server.transfer.session_file import SessionFile

    return SessionFile(file.text()).as_export(tell, private=private)


async def _send(client: Client, lines: Iterable[str], trust_ids: bool) -> Imported:
    parts, number = _parts(lines), 0
    with Progress("Importing", "lines") as progress:
        # On a thread, so that the connection answers its pings while the input is slow.
        while text := await asyncio.to_thread(next, parts, ""):
            await client.import_workspace(text=text, part=number)
            progress.advance(text.count("\n"))
            number += 1
        return await client.import_workspace(part=number, last=True, trust_ids=trust_ids)


def _parts(lines: Iterable[str]) -> Iterator[str]:
    text = ""
    for number, line in enumerate(lines, 1):
        # The server would refuse the whole part for it, and could not name the line.
        if "\0" in line:
            raise BadFile("The line holds a NUL character, so the file is damaged.", line=number)
        text += line
        if len(text) >= PART_CHARS:
            *full, text = (text[start : start + PART_CHARS] for start in range(0, len(text), PART_CHARS))
            yield from full
    yield text


def _show_reserved(imported: Imported) -> None:
    if imported.reserved:
        print(
            "These agents' ids are kept for them. Give each a token: thoughtbox call reissue_token agentId=ID"
        )
        for agent_id in imported.reserved:
            print(inline(f"  {agent_id}"))
    if unlisted := imported.reserved_count - len(imported.reserved):
        print(f"  and {unlisted:,} more")
