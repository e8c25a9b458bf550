"""The routes."""

from functools import partial

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route, WebSocketRoute

from thoughtbox_server import dashboard
from thoughtbox_server.node import Node
from thoughtbox_server.transport.http import serve_call, serve_health, serve_metrics, serve_readiness
from thoughtbox_server.transport.http_limits import WithinQuota
from thoughtbox_server.transport.mcp import LazyEndpoint
from thoughtbox_server.transport.origin import HostAndOriginGuard
from thoughtbox_server.transport.websocket import serve_websocket


def create_app(node: Node) -> Starlette:
    counted = [Middleware(WithinQuota, quota=node.http_calls)]
    return Starlette(
        routes=[
            WebSocketRoute("/ws", partial(serve_websocket, node)),
            Route("/call", partial(serve_call, node), methods=["POST"], middleware=counted),
            Route("/mcp", LazyEndpoint(node), middleware=counted),
            Route("/metrics", partial(serve_metrics, node)),
            Route("/healthz", serve_health),
            Route("/readyz", partial(serve_readiness, node)),
            *dashboard.routes(),
        ],
        middleware=[
            Middleware(HostAndOriginGuard, settings=node.settings),
            Middleware(
                CORSMiddleware,
                allow_origins=node.settings.allowed_origins,
                allow_methods=["GET", "POST", "DELETE"],
                allow_headers=[
                    "Authorization",
                    "Mcp-Session-Id",
                    "Mcp-Protocol-Version",
                    "Mcp-Method",
                    "Mcp-Name",
                ],
                expose_headers=["Mcp-Session-Id"],
            ),
        ],
    )
