"""`thoughtbox mcp`."""

import argparse
import contextlib
import os
from pathlib import Path

from thoughtbox_cli.environment import server_urls, state_dir, variable
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.agent_state import IDENTITY, SESSION, AgentState
from thoughtbox_cli.hosts.checkouts import checkout_of
from thoughtbox_cli.hosts.identity_lock import hold_identity
from thoughtbox_cli.hosts.local_server import LocalServer


def run(arguments: argparse.Namespace) -> None:
    checkout = checkout_of(Path(arguments.project or os.environ.get("CLAUDE_PROJECT_DIR") or "."))
    agent_id, name = variable("AGENT_ID"), variable("AGENT_NAME")
    with contextlib.ExitStack() as held:
        # Before the slow imports, so that a hook that starts with us knows to wait.
        try:
            if not (agent_id or variable("TOKEN")):
                identity = held.enter_context(hold_identity(checkout))
                agent_id, name = identity.agent_id, name or identity.name
            state = _BridgeState.take(checkout, agent_id)
        except OSError as error:
            raise Failure(
                f"cannot write in {state_dir()}: {error.strerror}. Set THOUGHTBOX_STATE_DIR."
            ) from None
        held.callback(state.leave)
        _serve(state, checkout, agent_id, name, arguments.workspace)


def _serve(
    state: "_BridgeState", checkout: Path, agent_id: str | None, name: str | None, workspace: str | None
) -> None:
    import asyncio

    from thoughtbox_cli.clashes.watcher import WatchedCheckout
    from thoughtbox_mcp.bridge import serve_stdio
    from thoughtbox_mcp.socket_backend import SocketBackend

    watched = WatchedCheckout(checkout, state)
    try:
        backend = SocketBackend(state, watched, agent_id, name, workspace)
    except ValueError as error:
        raise Failure(f"THOUGHTBOX_URL: {error}") from None
    watched.start()
    asyncio.run(serve_stdio(backend, has_workspace=bool(workspace)))


class _BridgeState(AgentState):
    def ensure_server(self) -> None:
        from thoughtbox_protocol.errors import Unavailable

        try:
            if server := LocalServer.from_environment():
                server.ensure()
        except (Failure, OSError) as failure:
            raise Unavailable(
                f"Thoughtbox is down: {failure}", "Tell your user to run thoughtbox doctor."
            ) from None

    def note_identity(self, agent_id: str, token: str, workspace_id: str | None) -> None:
        self.write(
            IDENTITY, {"urls": server_urls(), "agentId": agent_id, "token": token, "home": workspace_id}
        )

    def note_session(self, session_id: str) -> None:
        if self.read(SESSION) != session_id:
            self.write(SESSION, session_id)
