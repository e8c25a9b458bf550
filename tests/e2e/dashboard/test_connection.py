import re
import shutil

import pytest
from playwright.async_api import expect

from tests.support.server import Server
from tests.support.team import Team

pytestmark = pytest.mark.sqlite_only

KEYS = ("--key", "register-key", "--admin-key", "admin-key")


async def test_it_says_when_the_server_is_gone_and_resumes_with_no_gap(start_server, connect, visit):
    server = start_server()
    team = await Team.assemble(connect, server)
    await team.a.call("thought", thought="before")
    page = await visit(f"{server.url}/#/{team.id}")
    await expect(page.locator(".row .line")).to_have_text(["before"])
    await page.get_by_label("Message", exact=True).fill("half typed")

    server.kill()
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    await expect(page.locator(".connection")).to_have_text("Disconnected")
    # On another port, so that the page is sure to miss it.
    with Server(server.folder) as elsewhere:
        await (await connect(elsewhere, bearer=team.a.token)).call("thought", thought="meanwhile")
    await (await connect(server.start(), bearer=team.a.token)).call("thought", thought="after")

    await expect(page.locator(".row .line")).to_have_text(["after", "meanwhile", "before"])
    await expect(page.get_by_role("alert")).to_have_count(0)
    await expect(page.get_by_text("1 of 3 online")).to_be_visible()
    await expect(page.get_by_label("Message", exact=True)).to_have_value("half typed")


async def test_it_stops_and_says_so_when_the_server_has_lost_history(start_server, connect, visit, tmp_path):
    server = start_server()
    team = await Team.assemble(connect, server)
    server.stop()
    shutil.copytree(server.data, tmp_path / "backup")
    await (await connect(server.start(), bearer=team.a.token)).call("thought", thought="soon lost")
    page = await visit(f"{server.url}/#/{team.id}")
    await expect(page.locator(".row .line")).to_have_text(["soon lost"])

    server.kill()
    shutil.rmtree(server.data)
    shutil.copytree(tmp_path / "backup", server.data)
    server.start()

    await expect(page.get_by_role("alert")).to_contain_text("history is no longer the one shown")
    await page.get_by_role("button", name="Reload").click()
    await expect(page.get_by_text("No thoughts yet")).to_be_visible()


async def test_it_gives_up_on_a_connection_that_has_gone_silent(team, show):
    page = await show()
    sockets = []

    def forward_only_the_newest(socket):
        sockets.append(socket)
        socket.connect_to_server().on_message(lambda frame: socket is sockets[-1] and socket.send(frame))

    await page.route_web_socket("**/ws", forward_only_the_newest)
    await page.clock.install()
    await page.reload()
    await expect(page.locator(".tabs")).to_be_visible()
    await expect(page.locator(".connection")).to_have_text("Live")

    sockets.append(None)
    await team.a.call("thought", thought="unheard at first")
    await page.clock.run_for(31_000)

    await expect(page.locator(".row .line")).to_have_text(["unheard at first"])


async def test_members_show_their_work_and_presence(team, show):
    page = await show()
    member = page.locator(".member", has_text="Agent-A")
    await expect(page.get_by_text("3 of 3 online")).to_be_visible()

    await team.problem("Check the pool", team.a)
    await team.a.close()

    await expect(member).to_contain_text(re.compile("offline.*Check the pool", re.S))
    await expect(page.get_by_role("heading", name="Needs you")).to_have_count(0)


async def test_an_empty_server_says_how_to_connect_and_opens_its_first_workspace(
    start_server, connect, visit
):
    server = start_server()
    page = await visit(server.url)
    await expect(page.locator(".steps")).to_contain_text(server.url)

    team = await Team.assemble(connect, server)

    await expect(page.locator(".steps")).to_contain_text(f"Join the Thoughtbox workspace {team.id}")
    await page.get_by_role("link", name="all workspaces").click()
    await expect(page.locator(".tile")).to_contain_text(["3 agents"])


async def test_an_unknown_workspace_or_view_is_named_as_such(server, team, visit):
    page = await visit(f"{server.url}/#/missing")
    await expect(page.get_by_role("alert")).to_contain_text("There is no workspace")

    for view, words in [("constructor", "no such view"), ("problems?id=%ZZ", "no such problem")]:
        await page.goto(f"{server.url}/#/{team.id}/{view}")
        await expect(page.get_by_text(words)).to_be_visible()


async def locked_team(start_server, connect):
    server = start_server(*KEYS)
    return server, await Team.assemble(lambda each: connect(each, bearer="register-key"), server)


async def unlock(page, secret):
    await page.get_by_label("Admin key or token").fill(secret)
    await page.get_by_role("button", name="Unlock").click()


async def test_a_server_with_keys_asks_for_the_admin_key_and_keeps_it_in_the_tab(
    start_server, connect, visit
):
    server, team = await locked_team(start_server, connect)
    page = await visit(f"{server.url}/#/{team.id}")
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url))

    await unlock(page, "register-key")
    await expect(page.get_by_role("alert")).to_contain_text("neither the admin key nor a token")
    await unlock(page, "admin-key")
    await expect(page.get_by_role("button", name="Send")).to_be_visible()
    await page.reload()

    await expect(page.get_by_role("button", name="Send")).to_be_visible()
    assert server.ws_url in urls
    assert "admin-key" not in str([page.url, urls, await page.context.storage_state()])
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_label("Admin key or token")).to_be_visible()


@pytest.mark.parametrize("holder", ["agent", "viewer"])
async def test_a_token_reads_its_own_workspaces_and_cannot_steer(start_server, connect, visit, holder):
    server, team = await locked_team(start_server, connect)
    await team.problem("Measure")
    await team.lead.call("create_workspace", name="another", description="")
    page = await visit(server.url)
    viewer = await team.lead.call("create_viewer", workspaceId=team.id)

    await unlock(page, team.a.token if holder == "agent" else viewer["token"])

    await expect(page.locator(".workspace-name")).to_have_text("incident")
    await expect(page.get_by_text("Read only")).to_be_visible()
    await expect(page.locator("form")).to_have_count(0)
    await page.get_by_role("link", name="Problems").click()
    await expect(page.locator(".tile")).to_contain_text(["Measure"])
    await expect(page.get_by_role("link", name="New problem")).to_have_count(0)


async def test_spaces_and_a_revoked_token_are_each_refused_for_what_they_are(start_server, connect, visit):
    server, team = await locked_team(start_server, connect)
    page = await visit(f"{server.url}/#/{team.id}/activity")
    await unlock(page, "   ")
    await expect(page.get_by_role("alert")).to_have_text("Fill in “Admin key or token” first.")
    await unlock(page, f" {team.a.token} ")
    await expect(page.locator(".row").first).to_be_visible()

    await team.a.call("revoke_token")

    await expect(page.get_by_role("alert")).to_contain_text("revoked")
    await page.reload()
    await expect(page.locator(".door .caution")).to_contain_text("revoked")
    await unlock(page, team.a.token)
    await expect(page.get_by_role("alert")).to_contain_text("revoked")
