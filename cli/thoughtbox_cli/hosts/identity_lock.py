"""Giving each running session an identity of its own: the lowest-numbered one that no process has locked."""

import contextlib
import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from thoughtbox_cli.environment import private_folder, server_urls, variable
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.checkouts import fingerprint_of, unique_name
from thoughtbox_cli.hosts.config_files import ConfigFile

MAX_IDENTITIES = 256
_LOCK_TIMEOUT_S = 10
# A host that restarts its bridge may start the new one before the old one has ended.
_HANDOVER_S = 1.5


class IdentityLock(NamedTuple):
    """With a `delegate_number`, the session acts as a delegate of the agent whose token it was given."""

    agent_id: str | None
    name: str | None
    delegate_number: int | None = None


def delegate_id(agent_id: str, number: int) -> str:
    return f"{agent_id[:120]}.session-{number}"


@contextlib.contextmanager
def hold_identity(checkout: Path) -> Iterator[IdentityLock]:
    """The system frees the lock when the process ends, however it ends."""
    folder = private_folder("slots")
    agent_id, name, token = variable("AGENT_ID"), variable("AGENT_NAME"), variable("TOKEN")
    if agent_id or token:
        named = json.dumps([server_urls(), token or agent_id]).encode()
        with _lowest_free(folder, f"named-{hashlib.sha256(named).hexdigest()[:16]}", _HANDOVER_S) as number:
            if number == 1:
                yield IdentityLock(agent_id, name)
            elif token:
                # A token gives no right to register, but its agent may have delegates.
                yield IdentityLock(agent_id, name, number)
            else:
                yield IdentityLock(
                    f"{str(agent_id)[:120]}-session-{number}", f"{str(name or agent_id)[:120]}-{number}"
                )
    else:
        stem = _stem_of(checkout, folder)
        with _lowest_free(folder, stem, 0) as number:
            yield IdentityLock(f"{stem}-{number}", name or f"{stem.rpartition('-')[0]}-{number}")


@contextlib.contextmanager
def _lowest_free(folder: Path, stem: str, wait_for_first_s: float) -> Iterator[int]:
    for number in range(1, MAX_IDENTITIES + 1):
        lock = FileLock(folder / f"{stem}-{number}.lock", timeout=wait_for_first_s if number == 1 else 0)
        try:
            held = lock.acquire()
        except Timeout:
            continue
        with held:
            yield number
        return
    raise Failure(
        f"{MAX_IDENTITIES} agents are running like this one. End one, or give this one its own THOUGHTBOX_AGENT_ID."
    )


def _stem_of(checkout: Path, folder: Path) -> str:
    """What the ids of a checkout's agents begin with. It is made from the first path, and kept after a rename."""
    salt, path, fingerprint = _installation_id(folder), os.fspath(checkout), fingerprint_of(checkout)
    with FileLock(folder / "checkouts.lock", timeout=_LOCK_TIMEOUT_S):
        file = ConfigFile(folder / "checkouts.json")
        try:
            known: dict[str, list[str]] = json.loads(file.text)
        except ValueError:
            known = {}
        # If the folder is still at its old path, this is another that happens to have the same fingerprint.
        same_folder = (
            stem
            for stem, (was_at, had) in known.items()
            if had == fingerprint and (was_at == path or fingerprint_of(Path(was_at)) != had)
        )
        same_path = (stem for stem, (was_at, _) in known.items() if was_at == path)
        stem = next(same_folder, None) or next(same_path, None)
        if stem is None:
            # It is taken if a folder that had this path before has been renamed.
            is_taken = unique_name(checkout, salt) in known
            stem = unique_name(checkout, secrets.token_hex(8) if is_taken else salt)
        if known.get(stem) != [path, fingerprint]:
            file.write(json.dumps(known | {stem: [path, fingerprint]}))
        return stem


def _installation_id(folder: Path) -> str:
    """A random id, because two machines that share a server may have checkouts at the same path."""
    file = folder / "installation"
    with FileLock(folder / "installation.lock", timeout=_LOCK_TIMEOUT_S):
        if not (file.exists() and file.stat().st_size):
            file.write_text(secrets.token_hex(16))
        return file.read_bytes().hex()
