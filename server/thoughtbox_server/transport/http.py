"""`POST /call` and the routes for operators."""

import asyncio
import math

import prometheus_client
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from thoughtbox_protocol.codecs import JSON
from thoughtbox_protocol.errors import ThoughtboxError, TooLarge, Unauthenticated, Unavailable
from thoughtbox_protocol.limits import MAX_FRAME_BYTES
from thoughtbox_server import metrics
from thoughtbox_server.api.dispatcher import Dispatcher
from thoughtbox_server.api.targets import every_workspace
from thoughtbox_server.identity.caller import Caller
from thoughtbox_server.node import Node
from thoughtbox_server.streams.subscription import Subscription
from thoughtbox_server.transport.frontend import Frontend
from thoughtbox_server.transport.replies import authenticate, http_reply

COUNT_TIMEOUT_S = 2.0


async def serve_call(frontend: Frontend, request: Request) -> Response:
    """Answer one request frame, sent as the body, with its reply frame."""
    caller = Caller(frontend.node.settings, frontend.node.agents)
    try:
        await authenticate(request, caller)
        frame = JSON.decode(await _read_body(request))
        frontend.drain.refuse_if_begun()
    except ThoughtboxError as refusal:
        return http_reply(None, refusal)
    except ClientDisconnect:
        return Response(status_code=400)
    replies: list[Response] = []
    dispatcher = frontend.new_dispatcher(caller, lambda *reply: replies.append(http_reply(*reply)))
    with frontend.drain.held(lambda: None):
        await dispatcher.dispatch(frame)
        # A long poll exists only after dispatch, so only now can the drain end it.
        with frontend.drain.held(dispatcher.close):
            await _finish_unless_abandoned(dispatcher, request)
    return replies[0]


async def serve_health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})


async def serve_readiness(frontend: Frontend, request: Request) -> Response:
    try:
        frontend.drain.refuse_if_begun()
        await frontend.node.check_store()
    except Unavailable as error:
        return JSONResponse({"status": "unavailable", "reason": error.message}, 503)
    return JSONResponse({"status": "ok"})


async def serve_metrics(frontend: Frontend, request: Request) -> Response:
    caller = Caller(frontend.node.settings, frontend.node.agents)
    try:
        await authenticate(request, caller)
        if not caller.has_shown_credentials:
            raise Unauthenticated("This server has a key.", "Send Authorization: Bearer TOKEN-OR-KEY.")
    except ThoughtboxError as refusal:
        return http_reply(None, refusal)
    metrics.OPEN_CONFLICTS.set(await _count_open_conflicts(frontend.node))
    streams = [
        each
        for log in frontend.node.writers.followed()
        for each in log.feed.readers
        if isinstance(each, Subscription)
    ]
    metrics.CONNECTIONS.set(frontend.sockets.taken)
    metrics.LOADED_LOGS.set(len(frontend.node.writers))
    metrics.STREAMS.set(len(streams))
    metrics.STREAM_LAG.set(max([0, *(each.feed.head.seq - each.position.seq for each in streams)]))
    return Response(prometheus_client.generate_latest(), media_type="text/plain; version=0.0.4")


async def _count_open_conflicts(node: Node) -> float:
    """NaN if the store is slow or out of reach, which is when the other metrics matter most."""
    try:
        async with asyncio.timeout(COUNT_TIMEOUT_S):
            summaries = await every_workspace(node)
    except (TimeoutError, Unavailable):
        return math.nan
    return sum(each.open_conflict_count for each in summaries.values() if not each.is_archived)


async def _finish_unless_abandoned(dispatcher: Dispatcher, request: Request) -> None:
    """End a long poll if the client disconnects. Otherwise `claim_problem` could assign work to a caller who has
    gone.
    """
    # The body has been read, so all that can still be received is that the client has gone.
    gone = asyncio.ensure_future(request.receive())
    gone.add_done_callback(lambda _: dispatcher.close())
    try:
        await dispatcher.finish()
    finally:
        gone.cancel()


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FRAME_BYTES:
            raise TooLarge(
                f"A request may have at most {MAX_FRAME_BYTES:,} bytes.", "Split it over several calls."
            )
    return bytes(body)
