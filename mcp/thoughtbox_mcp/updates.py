"""Telling a client that a channel has a new message. This is for programs: no host shows it to its model."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated

from thoughtbox_mcp.backend import Backend, Fields
from thoughtbox_mcp.resources import channel_at, posts_to
from thoughtbox_protocol.errors import ThoughtboxError, TooLarge
from thoughtbox_protocol.operations.channels import ReadChannel

MAX_SUBSCRIPTIONS = 32

OnUpdate = Callable[[str], Awaitable[None]]


def check_count(uris: Collection[str]) -> None:
    if len(uris) > MAX_SUBSCRIPTIONS:
        raise TooLarge(f"A client follows at most {MAX_SUBSCRIPTIONS} resources.", "Unsubscribe from one.")


@contextlib.asynccontextmanager
async def watching(
    backend: Backend, uri: str, on_update: OnUpdate, on_end: Callable[[], None] = lambda: None
) -> AsyncIterator[None]:
    """Call `on_update` for each new message in a channel that the caller may read. No other resource ever changes."""
    channel = channel_at(uri)
    if channel is None:
        yield
        return

    async def pass_on(channel: ReadChannel, events: AsyncIterator[Fields]) -> None:
        with contextlib.suppress(ThoughtboxError):
            async for _ in posts_to(channel, events):
                await on_update(uri)
        on_end()

    await backend.send(channel)
    async with backend.follow(channel.workspace_id) as events:
        task = asyncio.create_task(pass_on(channel, events))
        try:
            yield
        finally:
            task.cancel()


async def listen(
    backend: Backend, context: ServerRequestContext[Any, Any], params: types.SubscriptionsListenRequestParams
) -> types.SubscriptionsListenResult:
    uris = set(params.notifications.resource_subscriptions or ())
    check_count(uris)
    bus = InMemorySubscriptionBus()
    handler = ListenHandler(bus)
    async with contextlib.AsyncExitStack() as watches:
        for uri in uris:
            await watches.enter_async_context(
                watching(backend, uri, lambda changed: bus.publish(ResourceUpdated(changed)), handler.close)
            )
        return await handler(context, params)
