import asyncio
import json
import ssl

import pytest

from tests.support.certificates import self_signed
from tests.support.server import thoughtbox
from tests.support.team import Team
from thoughtbox_cli import remote

pytestmark = pytest.mark.sqlite_only


@pytest.mark.parametrize("command", ["status", "tail"])
def test_a_server_that_is_down_is_one_line(bound, command):
    _, url = bound
    done = thoughtbox(command, "--url", url, "--json")
    (line,) = done.stderr.splitlines()
    assert f"no server answers at {url} (connection refused)" in line
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (4, "unavailable")


async def test_a_certificate_that_is_not_trusted_is_named_with_its_fix(tmp_path):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(*self_signed(tmp_path))
    async with await asyncio.start_server(
        lambda _, writer: writer.close(), "127.0.0.1", ssl=context
    ) as proxy:
        url = f"https://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        done = await asyncio.to_thread(thoughtbox, "status", "--url", url)
    (line,) = done.stderr.splitlines()
    assert "certificate verify failed" in line
    assert ("SSL_CERT_FILE" in line, "thoughtbox serve" in line) == (True, False)


def test_a_server_that_never_answers_is_given_up_on(bound):
    held, url = bound
    held.listen()
    done = thoughtbox("workspaces", "--url", url, constants={(remote, "KNOCK_TIMEOUT_S"): 0.2})
    assert (done.returncode, "timed out" in done.stderr) == (4, True)


async def test_the_flag_wins_and_one_live_node_is_enough(cli, server, team, bound):
    _, down = bound
    assert "incident" in await cli.text(
        "verify", team.id, "--url", f"{down},{server.url}", env={"THOUGHTBOX_URL": down}
    )


async def test_the_environment_names_the_agent(cli, team):
    ada = {"THOUGHTBOX_AGENT_ID": f"ada-{team.id}", "THOUGHTBOX_AGENT_NAME": "Ada"}
    refused = await cli("status", team.id, "--json", env=ada)
    assert (refused.returncode, json.loads(refused.stdout)["error"]["code"]) == (1, "not_member")
    assert "Ada" not in await cli.text("status", team.id, "--admin", env=ada)
    await cli.text("call", "join_workspace", f"workspaceId={team.id}", env=ada)
    assert "@ada" in await cli.text("status", team.id, env=ada)
    assert (await cli.json("call", "whoami", env={"THOUGHTBOX_TOKEN": team.a.token}))["name"] == "Agent-A"


async def test_a_server_with_keys_needs_the_admin_key(start_server, connect, cli_for):
    server = start_server("--key", "for-agents", "--admin-key", "for-the-admin")
    await Team.assemble(lambda server: connect(server, bearer="for-agents"), server)
    cli = cli_for(server)
    for env in ({}, {"THOUGHTBOX_KEY": "for-agents"}, {"THOUGHTBOX_ADMIN_KEY": "mistyped"}):
        done = await cli("status", env=env)
        (line,) = done.stderr.splitlines()
        assert (done.returncode, "THOUGHTBOX_ADMIN_KEY" in line, "mistyped" in line) == (1, True, False)
    assert "Agent-A" in await cli.text("status", env={"THOUGHTBOX_ADMIN_KEY": "for-the-admin"})
