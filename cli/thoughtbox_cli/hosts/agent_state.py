"""The folder in which an agent's MCP bridge and its hooks share its identity and what it has been told.

It is named `HOST-BRIDGE`, by their process ids. Each value has its own file, so writers never collide.
"""

import json
import os
import shutil
import zlib
from pathlib import Path
from typing import Any, Self

from thoughtbox_cli.environment import private_folder, state_dir
from thoughtbox_cli.hosts.processes import host_pid, is_alive

NOTHING_READ = "none"

# The files in the folder. Their names, and the folder's, are shared with bridges of earlier releases.
ORIGIN = "origin"  # the checkout and the id that the bridge started with
SESSION = "session"  # the host's id for the conversation, where the host tells it
IDENTITY = "identity"  # the server's URLs, and the agent's id, credentials and workspace
NO_SERVER = "no-server"  # present once the bridge has failed to start a server
UNBRIEFED = "unbriefed"  # present while the model is owed a briefing
WAKER = "waker"  # the process that may wake the agent; present while it is idle
WAKES = "wakes"  # when it was woken
RAISED = "raised"  # the conflicts for which it was kept from stopping

_FOLDER = "seats"


class AgentState:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def take(cls, checkout: Path, agent_id: str | None) -> Self:
        """Create the folder for this process, a bridge, and remove those of bridges that have died."""
        for each in _bridge_states():
            if not each.is_live:
                each.leave()
        state = cls(private_folder(_FOLDER) / f"{host_pid()}-{os.getpid()}")
        state.leave()
        state.folder.mkdir()
        state.write(ORIGIN, {"checkout": str(checkout), "agentId": agent_id})
        state.write(SESSION, os.environ.get("CLAUDE_CODE_SESSION_ID"))
        state.write(UNBRIEFED, True)
        return state

    @classmethod
    def without_bridge(cls, identity: str) -> "AgentState":
        """For the hooks of an agent that the environment names, and that reaches the server some other way."""
        folder = private_folder("hooks") / _digest(identity)
        folder.mkdir(exist_ok=True)
        return cls(folder)

    @property
    def is_live(self) -> bool:
        bridge = self.folder.name.partition("-")[2]
        return self.folder.exists() and (not bridge or is_alive(int(bridge)))

    def leave(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def read(self, note: str, default: Any = None) -> Any:
        try:
            return json.loads((self.folder / note).read_bytes())
        except (OSError, ValueError):
            return default

    def write(self, note: str, value: object) -> None:
        draft = self.folder / f"{note}.{os.getpid()}"
        with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(value, file)
        draft.replace(self.folder / note)

    def erase(self, note: str) -> None:
        (self.folder / note).unlink(missing_ok=True)

    def last_sent(self, reader: str) -> str:
        """The ack of the last notices that a hook or the bridge gave the model. The next call sends it."""
        return str(self.read(f"sent-{_digest(reader)}", NOTHING_READ))

    def note_sent(self, reader: str, ack: str) -> None:
        if ack == NOTHING_READ:
            self.erase(f"sent-{_digest(reader)}")
        else:
            self.write(f"sent-{_digest(reader)}", ack)


def live_states() -> list[AgentState]:
    return [each for each in _bridge_states() if each.is_live]


def session_of_project(checkout: Path) -> str:
    """Stands in for a session id in Cursor, which runs one bridge for each open folder and tells it no id."""
    return f"project {checkout}"


def find_state(session_id: str | None, folder: str | None, agent_id: str | None) -> AgentState | None:
    """The state of the agent whose hook this process is. None if in doubt: a guess could be another agent's."""
    states, host = live_states(), f"{host_pid()}-"
    ours = [each for each in states if each.folder.name.startswith(host)]
    if agent_id:
        in_session = [each for each in states if session_id and each.read(SESSION) == session_id]
        candidates = (*ours, *in_session, *states)
        return next((each for each in candidates if each.read(ORIGIN, {}).get("agentId") == agent_id), None)
    if len(ours) == 1:
        return ours[0]
    # One process may host several agents, and an unknown launcher may hide the host.
    found = [each for each in ours or states if session_id and each.read(SESSION) == session_id]
    found = found or (_innermost_around(Path(folder).resolve(), ours) if folder else [])
    return found[0] if len(found) == 1 else None


def _innermost_around(folder: Path, states: list[AgentState]) -> list[AgentState]:
    for checkout in (folder, *folder.parents):
        if found := [each for each in states if each.read(ORIGIN, {}).get("checkout") == str(checkout)]:
            return found
    return []


def _bridge_states() -> list[AgentState]:
    return [
        AgentState(each)
        for each in (state_dir() / _FOLDER).glob("*-*")
        if each.name.replace("-", "", 1).isdecimal()
    ]


def _digest(text: str) -> str:
    data = text.encode(errors="surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"
