"""What one trial runs in: a server, a repository, a home folder, a teammate, and a list of checks."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support.hosts import COMMAND, Host
from tests.support.wire import http

PACKAGES = Path(__file__).parents[2] / ".tools" / "hosts"
TIMEOUT_S = 300
CLASH_WAIT_S = 20


class Trial:
    def __init__(self, name, server, folder):
        self.name = name
        self.server = server
        self.failures = 0
        self.home, self.repository = folder / "home", folder / "repository"
        self.home.mkdir()
        self.repository.mkdir()
        # Nothing of the user's environment, so no account or setting of theirs can be used.
        folders = (PACKAGES / "node_modules" / ".bin", Path(sys.executable).parent, os.defpath)
        self.env = {
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "THOUGHTBOX_URL": server.url,
            "THOUGHTBOX_STATE_DIR": str(folder / "state"),
            "THOUGHTBOX_DATA_DIR": str(folder / "data"),
        }
        self._token = None
        self._token = self.teammate("register", name="Rival")["token"]
        self.workspace_id = self.teammate("create_workspace", name="trial", description="")["workspaceId"]

    def teammate(self, operation, **args):
        bearer = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        return http(self.server, "/call", {"operation": operation, "args": args}, bearer)[1]["result"]

    @contextlib.contextmanager
    def teammate_in(self, worktree):
        """Another agent, with a bridge of its own."""
        host = Host(worktree, self.env, [*COMMAND, "mcp", "--workspace", "trial"])
        try:
            host.call("whoami")
            yield
        finally:
            host.kill()

    def wait_for_clash(self):
        deadline = time.monotonic() + CLASH_WAIT_S
        while time.monotonic() < deadline:
            if self.teammate("list_clashes", workspaceId=self.workspace_id)["clashes"]:
                return True
            time.sleep(0.1)
        return False

    def check(self, label, holds, evidence=""):
        print(f"{'pass' if holds else 'FAIL'}  {self.name}: {label}", flush=True)
        if not holds:
            self.failures += 1
            print(evidence[-2000:])

    def run(self, *command):
        """Returns all that it printed, and its exit code."""
        done = subprocess.run(
            command,
            cwd=self.repository,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_S,
        )
        return done.stdout, done.returncode

    def write_in_home(self, path, content):
        (self.home / path).parent.mkdir(exist_ok=True)
        (self.home / path).write_text(content if isinstance(content, str) else json.dumps(content))
