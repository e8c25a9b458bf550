import asyncio
import contextlib
import json
import os
import pty
import socket
import subprocess

import pytest

from tests.support.server import clean_environment, command_for, thoughtbox
from tests.support.team import Team


class CommandLine:
    """Runs commands against one server, off the event loop, so that the test's own agents stay online."""

    def __init__(self, server, state_dir):
        self.env = {"THOUGHTBOX_URL": server.url, "THOUGHTBOX_STATE_DIR": str(state_dir)}

    async def __call__(self, *arguments, env=None, **options):
        done = await asyncio.to_thread(thoughtbox, *arguments, env=self.env | (env or {}), **options)
        assert "Traceback" not in done.stderr
        return done

    async def text(self, *arguments, **options):
        done = await self(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    async def json(self, *arguments, **options):
        return json.loads(await self.text(*arguments, "--json", **options))

    async def on_terminal(self, *arguments, **variables):
        """All that a terminal is sent, on either stream."""
        env = clean_environment(**self.env | {"TERM": "xterm", "NO_COLOR": ""} | variables)
        return await asyncio.to_thread(_on_terminal, [*command_for(env), *map(str, arguments)], env)


def _on_terminal(command, env):
    ours, theirs = pty.openpty()
    chunks = []
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
    os.close(ours)
    return b"".join(chunks).decode().replace("\r\n", "\n")


@pytest.fixture
def bound():
    """A port of ours that refuses connections, until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held, f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def cli_for(tmp_path):
    return lambda server: CommandLine(server, tmp_path / "state")


@pytest.fixture
def cli(cli_for, server):
    return cli_for(server)


@pytest.fixture
async def own(start_server, connect, cli_for):
    """A server of the test's own, the one team on it, and a command line for it."""
    server = start_server()
    return server, await Team.assemble(connect, server), cli_for(server)
