"""What the transports of one node share."""

from thoughtbox_server.api.dispatcher import Dispatcher, Respond
from thoughtbox_server.api.rate_limits import RateLimiter
from thoughtbox_server.identity.caller import Caller
from thoughtbox_server.node import Node
from thoughtbox_server.streams.outbox import Outbox
from thoughtbox_server.transport.drain import Drain
from thoughtbox_server.transport.quota import Quota


class Frontend:
    """A node, with the limits and the drain that apply across WebSocket, HTTP and MCP."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.drain = Drain()
        self.sockets = Quota(node.settings.max_connections, "connections")
        self.http_calls = Quota(node.settings.max_connections, "HTTP calls under way")
        self._rate_limiter = RateLimiter(node.settings.writes_per_second)

    def new_dispatcher(self, caller: Caller, respond: Respond, outbox: Outbox | None = None) -> Dispatcher:
        return Dispatcher(self.node, self._rate_limiter, caller, respond, outbox)
