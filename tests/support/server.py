"""A real `thoughtbox serve` process."""

import os
import re
import signal
import socket
import subprocess
import sys

import psutil

from tests.support.process import Restartable

COMMAND = [sys.executable, "-m", "thoughtbox_cli"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def clean_environment(**variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("THOUGHTBOX_")}
    return kept | variables


def thoughtbox(*arguments, env=None, **options):
    """Run a command to its end."""
    environment = clean_environment(**env or {})
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=60,
        **options,
    )


class Server(Restartable):
    """Takes a free port at its first start, and keeps it. `wrapper` is a command to run it under.

    Its store is SQLite in `data`, or Redis if the flags hold `"--redis", URL`.
    """

    def __init__(self, folder, *flags, env=None, wrapper=()):
        self.folder = folder
        self.data = folder / "data"
        self.flags = flags
        self.env = env or {}
        self.wrapper = wrapper
        self.port = 0
        self.process = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def ws_url(self):
        return f"ws://127.0.0.1:{self.port}/ws"

    @property
    def redis_url(self):
        return self.flags[self.flags.index("--redis") + 1] if "--redis" in self.flags else None

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text()

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        flags = ["--port", self.port, "--data", self.data, *self.flags]
        with (self.folder / "stderr").open("a") as stderr:
            self.process = subprocess.Popen(
                [*self.wrapper, *COMMAND, "serve", *map(str, flags)],
                env=clean_environment(**self.env),
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
            )
        self.welcome = self.process.stdout.readline()
        ready = re.search(r"http://\S+:(\d+)", self.welcome)
        assert ready, f"the server did not start: {self.stderr}"
        self.port = int(ready[1])
        return self

    def stop(self, signal_number=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(signal_number)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def kill(self):
        self.stop(signal.SIGKILL)
