import itertools
import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import forking  # noqa: E402
from tests.support.redis import SharedRedis  # noqa: E402
from tests.support.rules import Workspace  # noqa: E402
from tests.support.server import Server  # noqa: E402
from tests.support.team import Team  # noqa: E402
from tests.support.wire import wires  # noqa: E402

# `make quick` leaves out these folders of tests/, the runs on Redis, and tests that need any of these fixtures.
SLOW_FOLDERS = [Path(__file__).parent / name for name in ("benchmarks", "e2e", "server/judging", "cli")]
SLOW_FIXTURES = {"start_process", "shared_redis"}


def pytest_configure():
    # A shell ignores SIGINT in what it runs in the background, and the commands under test would inherit that.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames and not metafunc.definition.get_closest_marker("sqlite_only"):
        metafunc.parametrize("backend", ["sqlite", "redis"], indirect=True)


def pytest_itemcollected(item):
    is_on_redis = hasattr(item, "callspec") and item.callspec.params.get("backend") == "redis"
    if (
        is_on_redis
        or SLOW_FIXTURES & set(item.fixturenames)
        or any(map(item.path.is_relative_to, SLOW_FOLDERS))
    ):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _fork_server():
    with forking.fork_server():
        yield


@pytest.fixture(autouse=True)
def _isolated_environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("THOUGHTBOX_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("THOUGHTBOX_STATE_DIR", str(tmp_path / "state"))


@pytest.fixture
def backend(request):
    """A test that needs a store runs once on each kind, unless it is marked `sqlite_only`."""
    return getattr(request, "param", "sqlite")


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with SharedRedis(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@pytest.fixture
def new_store(backend, request):
    """Returns the flags that give a server an empty store."""
    if backend == "sqlite":
        return lambda: ()
    redis = request.getfixturevalue("shared_redis")
    return lambda: ("--redis", redis.new_database())


@pytest.fixture(scope="session")
def _shared_servers():
    by_backend = {}
    yield by_backend
    for each in by_backend.values():
        each.kill()


@pytest.fixture
def server(_shared_servers, backend, new_store, tmp_path_factory):
    """A server with no key, shared by the tests that don't stop it."""
    if backend not in _shared_servers:
        _shared_servers[backend] = Server(tmp_path_factory.mktemp("server"), *new_store()).start()
    shared = _shared_servers[backend]
    already_logged = len(shared.stderr)
    yield shared
    assert "Traceback" not in shared.stderr[already_logged:]


@pytest.fixture
def start_server(start_process, new_store):
    """Starts servers that are the test's own, each on an empty store."""
    return lambda *flags, **options: start_process(*flags, *new_store(), **options)


@pytest.fixture
def start_process(tmp_path):
    """Starts servers with no flags but those given, and ends them with the test."""
    started, numbers = [], itertools.count()

    def start(*flags, **options):
        started.append(Server(tmp_path / f"server-{next(numbers)}", *flags, **options).start())
        return started[-1]

    yield start
    for each in started:
        each.kill()
    assert not [each.stderr for each in started if "Traceback" in each.stderr]


@pytest.fixture
async def connect():
    async with wires() as open_wire:
        yield open_wire


@pytest.fixture
async def team(connect, server):
    return await Team.assemble(connect, server)


@pytest.fixture
def workspace():
    """Like `team`, with no server, for a test of rules alone."""
    return Workspace()
