"""Agents' tokens, each in a file that only the user can read."""

import contextlib
import hashlib
import json
import os
import re
import tempfile
from pathlib import Path

import platformdirs

from thoughtbox_client.disk import sync_file, sync_folder
from thoughtbox_client.environment import variable
from thoughtbox_protocol.tokens import new_token


def default_state_dir() -> Path:
    return Path(variable("STATE_DIR") or platformdirs.user_state_path("thoughtbox"))


def token_for(state_dir: Path, store_id: str, agent_id: str) -> str:
    """The agent's token for one store, made and saved if it has none.

    Filed by store, not by URL: all nodes and ports of one server share it, and no other server is shown it.
    """
    file = state_dir / "tokens" / _file_name(store_id) / _file_name(agent_id)
    if not file.exists():
        _create(file, new_token())
    saved = file.read_bytes()
    token = saved.decode(json.detect_encoding(saved), errors="replace").strip()
    if not re.fullmatch(r"[!-~]{16,200}", token):
        raise ValueError(f"{file} should hold one token, and does not. Restore it, or use another agent id.")
    return token


def _create(file: Path, token: str) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Written whole under another name, then linked: of two processes that race, both read the winner's.
    descriptor, draft = tempfile.mkstemp(dir=file.parent)
    try:
        # Closed before it is linked, since Windows lets nobody else read an open temporary file.
        with os.fdopen(descriptor, "w") as output:
            print(token, file=output, flush=True)
            sync_file(descriptor)
        with contextlib.suppress(FileExistsError):
            os.link(draft, file)
    finally:
        Path(draft).unlink()
    sync_folder(file.parent)


def _file_name(name: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    return f"{readable}-{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:16]}"
