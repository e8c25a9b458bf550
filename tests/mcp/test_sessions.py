"""How a session over HTTP begins and ends."""

import pytest

from tests.support.mcp import RawSession
from tests.support.wire import http


@pytest.mark.parametrize("version", [None, "2025-03-26", "2025-06-18", "2025-11-25"])
async def test_initialize_opens_a_session_with_or_without_the_version_header(server, version):
    session = await RawSession(server, version=version).initialize()
    registered = await session.call("register", name="Ada")

    assert (await session.call("whoami"))["agentId"] == registered["agentId"]


async def test_a_script_that_skips_the_handshake_gets_a_session_when_it_registers(server):
    session = RawSession(server, version=None)
    await session.call("help")
    assert session.session_id is None
    registered = await session.call("register", name="Ada")

    assert (await session.call("whoami"))["agentId"] == registered["agentId"]


@pytest.mark.parametrize("made_up", ["1", "undefined", "tbs_" + "a" * 43, "tbx_" + "a" * 43])
async def test_a_made_up_session_is_not_found(server, made_up):
    session = RawSession(server, session_id=made_up)

    assert (await session.ask("register", name="Ada")).status_code == 404
    assert (await session.request("DELETE")).status_code == 404


@pytest.mark.parametrize("has_token", [False, True])
async def test_a_deleted_session_is_not_found(server, team, has_token):
    session = await RawSession(server, team.a.token if has_token else None).initialize()
    await session.call("register", name="Ada")

    assert (await session.request("DELETE")).status_code == 200
    assert (await session.ask("whoami")).status_code == 404


@pytest.mark.parametrize(("body", "status"), [(b"{", 400), (b"[]", 400), (b"\xff", 400)])
def test_a_bad_body_is_refused(server, body, status):
    headers = {"Accept": "application/json", "Content-Type": "application/json"}

    assert http(server, "/mcp", body, headers)[0] == status


async def test_tokens_that_bring_the_same_unknown_id_share_nothing(server, team):
    one, other, anonymous = (RawSession(server, each, "same") for each in (team.a.token, team.b.token, None))
    helper = (await one.call("register", name="Helper"))["agentId"]

    assert (await one.call("whoami", agentId=helper))["agentId"] == helper
    assert (await other.call("whoami", agentId=helper))["code"] == "forbidden"
    assert (await anonymous.ask("whoami")).status_code == 404
