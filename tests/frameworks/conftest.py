"""These tests run by `make test-frameworks`, where the SDK is installed alone, beside the frameworks."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SERVER = Path(__file__).parents[2] / ".venv/bin/thoughtbox"

# The suite's own environment has no frameworks.
collect_ignore_glob = [] if os.environ.get("TEST_FRAMEWORKS") else ["test_*.py"]


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A new server, which clients find by THOUGHTBOX_URL."""
    for name in [name for name in os.environ if name.startswith(("THOUGHTBOX_", "LANGSMITH_", "LANGCHAIN_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("THOUGHTBOX_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    command = [SERVER, "serve", "--port", "0", "--data", tmp_path / "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            monkeypatch.setenv("THOUGHTBOX_URL", re.search(r"http://\S+", server.stdout.readline())[0])
            yield
        finally:
            server.terminate()
