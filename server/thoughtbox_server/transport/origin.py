"""Host and Origin checks. A browser lets any site send requests to a server on loopback."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from thoughtbox_protocol.errors import Forbidden
from thoughtbox_protocol.loopback import is_loopback
from thoughtbox_protocol.plain import quote
from thoughtbox_server.settings import Settings
from thoughtbox_server.transport.replies import http_reply


class HostAndOriginGuard:
    """Middleware that refuses cross-origin requests and DNS rebinding."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._origins = settings.allowed_origins
        self._hosts = {_hostname(origin) for origin in settings.allowed_origins}
        # On other interfaces the server cannot know its host names. There it requires a key, which pages lack.
        self._checks_host = is_loopback(settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] != "lifespan" else None
        await (http_reply(None, refusal) if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Forbidden | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = _hostname(f"//{host}")
        # A page can point its own name at 127.0.0.1, but cannot make the browser send another Host.
        if self._checks_host and not (is_loopback(name) or name in self._hosts):
            return Forbidden(
                f"This server does not answer to the name {quote(host)}.",
                "Use 127.0.0.1 or localhost, or start it with --allow-origin and the URL that it is reached at.",
            )
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", *self._origins):
            return Forbidden(
                f"Pages from {quote(origin)} may not use this server.",
                "Start it with --allow-origin and that URL.",
            )
        return None


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
