"""Another package's install has replaced mcp with a release that we cannot use."""

import subprocess

import pytest

from tests.support.server import COMMAND, clean_environment
from tests.support.wire import http

pytestmark = pytest.mark.slow


@pytest.fixture
def old_mcp(tmp_path):
    record = tmp_path / "packages/mcp-1.26.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: mcp\nVersion: 1.26.0\n")
    return {"PYTHONPATH": str(record.parent)}


def test_the_bridge_says_so_in_one_line(old_mcp, tmp_path):
    ended = subprocess.run(
        [*COMMAND, "mcp"],
        env=clean_environment(**old_mcp),
        cwd=tmp_path,
        input="",
        capture_output=True,
        text=True,
    )

    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "has 1.26.0. Run pip install 'mcp>=2.4'" in line


def test_the_server_says_so_as_it_starts_and_serves_the_rest(old_mcp, start_process):
    server = start_process(env=old_mcp)

    assert server.stderr.count("has 1.26.0") == 1
    status, *reply = http(server, "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert status == 503
    assert "has 1.26.0" in str(reply)
    assert http(server, "/call", {"operation": "hello"})[0] == 200
