import json

import pytest
from playwright.async_api import expect

from benchmarks.measure import run_calls

pytestmark = pytest.mark.sqlite_only


async def fill(agent, count):
    await run_calls(lambda number: agent.call("thought", thought=f"filler {number}"), count)


async def scroll_to(page, top):
    await page.locator(".viewport").evaluate("(box, top) => { box.scrollTop = top }", top)


async def test_the_graph_draws_lanes_forks_revisions_and_merges(team, show):
    await team.lead.call("thought", thought="root")
    await team.a.call("thought", thought="left", branchId="left", branchFromThought=1)
    await team.b.call("thought", thought="right", branchId="right", branchFromThought=1)
    await team.a.call("thought", thought="left again", branchId="left", revisesThought=2)
    proposal = await team.proposal(team.a, "left")
    await team.review(team.b, proposal)
    await team.lead.call("merge_proposal", workspaceId=team.id, proposalId=proposal)

    page = await show("thoughts")

    await expect(page.locator(".row .line")).to_have_text(["Fix it", "left again", "right", "left", "root"])
    await expect(page.locator(".struck")).to_have_text(["left"])
    for kind, count in {"fork": 2, "step": 2, "revision": 1, "merge": 1, "gap": 0}.items():
        await expect(page.locator(f".edge.{kind}")).to_have_count(count)
    nodes = await page.locator(".node").evaluate_all(
        "nodes => nodes.map((node) => [node.cx.baseVal.value, getComputedStyle(node).getPropertyValue('--hue')])"
    )
    for values in zip(*nodes, strict=True):
        assert [values.index(value) for value in values] == [0, 1, 2, 1, 0]


async def test_a_thought_opens_at_its_own_url_with_its_hash_and_claims(team, show):
    branch = {"branchId": "odd/name #1?&", "branchFromThought": 0}
    thought = await team.a.call("thought", thought="So.\nCLAIM: the pool is full", **branch)
    page = await show()

    await page.locator(".row").click()
    await page.reload()

    await expect(page.locator(".thought-text")).to_have_text("So.\nCLAIM: the pool is full")
    await expect(page.locator(".panel dd").first).to_have_text(thought["contentHash"])
    await expect(page.locator(".claim .badge")).to_have_text("live")
    await team.a.call(
        "retract_claim", workspaceId=team.id, claimId=thought["claims"][0]["claimId"], reason="No"
    )
    await expect(page.locator(".claim .badge")).to_have_text("retracted")


async def test_it_opens_on_the_tail_and_search_and_filters_reach_the_start(team, show):
    await team.b.call("thought", thought="an old Needle", branchId="early", branchFromThought=0)
    await team.lead.call("post_message", workspaceId=team.id, content="a needle in a message")
    await fill(team.a, 2500)
    page = await show("thoughts")
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(json.loads(frame))))
    await page.reload()
    lines = page.locator(".row .line")

    await expect(lines.first).to_have_text("filler 2499")
    assert await lines.count() < 40
    assert min(frame["args"]["since"] for frame in sent if frame["operation"] == "read_events") > 2000

    await page.get_by_role("searchbox").fill("NEEDLE old")
    await expect(lines).to_have_text(["an old Needle"])
    await page.reload()
    await expect(page.get_by_role("searchbox")).to_have_value("NEEDLE old")
    for name, label in [("agent", "Agent-B"), ("branch", "early")]:
        await page.get_by_role("link", name="Clear").click()
        await expect(lines.first).to_have_text("filler 2499")
        await page.get_by_label(f"Filter by {name}").select_option(label=label)
        await expect(lines).to_have_text(["an old Needle"])

    await page.get_by_role("link", name="Activity").click()
    await page.get_by_label("Search events").fill("needle")
    await expect(lines).to_have_text(["a needle in a message", "an old Needle"])
    await lines.first.click()
    await expect(page.locator(".message .text")).to_have_text(["a needle in a message"])


async def test_scrolling_back_passes_the_bound_on_rows_and_reaches_the_first_event(team, show):
    await fill(team.a, 3400)
    page = await show("activity")
    onward = page.get_by_role("link", name="Go on to earlier events")

    for total in (1200, 2200, 3200):
        await scroll_to(page, 1e9)
        await expect(page.locator(".rows")).to_have_css("height", f"{total * 52}px")
    await scroll_to(page, 1e9)
    await expect(page.locator(".row code").last).to_have_text("204")
    await onward.click()

    await expect(page.locator(".row code").first).to_have_text("203")
    await scroll_to(page, 1e9)
    await expect(page.locator(".row").last).to_contain_text("created the workspace")


async def test_a_list_keeps_still_for_someone_who_has_scrolled(team, show):
    await fill(team.a, 100)
    page = await show("thoughts")
    first = page.locator(".row .line").first
    await scroll_to(page, 52 * 50)
    await expect(first).to_have_text("filler 55")

    for text in ("one", "two"):
        await team.b.call("thought", thought=text)

    await expect(page.get_by_role("button", name="2 new")).to_be_visible()
    await expect(first).to_have_text("filler 55")
    await page.get_by_role("button", name="2 new").click()
    await expect(first).to_have_text("two")


async def test_events_too_big_for_one_page_all_arrive(team, show):
    for number in range(8):
        await team.a.call("thought", thought=f"{number} " + "x" * 250_000)

    page = await show("thoughts")

    await expect(page.locator(".row .line")).to_contain_text([f"{number} x" for number in range(7, -1, -1)])
