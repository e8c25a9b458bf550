"""A real `redis-server` process, on its own folder and port."""

import contextlib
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

    @contextlib.contextmanager
    def lagging(self):
        """A replica gets nothing from its primary, yet answers the Sentinels, which go on listing it as up."""
        self.command("CONFIG", "SET", "masterauth", "wrong")
        self.command("CLIENT", "KILL", "TYPE", "master")
        try:
            yield
        finally:
            self.command("CONFIG", "SET", "masterauth", self.options.get("masterauth", ""))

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
    """One Sentinel that watches `primary` under `name`, and by default is its own quorum.

    It looks and gossips far more often than Sentinels do by default, so that a failover takes seconds.
    """

    def __init__(self, folder, primary, name, quorum=1, down_after_ms=1000, **options):
        super().__init__(folder, **options)
        self.primary = primary
        self.name = name
        self.quorum = quorum
        self.down_after_ms = down_after_ms

    def start(self):
        super().start()
        # A replica is promoted only if its last INFO is younger than five pings.
        periods = {"INFO": 500, "PING": 250, "ASK": 100, "PUBLISH": 200, "TILT": 3000}
        for name, milliseconds in periods.items():
            self.command("SENTINEL", "DEBUG", f"{name}-PERIOD", milliseconds)
        return self

    def view(self):
        """What it knows of the primary, and of each replica."""
        with self.client() as client:
            return client.sentinel_masters()[self.name], client.sentinel_slaves(self.name)

    def is_ready_to_fail_over(self):
        with self.client() as client:
            return any(each.get("master-link-status") == "ok" for each in client.sentinel_slaves(self.name))

    def _arguments(self):
        lines = [
            "bind 127.0.0.1",
            f"port {self.port}",
            f"sentinel monitor {self.name} 127.0.0.1 {self.primary.port} {self.quorum}",
            f"sentinel down-after-milliseconds {self.name} {self.down_after_ms}",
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


class ReplicaSet:
    """A primary, two replicas and three Sentinels. Each server syncs every write."""

    NAME = "main"

    def __init__(self, folder, down_after_ms=1000):
        options = DURABLE | {"repl_diskless_sync_delay": 0}
        self.servers = [RedisServer(folder / f"redis-{number}", **options) for number in range(3)]
        self.sentinels = [
            SentinelServer(folder / f"sentinel-{number}", self.servers[0], self.NAME, 2, down_after_ms)
            for number in range(3)
        ]

    def __enter__(self):
        with contextlib.ExitStack() as started:
            for server in self.servers[1:]:
                server.options["replicaof"] = ("127.0.0.1", self.servers[0].port)
            for each in (*self.servers, *self.sentinels):
                started.enter_context(each)
            self.settle()
            self._started = started.pop_all()
        return self

    def __exit__(self, *exception):
        self._started.close()

    @property
    def url(self):
        return f"redis+sentinel://{','.join(f'127.0.0.1:{each.port}' for each in self.sentinels)}/{self.NAME}"

    @property
    def primary(self):
        port = self.sentinels[0].view()[0]["port"]
        return next(each for each in self.servers if each.port == port)

    @property
    def replicas(self):
        primary = self.primary
        return [each for each in self.servers if each is not primary]

    def order_failover(self):
        """Returns once a replica has been promoted."""
        old = self.primary

        def is_accepted():
            # Sentinel refuses while it has no fresh news of a replica.
            with contextlib.suppress(redis.ResponseError):
                return self.sentinels[0].command("SENTINEL", "FAILOVER", self.NAME)

        self._wait(is_accepted)
        self.wait_for_successor(old)

    def wait_for_successor(self, old):
        self._wait(lambda: self.primary is not old)

    def rejoin(self, server):
        """Start a server that was killed, as a replica unless the Sentinels still call it the primary."""
        self._start_under(self.primary, server)

    def restart(self):
        """Kill every process, and start them again from their files."""
        primary = self.primary
        for each in (*self.sentinels, *self.servers):
            each.kill()
        for server in self.servers:
            self._start_under(primary, server)
        for sentinel in self.sentinels:
            sentinel.start()
        self.settle()

    def settle(self):
        """Wait until the Sentinels know each other, and agree on a primary that both replicas follow."""

        def is_settled():
            port = self.primary.port
            return all(
                (primary["port"], primary["flags"], primary["num-other-sentinels"]) == (port, "master", 2)
                and [(each["flags"], each["master-port"], each["master-link-status"]) for each in replicas]
                == [("slave", port, "ok")] * 2
                for primary, replicas in (sentinel.view() for sentinel in self.sentinels)
            )

        self._wait(is_settled)

    def _start_under(self, primary, server):
        server.options.pop("replicaof", None)
        if primary is not server:
            server.options["replicaof"] = ("127.0.0.1", primary.port)
        server.start()

    def _wait(self, condition):
        deadline = time.monotonic() + 2 * START_TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline, f"the Sentinels are stuck: {self.sentinels[0].output[-2000:]}"
            time.sleep(0.05)
