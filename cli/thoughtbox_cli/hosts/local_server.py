"""The background server that the first agent starts. There is one for each port, and it outlives the agents.

It holds a lock for as long as it lives, so a stale pid file is never trusted.
"""

import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from thoughtbox_cli.environment import private_folder, server_urls, state_dir, unless_unset
from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.builds import FIRST_RELEASE, Build
from thoughtbox_cli.hosts.posting import NoAnswer, NotThoughtbox, post

START_TIMEOUT_S = 30
STOP_TIMEOUT_S = 15
POLL_S = 0.05

_SERVER_MODULE = "thoughtbox_cli.commands.serve_local"
_FOLDER = "servers"
_CODES_OF_HELLO = ("unavailable", "rate_limited", "unauthenticated", "forbidden", "internal")
_OWN_ADDRESSES = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1", "::1": "::1"}


class LocalServer:
    def __init__(self, host: str, port: int) -> None:
        self.host = host
        self.port = port
        self._is_checked = False

    @classmethod
    def from_environment(cls) -> "LocalServer | None":
        """None unless THOUGHTBOX_URL is a single plain address on this machine."""
        url, *others = server_urls()
        try:
            parts = urlsplit(url)
            host, port = _OWN_ADDRESSES.get(parts.hostname or ""), parts.port
        except ValueError:
            return None
        is_plain = parts.scheme == "http" and not parts.path and not others
        return cls(host, port) if host and port and is_plain else None

    @property
    def log(self) -> Path:
        return self._file("log")

    def is_listening(self) -> bool:
        try:
            socket.create_connection((self.host, self.port), timeout=1).close()
        except OSError:
            return False
        return True

    def is_running(self) -> bool:
        """Whether a server that an agent started is alive."""
        return self._file("pid").exists() and not self._has_ended_within(0)

    def is_outdated(self) -> bool:
        """Whether a server that an agent started runs other code than is installed now."""
        if not self.is_running():
            return False
        try:
            pid, *fields = json.loads(self._file("build").read_bytes())
            # A server that was killed leaves its record behind.
            build = Build(*fields) if str(pid) == self._file("pid").read_text() else FIRST_RELEASE
        except (OSError, ValueError, TypeError):
            build = FIRST_RELEASE
        return Build.installed().replaces(build)

    def check_port(self) -> None:
        """Raise Failure if a program other than Thoughtbox listens on the port."""
        if self.is_running() or not self.is_listening():
            return
        try:
            host = f"[{self.host}]" if ":" in self.host else self.host
            is_thoughtbox = "storeId" in post([f"http://{host}:{self.port}"], None, "hello")
        except NoAnswer as failure:
            is_thoughtbox = not isinstance(failure, NotThoughtbox) and failure.code in _CODES_OF_HELLO
        if not is_thoughtbox:
            raise Failure(
                f"port {self.port} is held by a program that does not answer as Thoughtbox. "
                "Free the port, or name another in THOUGHTBOX_URL."
            )

    def ensure(self) -> None:
        """Start the server if none listens.

        Until it has succeeded once, this also checks the port and replaces an outdated server. Later calls
        don't, or the agents of two installations would keep replacing each other's.
        """
        if self._is_checked and self.is_listening():
            return
        if not self._is_checked:
            self.check_port()
        if not self.is_listening() or self.is_outdated():
            private_folder(_FOLDER)
            try:
                with FileLock(self._file("starting"), timeout=START_TIMEOUT_S):
                    if not self._is_checked and self.is_outdated():
                        self.stop()
                    if not self.is_listening():
                        self._start()
            except Timeout:
                raise Failure(
                    f"another agent is starting the server, and is stuck. See {self.log}."
                ) from None
        self._is_checked = True

    def stop(self) -> bool:
        """Returns whether there was one to stop. On Windows it ends at once, and no acknowledged write is lost."""
        if not self.is_running():
            return False
        os.kill(int(self._file("pid").read_text()), signal.SIGTERM)
        if not self._has_ended_within(STOP_TIMEOUT_S):
            raise Failure(
                f"the server has not stopped in {STOP_TIMEOUT_S} s. Its id is in {self._file('pid')}."
            )
        return True

    @contextmanager
    def running(self) -> Iterator[None]:
        """Record this process as the server, for as long as the block lasts."""
        # An earlier one may still be closing its store.
        with FileLock(self._file("running"), timeout=STOP_TIMEOUT_S):
            self._file("build").write_text(json.dumps([os.getpid(), *Build.installed()]))
            self._file("pid").write_text(str(os.getpid()))
            try:
                yield
            finally:
                self._file("pid").unlink(missing_ok=True)

    def _start(self) -> None:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("THOUGHTBOX_") or unless_unset(value)
        }
        # What start_new_session does elsewhere: the server must outlive the host's console and its Ctrl+C.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        with self.log.open("wb") as log:
            # In a session of its own, because a host ends the whole process group of its MCP server.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", _SERVER_MODULE, self.host, str(self.port)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,
                creationflags=flags,
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        while b"http://" not in self.log.read_bytes() or not self.is_listening():
            if process.poll() is not None or time.monotonic() > deadline:
                process.terminate()
                reason = (
                    self.log.read_text(errors="replace").strip().rpartition("\n")[2] or "It was too slow."
                )
                reason = reason.removeprefix("thoughtbox: ").replace("with --port", "in THOUGHTBOX_URL")
                raise Failure(f"the local server did not start: {reason}")
            time.sleep(POLL_S)

    def _has_ended_within(self, timeout_s: float) -> bool:
        try:
            with FileLock(self._file("running"), timeout=timeout_s):
                return True
        except Timeout:
            return False

    def _file(self, kind: str) -> Path:
        return state_dir() / _FOLDER / f"{self.port}.{kind}"


if __name__ == "__main__":
    # A bridge of 0.1.0 that is still running after an upgrade starts the server by this module's name.
    runpy.run_module(_SERVER_MODULE, run_name="__main__")
