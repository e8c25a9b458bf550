"""A fork server: a process that has imported the product once, and forks for each command that a test runs.

Importing is most of what a server or a command costs to start. A fork is still a process of its own, with its
own arguments, environment, folder and standard streams. Each pytest worker starts one.
Without it, as in the benchmarks, every command gets a new interpreter.

Run as a script, this has a fork run a command on the script's own streams, and exits as the fork does.
"""

import contextlib
import marshal
import os
import select
import signal
import socket
import sys

PRELOADED = (
    "thoughtbox_cli.main",
    "thoughtbox_mcp.bridge",
    "thoughtbox_server.serve",
    "thoughtbox_server.storage.redis",
    "thoughtbox_server.transport.mcp.endpoint",
)
# An interpreter reads these as it starts, so a fork cannot be given others.
START_UP_VARIABLES = ("PYTHON", "LANG", "LC_", "LD_")

_address = None
_environment = {}


@contextlib.contextmanager
def fork_server():
    global _address, _environment
    import subprocess
    import tempfile

    # Not in pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        command = [sys.executable, "-P", __file__, "--serve", str(listener.fileno())]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]):
            _address, _environment = listener.getsockname(), dict(os.environ)
            listener.close()
            try:
                yield
            finally:
                _address = None


def can_fork(env):
    names = [name for name in (*env, *_environment) if name.startswith(START_UP_VARIABLES)]
    return _address is not None and all(env.get(name) == _environment.get(name) for name in names)


def start_up_variables():
    return {name: value for name, value in os.environ.items() if name.startswith(START_UP_VARIABLES)}


def relay(code):
    """Like `python -c code`, for a caller that needs neither the process's id nor to send it a signal."""
    return [sys.executable, "-I", "-S", __file__, _address, code]


class Fork:
    """`python -c code arguments`, with the methods of a `Popen`. It is killed if this process ends."""

    def __init__(self, code, arguments, env, streams, address=None):
        self.returncode = None
        self._channel = socket.socket(socket.AF_UNIX)
        self._channel.connect(address or _address)
        socket.send_fds(self._channel, [b"."], streams)
        self._channel.sendall(marshal.dumps((code, arguments, env, os.getcwd())))  # noqa: PTH109
        self.pid = self._receive()

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._channel], [], [], timeout)[0]:
            self.returncode = self._receive()
            self._channel.close()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise TimeoutError(f"process {self.pid} did not end in {timeout} s")
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _receive(self):
        data = self._channel.recv(4, socket.MSG_WAITALL)
        assert data, "the fork server has ended"
        return int.from_bytes(data, signed=True)


def _serve(listener):
    """Returns only in a fork, with the code that it is to run."""
    import gc
    import importlib

    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        # Not before the first request, so that a run of pure tests pays nothing.
        for name in PRELOADED:
            importlib.import_module(name)
        gc.freeze()
        channel, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return _fork_and_watch(channel)
        channel.close()
    os._exit(0)


def _reap(*_):
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_and_watch(channel):
    """Only a parent learns an exit code, so each fork has a parent that waits for it and tells the caller."""
    import threading

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(channel, 1, 3)
    with channel.makefile("rb") as request:
        code, arguments, env, folder = marshal.load(request)
    if (pid := os.fork()) == 0:
        channel.close()
        _take_on(streams, arguments, env, folder)
        return code

    def kill_once_the_caller_has_gone():
        with contextlib.suppress(OSError):
            channel.recv(1)
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)

    try:
        for stream in streams:
            os.close(stream)
        channel.sendall(pid.to_bytes(4))
        threading.Thread(target=kill_once_the_caller_has_gone).start()
        channel.sendall(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]).to_bytes(4, signed=True))
    finally:
        os._exit(0)


def _take_on(streams, arguments, env, folder):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = open(0, closefd=False, errors=sys.stdin.errors)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False, errors=sys.stdout.errors)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, closefd=False, errors=sys.stderr.errors)  # noqa: SIM115
    sys.argv[1:] = arguments
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        exec(_serve(socket.socket(fileno=int(sys.argv[2]))), {})
    else:
        sys.exit(Fork(sys.argv[2], sys.argv[3:], dict(os.environ), [0, 1, 2], sys.argv[1]).wait())
