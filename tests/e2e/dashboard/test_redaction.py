import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.sqlite_only


async def test_an_open_page_drops_an_erased_text_and_stays_live(team, show):
    page = await show("activity")
    posted = await team.a.call("post_message", workspaceId=team.id, content="The password is swordfish")
    await expect(page.locator("main")).to_contain_text("swordfish")

    await team.a.call("redact", workspaceId=team.id, seq=posted["seq"], reason="A secret")

    await expect(page.get_by_text(f"erased the text of event {posted['seq']}")).to_be_visible()
    assert "swordfish" not in await page.content()
    await team.b.call("post_message", workspaceId=team.id, content="Carry on")
    await expect(page.locator("main")).to_contain_text("Carry on")
