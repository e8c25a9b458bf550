"""The readers. The SDK mends a stream that skips or repeats, so others watch on a bare socket, which hides nothing."""

import asyncio
import contextlib
import itertools
import json

import msgspec
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from benchmarks.faults.history import Sighting
from benchmarks.faults.workload import PATIENCE_S
from thoughtbox_client import Client
from thoughtbox_protocol import ThoughtboxError

RETRY_AFTER_S = 0.1
OPEN_TIMEOUT_S = 2


async def watch_with_sdk(urls, watches, history, state_dir):
    """One client follows all the workspaces of `watches`, until it is cancelled."""
    by_workspace = {watch.workspace: watch for watch in watches}
    async with Client(urls, admin=True, timeout=PATIENCE_S, state_dir=state_dir) as client:
        for workspace in by_workspace:
            await client.subscribe(workspace, since=0)
        while True:
            try:
                async for event in client.events():
                    by_workspace[event.workspace_id].seen.append(Sighting.of(msgspec.to_builtins(event)))
            except ThoughtboxError as error:
                if "workspaceId" not in error.details:
                    raise
                watch = by_workspace[error.details["workspaceId"]]
                if error.code == "history_changed" and (place := watch.rewind(history)):
                    await client.subscribe(watch.workspace, **place)
                else:
                    watch.error = error.code


async def watch_on_bare_socket(urls, watch, history):
    """Notes each event just as it comes. When a connection ends, resumes on the next of `urls`."""
    place = {"since": 0}
    for url in itertools.cycle(urls):
        with contextlib.suppress(OSError, EOFError, WebSocketException):
            address = url.replace("http", "ws", 1) + "/ws"
            async with connect(address, proxy=None, open_timeout=OPEN_TIMEOUT_S, close_timeout=0) as socket:
                request = {
                    "id": 1,
                    "operation": "subscribe",
                    "args": {"workspaceId": watch.workspace, **place},
                }
                await socket.send(json.dumps(request))
                async for text in socket:
                    frame = json.loads(text)
                    if error := frame.get("error"):
                        if error["code"] == "unavailable" and "id" in frame:
                            break
                        if error["code"] == "history_changed" and (place := watch.rewind(history)):
                            break
                        watch.error = error["code"]
                        return
                    for event in frame.get("events", ()):
                        watch.seen.append(Sighting.of(event))
                        place = {"since": event["seq"], "mark": event["mark"]}
        await asyncio.sleep(RETRY_AFTER_S)
