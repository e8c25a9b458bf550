import pytest

from tests.support.team import Team
from tests.support.tiny_model import TinyModel


@pytest.fixture
def tiny(tmp_path):
    model = TinyModel(tmp_path)
    yield model
    model.paused.unlink(missing_ok=True)  # or a worker would outlive its server


@pytest.fixture
def server(start_server, tiny):
    return start_server(*tiny.flags, env=tiny.env)


@pytest.fixture
async def team(connect, server):
    return await Team.assemble(connect, server)
