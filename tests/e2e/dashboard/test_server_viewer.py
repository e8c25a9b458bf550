"""The dashboard, for a token that reads the whole server."""

from playwright.async_api import expect

from tests.support.team import Team


async def test_it_opens_every_workspace_read_only(start_server, connect, visit):
    server = start_server("--key", "k", "--admin-key", "a")
    team = await Team.assemble(lambda each: connect(each, bearer="k"), server)
    await team.a.call("create_workspace", name="hidden", description="", private=True)
    viewer = await (await connect(server, bearer="a")).call("create_server_viewer")
    page = await visit(server.url)
    await page.get_by_label("Admin key or token").fill(viewer["token"])
    await page.keyboard.press("Enter")

    await expect(page.get_by_role("link", name="incident")).to_be_visible()
    await page.get_by_role("link", name="hidden").click()
    await expect(page.locator(".workspace-name")).to_have_text("hidden")
    await expect(page.locator(".connection")).to_have_text("Live")
    await expect(page.get_by_text("Read only")).to_be_visible()
