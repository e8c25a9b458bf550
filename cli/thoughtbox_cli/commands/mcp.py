"""`thoughtbox mcp`."""

import argparse
import contextlib
import os
from pathlib import Path

from thoughtbox_cli.environment import server_urls, state_dir, unless_unset, variable
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.agent_state import IDENTITY, NO_SERVER, SESSION, AgentState, session_of_project
from thoughtbox_cli.hosts.checkouts import checkout_of
from thoughtbox_cli.hosts.identity_lock import IdentityLock, delegate_id, hold_identity
from thoughtbox_cli.hosts.local_server import LocalServer
from thoughtbox_cli.hosts.posting import Credentials


def run(arguments: argparse.Namespace) -> None:
    checkout = checkout_of(
        Path(unless_unset(arguments.project) or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    )
    with contextlib.ExitStack() as held:
        # Before the slow imports, so that a hook that starts with us knows to wait.
        try:
            state = _BridgeState.take(checkout, variable("AGENT_ID"))
            held.callback(state.leave)
            if arguments.project and not state.read(SESSION):
                state.note_session(session_of_project(checkout))
            identity = held.enter_context(hold_identity(checkout))
        except OSError as error:
            raise Failure(
                f"cannot write in {state_dir()}: {error.strerror}. Set THOUGHTBOX_STATE_DIR."
            ) from None
        state.delegate_number = identity.delegate_number
        _serve(state, checkout, identity, arguments.workspace)


def _serve(state: "_BridgeState", checkout: Path, identity: IdentityLock, workspace: str | None) -> None:
    import asyncio

    from thoughtbox_cli.clashes.watcher import WatchedCheckout
    from thoughtbox_cli.hosts.delegate_backend import DelegateBackend
    from thoughtbox_mcp.bridge import serve_stdio
    from thoughtbox_mcp.socket_backend import SocketBackend

    watched = WatchedCheckout(checkout, state)
    arguments = (state, watched, identity.agent_id, identity.name, workspace)
    try:
        number = identity.delegate_number
        backend = DelegateBackend(number, *arguments) if number else SocketBackend(*arguments)
    except ValueError as error:
        raise Failure(f"THOUGHTBOX_URL: {error}") from None
    watched.start()
    asyncio.run(serve_stdio(backend, has_workspace=bool(workspace)))


class _BridgeState(AgentState):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.delegate_number: int | None = None
        self._server = LocalServer.from_environment()

    def ensure_server(self) -> None:
        from thoughtbox_protocol.errors import Unavailable

        try:
            if self._server:
                self._server.ensure()
        except (Failure, OSError) as failure:
            with contextlib.suppress(OSError):
                self.write(NO_SERVER, True)
            raise Unavailable(
                f"Thoughtbox is down: {failure}", "Tell your user to run thoughtbox doctor."
            ) from None

    def note_identity(self, agent_id: str, token: str, workspace_id: str | None) -> None:
        number = self.delegate_number
        credentials: Credentials = [token, delegate_id(agent_id, number)] if number else token
        self.write(
            IDENTITY, {"urls": server_urls(), "agentId": agent_id, "token": credentials, "home": workspace_id}
        )

    def note_session(self, session_id: str) -> None:
        if self.read(SESSION) != session_id:
            self.write(SESSION, session_id)
