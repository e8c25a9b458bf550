"""The background server after an upgrade, and with its port taken."""

import contextlib
import http.server
import json
import socket
import threading
from importlib.metadata import version
from urllib.parse import urlsplit

import pytest

from thoughtbox_cli.hosts import agent
from thoughtbox_cli.hosts.agent_state import AgentState
from thoughtbox_cli.hosts.builds import Build
from thoughtbox_cli.hosts.posting import post


@pytest.mark.parametrize(
    ("running", "is_replaced"),
    [(("0.10.0", "a"), False), (("0.10.0", "b"), True), (("0.9.0", "b"), True), (("0.11.0", "b"), False)],
)
def test_other_code_is_replaced_unless_its_version_is_later(running, is_replaced):
    assert Build("0.10.0", "a").replaces(Build(*running)) == is_replaced


@pytest.mark.parametrize("records_its_build", [True, False])
def test_the_next_agent_replaces_a_server_from_before_an_upgrade(records_its_build, machine, repository):
    machine.run("setup", "claude", cwd=repository)
    first = machine.host(repository)
    me = first.call("whoami")
    (record,) = (machine.folder / "state/servers").glob("*.build")
    pid, its_version, _ = json.loads(record.read_text())
    machine.host(repository).call("whoami")
    assert record.with_suffix(".pid").read_text() == str(pid)

    if records_its_build:
        record.write_text(json.dumps([pid, its_version, "other code"]))
    else:
        record.unlink()
    doctor = machine.run("doctor", cwd=repository)
    assert (doctor.returncode, "before an upgrade" in doctor.stdout) == (1, True)

    machine.host(repository).call("whoami")
    assert record.with_suffix(".pid").read_text() != str(pid)
    assert first.call("whoami") == me
    assert machine.run("doctor", cwd=repository).returncode == 0
    assert post([machine.url], None, "hello")["version"] == version("thoughtbox")


@contextlib.contextmanager
def answering(port, body):
    """Another program on the port. With no `body`, one that never answers."""
    if body is None:
        with socket.create_server(("127.0.0.1", port)):
            yield
        return

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "body", [None, b"<html>", b'{"result": {}}', b'{"error": {"code": -32600, "message": "Invalid"}}']
)
def test_another_program_on_the_port_is_named_until_it_goes(body, machine, repository):
    with answering(urlsplit(machine.url).port, body):
        host = machine.host(repository)
        said = host.call("whoami")["error"], machine.run("doctor", cwd=repository).stdout

    for each in said:
        assert "Free the port, or name another in THOUGHTBOX_URL" in each
    assert host.call("whoami")["name"] == "my-app-1"


def test_the_doctor_notes_an_older_server_that_no_agent_started(machine, repository):
    with answering(urlsplit(machine.url).port, b'{"result": {"storeId": "s", "workspaces": []}}'):
        assert "runs version 0.1.0" in machine.run("doctor", cwd=repository).stdout


def test_the_first_hook_does_not_wait_for_a_bridge_that_has_no_server(machine, repository, monkeypatch):
    with answering(urlsplit(machine.url).port, b"<html>"):
        assert "error" in machine.host(repository).call("whoami")
        (folder,) = (machine.folder / "state/seats").iterdir()
        monkeypatch.setattr(agent, "find_state", lambda *_: AgentState(folder))
        # Undone at once, since stopping the machine's processes sleeps too.
        with monkeypatch.context() as patch:
            patch.setattr(agent.time, "sleep", lambda _: pytest.fail("the hook waited"))
            assert agent.Agent.of({}, may_be_starting=True) is None
