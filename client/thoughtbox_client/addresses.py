"""Where the server is."""

from collections.abc import Sequence
from urllib.parse import urlsplit, urlunsplit

from thoughtbox_client.environment import variable

DEFAULT_URL = "http://127.0.0.1:1731"

_SOCKET_SCHEMES = {"http": "ws", "ws": "ws", "https": "wss", "wss": "wss"}


def socket_urls(given: str | Sequence[str] | None) -> list[str]:
    """The `/ws` URL of each node. A string, like THOUGHTBOX_URL, may list several with commas."""
    given = given or variable("URL") or DEFAULT_URL
    return [_socket_url(url.strip()) for url in (given.split(",") if isinstance(given, str) else given)]


def _socket_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in _SOCKET_SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError(f"{url!r} is not a server's URL. Give one such as {DEFAULT_URL}.")
    path = parts.path.rstrip("/").removesuffix("/ws") + "/ws"
    return urlunsplit((_SOCKET_SCHEMES[parts.scheme], parts.netloc, path, "", ""))
