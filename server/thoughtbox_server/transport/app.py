"""The ASGI application: its URL routes and middleware."""

from functools import partial

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route, WebSocketRoute

from thoughtbox_server import dashboard
from thoughtbox_server.transport.frontend import Frontend
from thoughtbox_server.transport.http import serve_call, serve_health, serve_metrics, serve_readiness
from thoughtbox_server.transport.http_limits import QuotaMiddleware
from thoughtbox_server.transport.mcp import LazyEndpoint
from thoughtbox_server.transport.origin import HostAndOriginGuard
from thoughtbox_server.transport.websocket import serve_websocket


def create_app(frontend: Frontend) -> Starlette:
    counted = [Middleware(QuotaMiddleware, quota=frontend.http_calls)]
    return Starlette(
        routes=[
            WebSocketRoute("/ws", partial(serve_websocket, frontend)),
            Route("/call", partial(serve_call, frontend), methods=["POST"], middleware=counted),
            Route("/mcp", LazyEndpoint(frontend), middleware=counted),
            Route("/metrics", partial(serve_metrics, frontend)),
            Route("/healthz", serve_health),
            Route("/readyz", partial(serve_readiness, frontend)),
            *dashboard.routes(),
        ],
        middleware=[
            Middleware(HostAndOriginGuard, settings=frontend.node.settings),
            Middleware(
                CORSMiddleware,
                allow_origins=frontend.node.settings.allowed_origins,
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
