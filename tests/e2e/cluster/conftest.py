import contextlib
import itertools

import pytest

from tests.support.redis import DURABLE, RedisServer
from tests.support.team import Team


@pytest.fixture
def start_redis(tmp_path):
    """Starts Redis servers that are the test's own, to stop or to set up as it likes."""
    numbers = itertools.count()
    with contextlib.ExitStack() as started:

        def start(*arguments, kind=RedisServer, **options):
            return started.enter_context(kind(tmp_path / f"redis-{next(numbers)}", *arguments, **options))

        yield start


@pytest.fixture
def redis(start_redis):
    return start_redis(**DURABLE)


@pytest.fixture
def start_node(start_process):
    return lambda store, **options: start_process("--redis", getattr(store, "url", store), **options)


@pytest.fixture
def nodes(redis, start_node):
    return [start_node(redis), start_node(redis)]


@pytest.fixture
def assemble(connect):
    """A team whose lead and `a` are on the first node, and whose `b` is on the last."""

    async def on(*nodes):
        places = iter([nodes[0], nodes[0], nodes[-1]])
        return await Team.assemble(lambda _: connect(next(places)), None)

    return on


@pytest.fixture
async def team(assemble, nodes):
    return await assemble(*nodes)
