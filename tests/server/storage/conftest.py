"""The contract suite runs on every back end."""

import functools

import pytest

from thoughtbox_server.storage.redis import open_redis
from thoughtbox_server.storage.sqlite import open_sqlite


@pytest.fixture
def open_stores(backend, request, tmp_path):
    """Opens the same stores each time that it is called. They start empty."""
    if backend == "redis":
        return functools.partial(open_redis, request.getfixturevalue("shared_redis").new_database())
    return functools.partial(open_sqlite, tmp_path / "data")


@pytest.fixture
async def stores(open_stores):
    async with open_stores() as opened:
        yield opened
