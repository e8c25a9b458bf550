"""The server that agents start for themselves: one for each port, outliving them all.

It holds a lock for as long as it lives, so a stale pid file is never trusted.
"""

import os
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

from thoughtbox_cli.environment import private_folder, server_urls, state_dir
from thoughtbox_cli.failure import Failure

START_TIMEOUT_S = 30
STOP_TIMEOUT_S = 15
POLL_S = 0.05

_SERVER_MODULE = "thoughtbox_cli.commands.serve_local"
_FOLDER = "servers"
_OWN_ADDRESSES = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1", "::1": "::1"}


class LocalServer:
    def __init__(self, host: str, port: int) -> None:
        self.host = host
        self.port = port

    @classmethod
    def from_environment(cls) -> "LocalServer | None":
        """None if THOUGHTBOX_URL names a server that is somebody else's to run."""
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

    def ensure(self) -> None:
        if self.is_listening():
            return
        private_folder(_FOLDER)
        try:
            with FileLock(self._file("starting"), timeout=START_TIMEOUT_S):
                if not self.is_listening():
                    self._start()
        except Timeout:
            raise Failure(f"another agent is starting the server, and is stuck. See {self.log}.") from None

    def stop(self) -> bool:
        """Returns whether there was one to stop."""
        if not self._file("pid").exists() or self._has_ended_within(0):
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
            self._file("pid").write_text(str(os.getpid()))
            try:
                yield
            finally:
                self._file("pid").unlink(missing_ok=True)

    def _start(self) -> None:
        with self.log.open("wb") as log:
            # In a session of its own, because a host ends the whole process group of its MCP server.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", _SERVER_MODULE, self.host, str(self.port)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        while b"http://" not in self.log.read_bytes() or not self.is_listening():
            if process.poll() is not None or time.monotonic() > deadline:
                process.terminate()
                reason = (
                    self.log.read_text(errors="replace").strip().rpartition("\n")[2] or "It was too slow."
                )
                raise Failure(f"the local server did not start: {reason.removeprefix('thoughtbox: ')}")
            time.sleep(POLL_S)

    def _has_ended_within(self, timeout_s: float) -> bool:
        try:
            with FileLock(self._file("running"), timeout=timeout_s):
                return True
        except Timeout:
            return False

    def _file(self, kind: str) -> Path:
        return state_dir() / _FOLDER / f"{self.port}.{kind}"
