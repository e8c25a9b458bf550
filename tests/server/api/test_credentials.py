"""Seeing and ending access, changing keys, and tokens that are pasted into a write."""

import json

import pytest

from tests.support.team import Team
from tests.support.wire import http, metric
from thoughtbox_client import Client
from thoughtbox_protocol import Unauthenticated
from thoughtbox_protocol.tokens import new_token


@pytest.fixture
async def admin(server, connect):
    wire = await connect(server)
    await wire.call("hello", admin=True, name="Grace")
    return wire


async def test_a_server_viewer_reads_every_workspace_and_writes_nothing(start_server, connect):
    server = start_server("--key", "k", "--admin-key", "a")
    team = await Team.assemble(lambda server: connect(server, bearer="k"), server)
    made = await (await connect(server, bearer="a")).call("create_server_viewer", name="Wall")
    later = (await team.a.call("create_workspace", name="secret", description="", private=True))[
        "workspaceId"
    ]
    loner = await (await connect(server, bearer="k")).register("Loner")
    lone = (await loner.call("thought", thought="mine"))["sessionId"]
    viewer = await connect(server, bearer=made["token"])

    assert (await viewer.call("hello"))["workspaces"] == [team.id, later]
    assert [each["id"] for each in (await viewer.call("list_workspaces"))["workspaces"]] == [team.id, later]
    await viewer.call("subscribe", workspaceId=later)
    await team.a.call("thought", thought="seen")
    await viewer.event("thought_added")
    await viewer.refused("forbidden", "read_thoughts", sessionId=lone)
    await viewer.refused("forbidden", "post_message", workspaceId=team.id, content="x")
    await viewer.refused("forbidden", "list_access")
    await team.lead.refused("forbidden", "revoke_token", holderId=made["viewerId"])


@pytest.mark.parametrize("ending", ["remove_member", "leave_workspace", "revoke_token", "reissue_token"])
async def test_a_viewer_ends_with_its_maker(team, server, connect, admin, ending):
    here, lead = {"workspaceId": team.id}, team.lead.agent_id
    made, kept = [await maker.call("create_viewer", **here) for maker in (team.lead, admin)]
    await admin.call("transfer_coordinator", **here, to=team.a.agent_id)
    viewer = await connect(server, bearer=made["token"])
    await viewer.call("subscribe", **here)
    if ending == "leave_workspace":
        await team.lead.call(ending, **here)
    else:
        await admin.call(
            ending, **here | {"memberId": lead} if ending == "remove_member" else {"holderId": lead}
        )

    assert (await viewer.stream_error())["code"] == "unauthenticated"
    await viewer.refused("unauthenticated", "hello", token=made["token"])
    listed = (await team.a.call("list_viewers", **here))["holders"]
    assert {each["holderId"]: (each["madeBy"], each["hasToken"]) for each in listed} == {
        made["viewerId"]: (lead, False),
        kept["viewerId"]: ("admin:Grace", True),
    }


async def test_access_is_listed_by_page_and_its_changes_are_logged(start_server, connect):
    server = start_server()
    team, admin = await Team.assemble(connect, server), await connect(server)
    await admin.call("hello", admin=True, name="Grace")
    await team.a.call("thought", thought="x", agentId="helper")
    made = await team.lead.call("create_viewer", workspaceId=team.id)
    await admin.call("revoke_token", holderId=team.b.agent_id)
    reissued = await admin.call("reissue_token", holderId=team.b.agent_id)
    first = await admin.call("list_access", limit=3)
    rest = await admin.call("list_access", limit=3, cursor=first["nextCursor"])
    holders = {each["holderId"]: each for each in first["holders"] + rest["holders"]}

    assert (len(holders), "nextCursor" in rest) == (5, False)
    assert (holders["helper"]["kind"], holders["helper"]["madeBy"]) == ("delegate", team.a.agent_id)
    assert holders[team.a.agent_id]["lastCallAt"] >= holders[team.a.agent_id]["madeAt"]
    assert "lastCallAt" not in holders[made["viewerId"]]
    logged = [json.loads(line)["message"] for line in server.stderr.splitlines()]
    assert [each for each in logged if team.b.agent_id in each] == [
        f"Registered '{team.b.agent_id}', by '{team.b.agent_id}'",
        f"Revoked the token of '{team.b.agent_id}', by 'admin:Grace'",
        f"Reissued the token of '{team.b.agent_id}', by 'admin:Grace'",
    ]
    assert reissued["token"] not in server.stderr
    assert metric(server, f'build_info{{version="{(await admin.call("hello"))["version"]}"}}') == 1


@pytest.mark.sqlite_only
async def test_refused_calls_use_up_nobody_elses_registrations(start_server, connect):
    server = start_server("--rate", "1")
    team, nobody = await Team.assemble(connect, server), await connect(server)
    for _ in range(15):
        assert "error" in await team.a.ask("create_viewer", workspaceId=team.id)
        await nobody.refused("forbidden", "register", name="x", agentId=team.a.agent_id)
        await nobody.refused("not_found", "quick_join", name="x", workspaceId="nowhere")

    await nobody.register("Newcomer")
    await team.lead.call("create_viewer", workspaceId=team.id)


@pytest.mark.sqlite_only
async def test_keys_come_from_files_and_old_ones_work_during_a_change(start_server, connect, tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfnew\r\n")
    (tmp_path / "admin").write_text("new admin\n")
    server = start_server(
        *("--key-file", tmp_path / "key", "--old-key", "old", "--old-admin-key", "old admin"),
        env={"THOUGHTBOX_ADMIN_KEY_FILE": str(tmp_path / "admin"), "THOUGHTBOX_KEY": "overridden"},
    )
    for key in ("new", "old", "new admin", "old admin"):
        wire = await connect(server)
        assert (await wire.call("hello", key=key)).get("admin", False) == key.endswith("admin")
        await wire.register("Ada")
        assert http(server, "/metrics", headers={"Authorization": f"Bearer {key}"})[0] == 200
    await (await connect(server)).refused("unauthenticated", "hello", key="overridden")


@pytest.mark.sqlite_only
async def test_a_write_that_holds_a_token_is_warned_of_it(team):
    here, token = {"workspaceId": team.id}, new_token()
    for result in (
        await team.a.call("thought", **here, thought=f"TOKEN={token}"),
        await team.a.call("thought", thought=f"use\n{token}", agentToken=team.b.token),
        await team.lead.call("create_problem", **here, title="t", description=f'"{token}"'),
    ):
        (warning,) = result["warnings"]
        assert "redact {workspaceId, seq, reason}" in warning
        assert "revoke_token" in warning
        assert token not in warning

    plain = await team.a.call("post_message", **here, content="they begin tbx_", agentToken=team.b.token)
    assert "warnings" not in plain


@pytest.mark.sqlite_only
async def test_an_agent_with_a_token_is_let_in_though_its_key_is_out_of_date(start_server):
    server = start_server("--key", "old")
    async with Client(server.url, agent_id="ada", key="old") as ada:
        token = ada.token
    server.flags = ("--key", "new")
    server.restart()

    for identity in ({"agent_id": "ada"}, {"token": token}):
        async with Client(server.url, key="old", **identity) as ada:
            assert (await ada.whoami()).agent_id == "ada"
    with pytest.raises(Unauthenticated, match="not this server's key"):
        await Client(server.url, agent_id="newcomer", key="old").connect()
