"""`thoughtbox tail`."""

import argparse
import asyncio
import re
from datetime import UTC, datetime, timedelta

import msgspec

from thoughtbox_cli.failure import Failure, Misuse
from thoughtbox_cli.names import find_workspace
from thoughtbox_cli.narrator import Narrator
from thoughtbox_cli.paging import read_all
from thoughtbox_cli.remote import with_client
from thoughtbox_cli.terminal import print_json, tell
from thoughtbox_client import Client
from thoughtbox_protocol import Event

WATCH_INTERVAL_S = 0.2

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def run(arguments: argparse.Namespace) -> int | None:
    if arguments.since is not None:
        arguments.since = _read_since(arguments.since.strip())
    return _tail(arguments)


@with_client
async def _tail(client: Client, arguments: argparse.Namespace) -> None:
    workspace = await find_workspace(client, arguments.workspace)
    head = (await client.read_events(workspace.id, limit=1)).seq
    since = await _start(client, workspace.id, head, arguments)
    if arguments.no_follow and since == head:
        return
    narrator = None if arguments.json else await _narrator(client, workspace.id)
    await client.subscribe(workspace.id, since)
    if not arguments.no_follow:
        tell(f'following "{workspace.name}" after event {since}. Ctrl+C stops.')
    watching = asyncio.create_task(_report_outages(client))
    try:
        async for event in client.events():
            if narrator:
                print(narrator.describe(event), flush=True)
            else:
                print_json(_on_the_wire(event))
            if arguments.no_follow and event.seq >= head:
                return
    finally:
        watching.cancel()


def _read_since(text: str) -> int | datetime:
    try:
        if text.isdecimal():
            return int(text)
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: float(age[1])})
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise Misuse(
            f"--since {text!r} is not a starting point. "
            "Give an event's number, an age such as 10m, or a time such as 2026-01-01T10:00."
        ) from None


async def _start(client: Client, workspace_id: str, head: int, arguments: argparse.Namespace) -> int:
    """The number of the event after which to begin."""
    since: int | datetime = max(head - arguments.last, 0) if arguments.since is None else arguments.since
    if isinstance(since, datetime):
        return await _last_event_before(client, workspace_id, head, since)
    if since > head:
        raise Failure(f"there is no event {since}: the log ends at {head}. Lower --since.", code="not_found")
    return since


async def _last_event_before(client: Client, workspace_id: str, head: int, time: datetime) -> int:
    low, high = 0, head
    while low < high:
        middle = (low + high) // 2
        (following,) = (await client.read_events(workspace_id, middle, limit=1)).events
        low, high = (middle + 1, high) if datetime.fromisoformat(following["at"]) < time else (low, middle)
    return low


async def _narrator(client: Client, workspace_id: str) -> Narrator:
    problems = (await read_all(client, "list_problems", workspaceId=workspace_id))["problems"]
    members = (await read_all(client, "workspace_status", workspaceId=workspace_id))["agents"]
    handles = {each["agentId"]: each["handle"] for each in members}
    return Narrator({each["id"]: each["title"] for each in problems}, handles)


def _on_the_wire(event: Event) -> object:
    fields = msgspec.to_builtins(event) | {"type": event.type}
    fields.pop("unknownType", None)
    return fields


async def _report_outages(client: Client) -> None:
    """Without this, a server that is down would look like a team that is quiet."""
    was_connected = True
    while True:
        await asyncio.sleep(WATCH_INTERVAL_S)
        if client.connected != was_connected:
            was_connected = client.connected
            tell("connected again." if was_connected else "the connection is lost; trying to resume.")
