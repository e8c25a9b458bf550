"""What the transports share: encoding replies, and reading the Authorization header."""

from starlette.requests import HTTPConnection
from starlette.responses import Response

from thoughtbox_protocol.codecs import JSON, Codec
from thoughtbox_protocol.errors import ThoughtboxError, TooLarge, Unauthenticated
from thoughtbox_protocol.limits import MAX_FRAME_BYTES
from thoughtbox_protocol.operation import Result
from thoughtbox_protocol.requests import RequestId
from thoughtbox_server.identity.caller import Caller

_HTTP_STATUS = {
    "unauthenticated": 401,
    "forbidden": 403,
    "not_member": 403,
    "not_found": 404,
    "already_claimed": 409,
    "precondition_failed": 409,
    "history_changed": 409,
    "too_large": 413,
    "rate_limited": 429,
    "internal": 500,
    "unavailable": 503,
}


def reply_frame(codec: Codec, reply_to: RequestId, outcome: Result | ThoughtboxError) -> bytes:
    if isinstance(outcome, ThoughtboxError):
        return codec.encode({"id": reply_to, "error": outcome.to_wire()})
    frame = codec.encode({"id": reply_to, "result": outcome})
    if len(frame) <= MAX_FRAME_BYTES:
        return frame
    too_large = TooLarge(
        f"The call was carried out, but its result passes the frame limit of {MAX_FRAME_BYTES:,} bytes.",
        "Read what you need by page, with a smaller limit.",
    )
    return reply_frame(codec, reply_to, too_large)


def http_reply(reply_to: RequestId, outcome: Result | ThoughtboxError) -> Response:
    status = _HTTP_STATUS.get(outcome.code, 400) if isinstance(outcome, ThoughtboxError) else 200
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(reply_frame(JSON, reply_to, outcome), status, headers, "application/json")


async def authenticate(connection: HTTPConnection, caller: Caller) -> None:
    """Present the request's bearer token or key, if it has one, to `caller`."""
    if header := connection.headers.get("authorization"):
        scheme, _, secret = header.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated(
                "Only bearer credentials are taken.", "Send Authorization: Bearer TOKEN-OR-KEY."
            )
        # Starlette reads a header as Latin-1; clients send a key as UTF-8.
        await caller.show_bearer(secret.strip().encode("latin-1").decode(errors="replace"))
