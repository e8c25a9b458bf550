"""A real `thoughtbox serve` process."""

import os
import re
import signal
import socket
import subprocess
import sys

import psutil

from tests.support import forking
from tests.support.process import Restartable

COMMAND = [sys.executable, "-m", "thoughtbox_cli"]


def free_port():
    """It is left in TIME_WAIT, so that for a minute Linux gives it to no other test that asks for any port."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def clean_environment(**variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("THOUGHTBOX_")}
    return kept | variables


def program(constants=None):
    """The code that runs the command line. `constants` maps a module and a name to another value for it."""
    lines = ["import importlib, runpy"]
    for (module, name), value in (constants or {}).items():
        assert hasattr(module, name), f"{module.__name__} has no {name}"
        lines.append(f"importlib.import_module({module.__name__!r}).{name} = {value!r}")
    return "\n".join([*lines, "runpy.run_module('thoughtbox_cli', run_name='__main__')"])


def command_for(env, constants=None):
    """The quickest stand-in for COMMAND, for a process that gets no signal and whose id is not needed."""
    return forking.relay(program(constants)) if forking.can_fork(env) else _new_interpreter(constants)


def _new_interpreter(constants):
    return [sys.executable, "-c", program(constants)] if constants else COMMAND


def thoughtbox(*arguments, env=None, constants=None, **options):
    """Run a command to its end."""
    environment = clean_environment(**env or {})
    # Other options, such as `preexec_fn`, would not reach a fork.
    may_fork = options.keys() <= {"cwd", "input", "stdin"}
    command = command_for(environment, constants) if may_fork else _new_interpreter(constants)
    return subprocess.run(
        [*command, *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=60,
        **options,
    )


class Server(Restartable):
    """Takes a free port at its first start, and keeps it. `wrapper` is a command to run it under.

    Its store is SQLite in `data`, or Redis if the flags hold `"--redis", URL`. `constants` changes the
    timeouts that no flag sets: `{(presence, "NODE_LIFETIME_S"): 2}`.
    """

    def __init__(self, folder, *flags, env=None, wrapper=(), constants=None):
        self.folder = folder
        self.data = folder / "data"
        self.flags = flags
        self.env = env or {}
        self.wrapper = wrapper
        self.constants = constants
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
        arguments = list(map(str, ["serve", "--port", self.port, "--data", self.data, *self.flags]))
        env = clean_environment(**self.env)
        reading, writing = os.pipe()
        self._stdout = os.fdopen(reading)
        with os.fdopen(writing, "w") as stdout, (self.folder / "stderr").open("a") as stderr:
            if forking.can_fork(env) and not self.wrapper:
                streams = [0, stdout.fileno(), stderr.fileno()]
                self.process = forking.Fork(program(self.constants), arguments, env, streams)
            else:
                command = [*self.wrapper, *_new_interpreter(self.constants), *arguments]
                self.process = subprocess.Popen(command, env=env, stdout=stdout, stderr=stderr)
        self.welcome = self._stdout.readline()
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
            self._stdout.close()

    def kill(self):
        self.stop(signal.SIGKILL)
