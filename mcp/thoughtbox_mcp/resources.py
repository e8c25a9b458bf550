"""The resources: the cipher, the catalogues of operations, and channels."""

import re
from collections import deque
from collections.abc import AsyncIterator
from typing import NamedTuple
from urllib.parse import unquote

from thoughtbox_mcp.backend import Backend, Fields
from thoughtbox_mcp.definitions import TOOLS, offered_by
from thoughtbox_mcp.help import catalogue_entry
from thoughtbox_mcp.truncation import as_json
from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.errors import NotFound
from thoughtbox_protocol.limits import MAX_FRAME_BYTES, MAX_PAGE_ITEMS
from thoughtbox_protocol.operations.channels import ReadChannel
from thoughtbox_protocol.operations.thoughts import Cipher
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.requests import read_request

JSON_TYPE = "application/json"
MARKDOWN_TYPE = "text/markdown"
CIPHER = "thoughtbox://cipher"

_CHANNEL = re.compile(r"thoughtbox://hub/([^/]+)/channels/([^/]+)")


class Resource(NamedTuple):
    uri: str
    name: str
    description: str
    mime_type: str = JSON_TYPE


RESOURCES = [
    Resource(CIPHER, "cipher", "The notation for steps, logic and claims", MARKDOWN_TYPE),
    *(
        Resource(f"thoughtbox://{tool}/operations", f"{tool}-operations", f"Schemas and examples for {name}")
        for name, tool in TOOLS.items()
    ),
]
TEMPLATES = [
    Resource("thoughtbox://hub/{workspaceId}/channels/{problemId}", "channel", "A problem's latest messages"),
    *(
        Resource(f"thoughtbox://{tool}/operations/{{op}}", f"{tool}-operation", f"One operation of {name}")
        for name, tool in TOOLS.items()
    ),
]


async def read_resource(backend: Backend, uri: str) -> tuple[str, str]:
    """Returns the text and its media type."""
    if uri == CIPHER:
        return (await backend.send(Cipher()))["text"], MARKDOWN_TYPE
    if channel := channel_at(uri):
        return as_json(await _latest_messages(backend, channel)), JSON_TYPE
    for tool in TOOLS.values():
        catalogue = f"thoughtbox://{tool}/operations"
        if uri == catalogue:
            return as_json({"operations": [catalogue_entry(each) for each in offered_by(tool)]}), JSON_TYPE
        for each in offered_by(tool):
            if uri == f"{catalogue}/{each.name}":
                return as_json(catalogue_entry(each)), JSON_TYPE
    raise NotFound(f"There is no resource {quote(uri)}.", "List the resources and their templates.")


def channel_at(uri: str) -> ReadChannel | None:
    found = _CHANNEL.fullmatch(uri)
    if found is None:
        return None
    named = {"workspaceId": unquote(found[1]), "problemId": unquote(found[2]), "limit": 1}
    args = read_request({"operation": "read_channel", "args": named}).args
    assert isinstance(args, ReadChannel)
    return args


async def posts_to(channel: ReadChannel, events: AsyncIterator[Fields]) -> AsyncIterator[Fields]:
    async for event in events:
        if event["type"] == "message_posted" and event["data"].get("problemId") == channel.problem_id:
            yield event


async def _latest_messages(backend: Backend, channel: ReadChannel) -> list[Fields]:
    messages: deque[Fields] = deque()
    cursor, size_bytes = None, 0
    while True:
        page = await backend.send(
            ReadChannel(channel.workspace_id, channel.problem_id, limit=MAX_PAGE_ITEMS, cursor=cursor)
        )
        messages.extend(page["messages"])
        size_bytes += sum(map(size_of, page["messages"]))
        while len(messages) > MAX_PAGE_ITEMS or size_bytes > MAX_FRAME_BYTES:
            size_bytes -= size_of(messages.popleft())
        if (cursor := page.get("nextCursor")) is None:
            return list(messages)
