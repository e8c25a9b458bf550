"""The tools and resources as a server of the MCP SDK. The SDK takes long to import, so import this late."""

import contextlib
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from thoughtbox_mcp import resources
from thoughtbox_mcp.backend import Backend
from thoughtbox_mcp.calls import Answer, call_tool
from thoughtbox_mcp.definitions import TOOLS, definitions, instructions
from thoughtbox_mcp.truncation import as_json
from thoughtbox_mcp.updates import listen
from thoughtbox_protocol.errors import NotFound, ThoughtboxError
from thoughtbox_protocol.plain import quote

Context = ServerRequestContext[Any, Any]


def mcp_server(backend_of: Callable[[Context], Backend], *, has_workspace: bool = False) -> Server[Any]:
    tools = [types.Tool.model_validate(each) for each in definitions()]

    async def on_list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def on_call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise MCPError(
                types.INVALID_PARAMS, f"There is no tool {quote(params.name)}. Call {' or '.join(TOOLS)}."
            )
        answer = await call_tool(backend_of(context), TOOLS[params.name], params.arguments or {})
        return types.CallToolResult(content=list(_blocks(answer)), is_error=answer.is_error)

    async def on_read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with as_mcp_error():
            text, mime_type = await resources.read_resource(backend_of(context), params.uri)
        contents = types.TextResourceContents(uri=params.uri, text=text, mime_type=mime_type)
        return types.ReadResourceResult(contents=[contents])

    async def on_listen(
        context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        with as_mcp_error():
            return await listen(backend_of(context), context, params)

    return Server(
        "thoughtbox",
        version=version("thoughtbox"),
        instructions=instructions(has_workspace=has_workspace),
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_templates,
        on_read_resource=on_read_resource,
        on_subscriptions_listen=on_listen,
    )


@contextlib.contextmanager
def as_mcp_error() -> Iterator[None]:
    try:
        yield
    except ThoughtboxError as error:
        code = types.INVALID_PARAMS if isinstance(error, NotFound) else types.INVALID_REQUEST
        raise MCPError(code, str(error), {"code": error.code}) from None


def _blocks(answer: Answer) -> Iterator[types.ContentBlock]:
    if not answer.is_prose:
        yield types.TextContent(text=as_json(answer.result | answer.extras))
        return
    facts = dict(answer.result)
    yield types.TextContent(text=facts.pop("text"))
    if facts:
        contents = types.TextResourceContents(
            uri="thoughtbox://result", text=as_json(facts), mime_type=resources.JSON_TYPE
        )
        yield types.EmbeddedResource(resource=contents)
    if answer.extras:
        yield types.TextContent(text=as_json(answer.extras))


async def _list_resources(context: Context, params: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(
        resources=[types.Resource(**each._asdict()) for each in resources.RESOURCES]
    )


async def _list_templates(context: Context, params: object) -> types.ListResourceTemplatesResult:
    templates = [
        types.ResourceTemplate(uri_template=uri, name=name, description=about, mime_type=mime_type)
        for uri, name, about, mime_type in resources.TEMPLATES
    ]
    return types.ListResourceTemplatesResult(resource_templates=templates)
