"""Keys, Host and Origin, and the HTTP routes."""

import asyncio
import json

import pytest
from websockets.asyncio.client import connect as open_socket
from websockets.exceptions import InvalidStatus

from tests.support.team import Team
from tests.support.wire import eventually, http, metric

pytestmark = pytest.mark.sqlite_only

ROUTES = [("/healthz", None), ("/readyz", None), ("/metrics", None), ("/call", {"operation": "cipher"})]


async def upgrade_status(server, **options):
    try:
        async with open_socket(server.ws_url, proxy=None, **options):
            return 101
    except InvalidStatus as refused:
        return refused.response.status_code


@pytest.mark.parametrize(("path", "body"), ROUTES)
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1731", "Origin": "http://localhost:1731"}, 200),
        ({"Host": "[::1]:1731"}, 200),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_on_every_route(server, path, body, headers, status):
    assert http(server, path, body, headers)[0] == status


async def test_an_upgrade_is_checked_too(server):
    assert await upgrade_status(server, origin=server.url) == 101
    assert await upgrade_status(server, origin="https://elsewhere.example") == 403
    assert await upgrade_status(server, subprotocols=["thoughtbox.v9.xml"]) == 400
    assert await upgrade_status(server, additional_headers={"Authorization": "Bearer unknown"}) == 401


async def test_an_allowed_origin_is_let_in_under_its_own_name_too(start_server):
    server = start_server("--allow-origin", "HTTPS://App.example:443/page")

    assert await upgrade_status(server, origin="https://app.example") == 101
    assert await upgrade_status(server, origin="http://app.example") == 403
    assert http(server, "/healthz", headers={"Host": "app.example"})[0] == 200


async def test_with_a_key_only_health_answers_and_the_key_only_registers(start_server, connect):
    server = start_server(env={"THOUGHTBOX_KEY": "sésame"})
    wire = await connect(server)

    assert [http(server, *route)[0] for route in ROUTES] == [200, 200, 401, 401]
    await wire.refused("unauthenticated", "hello", key="wrong")
    await wire.refused("unauthenticated", "register", name="Ada")
    await wire.call("hello", key="sésame")
    await wire.refused("unauthenticated", "thought", thought="x")
    await wire.refused("unauthenticated", "thought", thought="x", agentId="free")
    await wire.refused("forbidden", "hello", admin=True)
    await wire.register("Ada")
    status, reply = http(
        server, "/call", {"id": 7, "operation": "whoami"}, {"Authorization": f"Bearer {wire.token}"}
    )
    assert (status, reply["id"], reply["result"]["name"]) == (200, 7, "Ada")


async def test_an_admin_key_is_the_only_way_to_be_admin_once_there_is_one(start_server, connect):
    wire = await connect(start_server("--admin-key", "boss"))

    await wire.refused("forbidden", "hello", admin=True)
    assert (await wire.call("hello", key="boss"))["admin"]


async def test_no_secret_is_stored_or_logged(start_server, connect):
    server = start_server("--key", "the-server-key")
    wire = await (await connect(server, bearer="the-server-key")).register("Ada")
    created = await wire.call("create_workspace", name="w", description="", key="k", agentToken=wire.token)
    joined = await wire.call("quick_join", name="Bo", workspaceId=created["workspaceId"], key="k")
    server.stop()

    stored = b"".join(file.read_bytes() for file in server.folder.rglob("*") if file.is_file())
    assert b"Ada" in stored
    assert [
        secret for secret in ("the-server-key", wire.token, joined["token"]) if secret.encode() in stored
    ] == []


def test_a_call_over_http_fails_with_a_fitting_status(server):
    assert http(server, "/call", b"{")[0] == 400
    assert http(server, "/call", {"operation": "read_events", "workspaceId": "none"})[0] == 404
    assert http(server, "/call", b" " * (1024 * 1024 + 1))[0] == 413


async def test_a_client_that_keys_every_frame_can_show_its_token(start_server, connect):
    server = start_server("--key", "k")
    token = (await (await connect(server, bearer="k")).register("Ada")).token
    wire = await connect(server)

    assert (await wire.reply(await wire.send("hello", {"token": token}, key="c1f0")))["result"][
        "name"
    ] == "Ada"


async def test_a_claim_over_http_stops_waiting_when_its_caller_goes(start_server, connect):
    server = start_server()
    team = await Team.assemble(connect, server)
    body = json.dumps(
        {"operation": "claim_problem", "workspaceId": team.id, "timeout": 600, "agentToken": team.a.token}
    )
    _, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(
        f"POST /call HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    )

    async def has_called():
        member = (await team.lead.call("workspace_status", workspaceId=team.id))["agents"][1]
        return member["lastSeenAt"] > member["joinedAt"]

    await eventually(has_called)
    writer.close()
    await eventually(
        lambda: asyncio.to_thread(
            metric, server, 'operations_total{operation="claim_problem",outcome="unavailable"}'
        )
    )
    await team.problem(owner=team.b)
