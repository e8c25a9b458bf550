"""The scroll and the focus, after Back, a shared link and acts by keyboard."""

import pytest
from playwright.async_api import expect

from benchmarks.measure import run_calls
from tests.support.browser import DESKTOP, PHONE

pytestmark = pytest.mark.sqlite_only


async def fill(agent, count):
    await agent.call("thought", thought="start", branchId="side", branchFromThought=0)
    await run_calls(lambda number: agent.call("thought", thought=f"step {number}", branchId="side"), count)


async def test_back_from_a_search_returns_to_the_same_rows_though_more_have_come(team, show):
    await fill(team.a, 400)
    page = await show("thoughts")
    await page.locator(".viewport").evaluate("(box) => { box.scrollTop = 52 * 150 }")
    row = page.get_by_text("step 249", exact=True)
    await expect(row).to_be_in_viewport()

    await page.get_by_role("searchbox").fill("start")
    await expect(page.locator(".hit")).to_have_count(1)
    await run_calls(lambda number: team.b.call("thought", thought="newer"), 50)
    await page.go_back()

    await expect(row).to_be_in_viewport()
    await expect(page.get_by_role("searchbox")).to_have_value("")


async def test_back_to_a_diff_returns_to_the_link_that_was_followed(team, show):
    await fill(team.a, 30)
    page = await show("diff?a=side", viewport=PHONE)
    link = page.get_by_role("link", name="#19", exact=True)
    await link.click()
    await expect(page.locator(".thought-text")).to_have_text("step 17")

    await page.go_back()

    await expect(link).to_be_focused()
    await expect(link).to_be_in_viewport()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_a_shared_link_to_an_old_thought_shows_it_in_the_graph(team, show, viewport):
    await fill(team.a, 400)
    page = await show("thoughts?thought=side%2350", viewport=viewport)
    await expect(page.locator(".row[aria-current]")).to_be_attached()

    await page.locator(".panel").press("Escape")

    await expect(page.locator(".row:focus .line")).to_have_text("step 48")
    await expect(page.locator(".row:focus")).to_be_in_viewport()


async def test_the_focus_stays_nearby_when_the_control_that_had_it_goes(team, show):
    page = await show()
    await page.get_by_role("button", name="Set your name").press("Enter")
    await page.locator(".identity input").fill("Dana")
    await page.keyboard.press("Enter")

    await expect(page.locator(".identity")).to_be_focused()
    await page.keyboard.press("Tab")
    await expect(page.get_by_role("button", name="Dana")).to_be_focused()
