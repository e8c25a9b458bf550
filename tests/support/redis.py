"""A real `redis-server` process, on its own folder and port."""

import itertools
import signal
import subprocess
import time

import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.process import Restartable
from tests.support.programs import find_program
from tests.support.server import free_port

START_TIMEOUT_S = 30
DURABLE = {"appendonly": "yes", "appendfsync": "always"}


class RedisServer(Restartable):
    """Options are Redis's, with `_` for `-`: `appendfsync="always"`.

    With none it persists nothing; `RedisServer(folder, **DURABLE)` syncs each write before it replies.
    """

    def __init__(self, folder, *, wrapper=(), **options):
        self.folder = folder
        self.options = options
        self.wrapper = wrapper
        self.port = free_port()
        self.process = None

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def client(self, db=0):
        password = self.options.get("requirepass")
        return redis.Redis("127.0.0.1", self.port, db, password, retry=Retry(NoBackoff(), 0))

    def command(self, *words, db=0):
        with self.client(db) as client:
            return client.execute_command(*words)

    def start(self):
        program = find_program("redis-server", apt="redis-server", conda="redis-server")
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                [*self.wrapper, program, *self._arguments()], cwd=self.folder, stdout=output, stderr=output
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"Redis did not start: {self.output}")
            time.sleep(0.01)
        return self

    def kill(self):
        if self.wrapper and self.process.poll() is None:
            # The wrapper then ends by itself, with its output whole.
            for wrapped in psutil.Process(self.process.pid).children():
                wrapped.kill()
        else:
            self.process.send_signal(signal.SIGKILL)
        self.process.wait(START_TIMEOUT_S)

    def _arguments(self):
        for name, value in ({"bind": "127.0.0.1", "port": self.port, "save": ""} | self.options).items():
            yield f"--{name.replace('_', '-')}"
            yield from map(str, value if isinstance(value, tuple) else [value])

    def _answers(self):
        try:
            return self.command("PING")
        except redis.ConnectionError:
            return False


class SharedRedis(RedisServer):
    """One server for a whole test run, which gives each store a database of its own."""

    DATABASES = 2048

    def __init__(self, folder):
        super().__init__(folder, databases=self.DATABASES)
        self._numbers = itertools.count()

    def new_database(self):
        """The URL of an empty database."""
        number = next(self._numbers)
        assert number < self.DATABASES
        return f"{self.url}/{number}"


class SentinelServer(RedisServer):
    """One Sentinel that watches `primary` under `name`, and is its own quorum."""

    def __init__(self, folder, primary, name, **options):
        super().__init__(folder, **options)
        self.primary = primary
        self.name = name

    def is_ready_to_fail_over(self):
        with self.client() as client:
            return any(each.get("master-link-status") == "ok" for each in client.sentinel_slaves(self.name))

    def _arguments(self):
        lines = [
            "bind 127.0.0.1",
            f"port {self.port}",
            f"sentinel monitor {self.name} 127.0.0.1 {self.primary.port} 1",
            f"sentinel down-after-milliseconds {self.name} 1000",
            f"sentinel failover-timeout {self.name} 5000",
        ]
        if password := self.primary.options.get("requirepass"):
            lines.append(f"sentinel auth-pass {self.name} {password}")
        if password := self.options.get("requirepass"):
            lines.append(f"requirepass {password}")
        # Sentinel keeps its state by rewriting this file.
        file = self.folder / "sentinel.conf"
        if not file.exists():
            file.write_text("\n".join(lines) + "\n")
        return [str(file), "--sentinel"]
