import pytest
import pytest_asyncio
from playwright.async_api import expect

from benchmarks.measure import run_calls

pytestmark = pytest.mark.sqlite_only


@pytest_asyncio.fixture(autouse=True, loop_scope="session")
async def _branches(team):
    await team.lead.call("thought", thought="Why is it slow?")
    await team.problem("Check the cache", team.a)
    await team.problem("Check the logs", team.b)


async def disagree(team):
    await team.a.call("thought", thought="CLAIM: the cache is warm")
    await team.a.call("thought", thought="PREMISE: the cache is warm\nCLAIM: reads are cheap")
    (conflict,) = (await team.b.call("thought", thought="CLAIM: the cache is not warm"))["conflicts"]
    return conflict


async def test_a_conflict_appears_live_with_its_claims_dependents_and_diff(team, show):
    page = await show()
    await expect(page.get_by_text("No open conflicts.")).to_be_visible()

    conflict = await disagree(team)

    await expect(page.locator(".side blockquote")).to_have_text(
        ["the cache is warm", "the cache is not warm"]
    )
    await expect(page.locator(".conflict-card footer")).to_have_text(conflict["explanation"])
    await expect(page).to_have_title("(1) Overview · incident")
    # Agent-A's two thoughts agree, so no line runs between them.
    await expect(page.locator(".edge.conflict")).to_have_count(1)

    await page.get_by_role("link", name="Settle").click()

    await expect(page.locator(".side").first.locator(".dependent .text")).to_have_text(["reads are cheap"])
    await expect(page.locator(".side").last).to_contain_text("Nothing rests on this")
    await expect(page.locator(".diff-shared .text")).to_have_text(["Why is it slow?"])
    await expect(page.locator(".diff-side h3")).to_have_text(["Check the cache", "Check the logs"])
    await expect(page.locator(".diff-side").last.locator(".marked")).to_contain_text("the cache is not warm")


@pytest.mark.parametrize(
    ("choice", "status", "dependent"),
    [
        ("Keep the cache is not warm", "resolved", "undermined"),
        ("Outdated the cache is warm", "resolved", "live"),
        ("Dismiss as a false alarm", "dismissed", "live"),
    ],
)
async def test_a_person_settles_it_under_their_name(team, show, choice, status, dependent):
    page = await show(f"conflicts?id={(await disagree(team))['conflictId']}")

    await page.get_by_label(choice).check()
    await page.get_by_label("Reason").fill("I looked")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Settle").click()

    event = await team.lead.event("conflict_resolved")
    assert (event["agentName"], event["admin"], event["data"]["status"]) == ("Dana", True, status)
    (claim,) = (await team.lead.call("list_claims", workspaceId=team.id, query="cheap"))["claims"]
    assert claim["status"] == dependent
    await expect(page.locator(".outcome")).to_contain_text("I looked")
    await expect(page.get_by_role("button", name="Settle")).to_have_count(0)
    await expect(page).to_have_title("Conflicts · incident")


async def test_the_diff_of_long_branches_opens_at_the_conflict(team, show):
    await run_calls(lambda number: team.a.call("thought", thought=f"step {number}"), 450)
    page = await show(f"conflicts?id={(await disagree(team))['conflictId']}")

    side = page.locator(".diff-side").first
    await expect(side.locator(".marked").first).to_contain_text("CLAIM: the cache is warm")
    await expect(side.get_by_role("button", name="440 earlier")).to_be_visible()


async def test_a_marker_on_a_disputed_claim_turns_contested(team, show):
    thought = await team.a.call("thought", thought="CLAIM: the disk is full")
    marker = {"name": "Cause", "description": "", "thoughtRef": thought["contentHash"]}
    await team.lead.call("mark_consensus", workspaceId=team.id, **marker)
    page = await show("consensus")
    await expect(page.locator(".record .agent")).to_have_text(["Lead"])
    await expect(page.get_by_text("contested")).to_have_count(0)

    await team.b.call("thought", thought="CLAIM: the disk is not full")

    await expect(page.get_by_text("contested")).to_be_visible()
    await page.get_by_role("link", name=thought["contentHash"][:8]).click()
    await expect(page.locator(".row .line")).to_have_text(["CLAIM: the disk is full"])
