"""A stand-in for a coding agent's host: a process that starts the bridge, and runs hooks through a shell.

Run as a script, this is that process. It takes orders on its input, one JSON line each.
"""

import json
import os
import shlex
import signal
import subprocess
import sys

COMMAND = [sys.executable, "-m", "thoughtbox_cli"]


class Machine:
    """Everything that a command writes stays in `folder`, and a server that an agent starts is stopped."""

    def __init__(self, folder, url):
        self.url = url
        self.folder = folder
        self.env = {
            **{name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ},
            "HOME": str(folder / "home"),
            "THOUGHTBOX_URL": url,
            "THOUGHTBOX_STATE_DIR": str(folder / "state"),
            "THOUGHTBOX_DATA_DIR": str(folder / "data"),
        }
        self._hosts = []

    def run(self, *arguments, cwd=None, env=None, stdin=""):
        return subprocess.run(
            [*COMMAND, *arguments],
            cwd=cwd or self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=90,
        )

    def host(self, checkout, *command):
        """Starts one without waiting for it."""
        self._hosts.append(
            Host(checkout, self.env, command or [*COMMAND, "mcp", "--workspace", self.folder.name])
        )
        return self._hosts[-1]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for host in self._hosts:
            host.kill()
        if self._hosts:
            self.run("stop")


class Host:
    def __init__(self, checkout, env, command):
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__, *command],
            cwd=checkout,
            env=env | {"THOUGHTBOX_DEBUG": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def call(self, operation, **args):
        tool = "thoughtbox_gateway" if operation == "thought" else "thoughtbox_hub"
        self._order(tool={"name": tool, "arguments": {"operation": operation, "args": args}})
        return json.loads(self.outcome()["result"]["content"][0]["text"])

    def hook(self, name, **event):
        """What the hook printed, if anything."""
        self.start_hook(name, **event)
        code, output, errors = self.outcome()
        assert (code, errors) == (0, "")
        return json.loads(output) if output else None

    def context(self, name="PostToolUse", **event):
        output = self.hook(name, **event)
        return output["hookSpecificOutput"]["additionalContext"] if output else ""

    def start_hook(self, name, *flags, **event):
        self._order(hook=flags, event={"hook_event_name": name, **event})

    def outcome(self):
        """That of the next order to finish."""
        return json.loads(self.process.stdout.readline())

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()

    def _order(self, **order):
        print(json.dumps(order), file=self.process.stdin, flush=True)


def _be_a_host(command):
    from concurrent.futures import ThreadPoolExecutor

    bridge = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }

    def carry_out(order):
        if "tool" in order:
            request = {
                "jsonrpc": "2.0",
                "id": 1,
                "method": "tools/call",
                "params": order["tool"] | {"_meta": meta},
            }
            print(json.dumps(request), file=bridge.stdin, flush=True)
            return print(bridge.stdout.readline().strip(), flush=True)
        # The `exit` keeps the shell from handing its process over to the hook.
        line = f"{shlex.join([*COMMAND, 'hook', *order['hook']])}; exit $?"
        done = subprocess.run(
            line, shell=True, input=json.dumps(order["event"]), capture_output=True, text=True
        )
        return print(json.dumps([done.returncode, done.stdout, done.stderr]) + "\n", end="", flush=True)

    with ThreadPoolExecutor() as pool:
        for line in sys.stdin:
            pool.submit(carry_out, json.loads(line))


if __name__ == "__main__":
    _be_a_host(sys.argv[1:])
