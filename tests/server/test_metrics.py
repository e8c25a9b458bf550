"""What an operator sees: metrics, and a log free of secrets and of what agents wrote."""

import json
import logging

import pytest

from tests.support.team import Team
from tests.support.wire import http, metric
from thoughtbox_server.engine.batch import internal_error
from thoughtbox_server.logging_setup import set_up_logging


@pytest.mark.sqlite_only
async def test_metrics_count_connections_calls_conflicts_and_lag(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    await team.a.call("thought", thought="CLAIM: x")
    await team.b.call("thought", thought="CLAIM: ¬x")
    await team.b.ask("a name of the caller's choosing")

    assert (metric(server, "connections"), metric(server, "streams")) == (3, 3)
    assert metric(server, 'operations_total{operation="thought",outcome="ok"}') == 2
    assert metric(server, 'operations_total{operation="unreadable",outcome="unknown_operation"}') == 1
    assert metric(server, 'operation_seconds_count{operation="thought"}') == 2
    assert metric(server, 'conflicts_total{type="negation"}') == 1
    assert "choosing" not in http(server, "/metrics")[1]

    team.b.socket.transport.pause_reading()
    for _ in range(100):
        await team.a.call("thought", thought="x" * 200_000)
    assert metric(server, "stream_lag_events") > 10
    team.b.socket.transport.resume_reading()


async def test_open_conflicts_are_counted_with_no_workspace_loaded(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    await team.a.call("thought", thought="CLAIM: x\nCLAIM: y")
    first, _ = (await team.b.call("thought", thought="CLAIM: ¬x\nCLAIM: ¬y"))["claims"]
    assert metric(server, "open_conflicts") == 2
    await team.b.call("retract_claim", workspaceId=team.id, claimId=first["claimId"], reason="Wrong")
    server.restart()

    assert (metric(server, "open_conflicts"), metric(server, "loaded_logs")) == (1, 0)


def test_a_fault_is_logged_as_json_with_its_place_but_not_its_words(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    set_up_logging()
    thought = "a private thought"
    try:
        {}[thought]
    except KeyError as error:
        refusal = internal_error(error)

    line = json.loads(capsys.readouterr().err)
    assert (line["level"], line["error"].splitlines()[-1]) == ("error", "KeyError")
    assert "test_metrics.py" in line["error"]
    assert thought not in f"{line}{refusal}"
