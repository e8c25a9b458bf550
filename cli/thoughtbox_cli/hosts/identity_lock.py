"""An agent with no id of its own takes its checkout's lowest-numbered identity that no process has locked."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from thoughtbox_cli.environment import private_folder
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.checkouts import label_of, unique_name

MAX_IDENTITIES = 256
_LOCK_TIMEOUT_S = 10


class IdentityLock(NamedTuple):
    agent_id: str
    name: str


@contextlib.contextmanager
def hold_identity(checkout: Path) -> Iterator[IdentityLock]:
    """The system frees the lock when the process ends, however it ends."""
    folder = private_folder("slots")
    stem = unique_name(checkout, _installation_id(folder))
    for number in range(1, MAX_IDENTITIES + 1):
        lock = FileLock(folder / f"{stem}-{number}.lock", timeout=0)
        try:
            held = lock.acquire()
        except Timeout:
            continue
        with held:
            yield IdentityLock(f"{stem}-{number}", f"{label_of(checkout)}-{number}")
        return
    raise Failure(f"{MAX_IDENTITIES} agents are running in {checkout}. End one, or set THOUGHTBOX_AGENT_ID.")


def _installation_id(folder: Path) -> str:
    """A random id, because two machines that share a server may have checkouts at the same path."""
    file = folder / "installation"
    with FileLock(folder / "installation.lock", timeout=_LOCK_TIMEOUT_S):
        if not (file.exists() and file.stat().st_size):
            file.write_text(secrets.token_hex(16))
        return file.read_bytes().hex()
