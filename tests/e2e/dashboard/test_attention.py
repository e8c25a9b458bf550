"""What needs a person: on the overview, in the tab's title, and on the list of workspaces."""

import pytest
from playwright.async_api import expect

from tests.support.team import Team
from tests.support.wire import eventually

pytestmark = pytest.mark.sqlite_only


async def test_questions_lead_count_in_the_title_and_are_answered_in_place(team, show):
    await team.proposal(team.b, "main")
    page = await show("thoughts")
    await team.a.call("ask", workspaceId=team.id, question="May I drop `users`? <b>now</b>")
    await team.b.call("ask", workspaceId=team.id, question="Which region?")
    await expect(page).to_have_title("(3) Thoughts · incident")

    await page.get_by_role("link", name="Overview").click()
    items = page.locator(".needs-you .item")
    await expect(items).to_contain_text(["May I drop users? <b>now</b>", "Which region?", "Fix it"])
    await items.nth(1).get_by_label("Your answer").fill("Half an ans")
    await items.first.get_by_label("Your answer").fill("No, keep it")
    await items.first.get_by_label("Your name").fill("Dana")
    await items.first.get_by_role("button", name="Answer").click()

    await expect(page).to_have_title("(2) Overview · incident")
    assert any("No, keep it" in each["text"] for each in (await team.a.call("wait"))["notices"])
    await expect(page.get_by_label("Your answer")).to_have_count(1)
    await expect(page.get_by_label("Your answer")).to_have_value("Half an ans")


async def test_a_connected_owner_is_listed_past_its_lease_and_not_once_it_calls(connect, start_server, visit):
    server = start_server("--lease", "3")
    team = await Team.assemble(connect, server)
    await team.problem(owner=team.a)
    page = await visit(f"{server.url}/#/{team.id}/overview")
    await expect(page.locator(".needs-you")).to_contain_text("Its owner, @agent-a, has gone quiet")

    async def is_gone_after_a_call():
        await team.a.call("list_problems", workspaceId=team.id)
        return not await page.locator(".needs-you").count()

    await eventually(is_gone_after_a_call)


async def test_a_proposal_comes_back_once_it_is_mended(team, show):
    await team.a.call("thought", thought="Add an index", branchId="fix", branchFromThought=0)
    proposal = await team.proposal(team.a, "fix")
    page = await show()
    await expect(page.locator(".needs-you")).to_contain_text("Waits for a review")
    await team.review(team.b, proposal, "request-changes")
    await expect(page.locator(".needs-you")).to_have_count(0)

    await team.a.call("thought", thought="Mended", branchId="fix")

    await expect(page.locator(".needs-you")).to_contain_text("waits for a new review")


async def test_a_clash_in_code_shows_with_its_lines_until_it_ends(team, show):
    page = await show()
    other = (await team.b.call("whoami"))["agentId"]
    report = {"workspaceId": team.id, "paths": ["a.py"], "compared": [other]}
    files = [{"path": "a.py", "lines": [[3, 5]], "theirLines": [[4, 4]]}]
    await team.a.call("report_changes", **report, clashes=[{"agentId": other, "files": files}])

    await page.get_by_role("link", name="would not merge").click()
    await expect(page.locator(".clash")).to_contain_text("a.py lines 3–5 for @agent-a, 4 for @agent-b")
    await team.a.call("report_changes", **report)
    await expect(page.locator(".clash")).to_have_count(0)


async def test_workspaces_are_listed_by_last_activity_with_what_is_open(connect, start_server, visit):
    server = start_server()
    team = await Team.assemble(connect, server)
    for number in range(50):
        await team.b.call("create_workspace", name=f"later {number}", description="")
    page = await visit(f"{server.url}/#/")
    await expect(page.locator(".tile").first).to_contain_text("later 49")

    await team.a.call("ask", workspaceId=team.id, question="Which region?")

    await expect(page.locator(".tile").first.locator("strong, .badge")).to_have_text(
        ["incident", "1 question"]
    )
    outsider = await (await connect(server)).register("Outsider")
    listed = (await outsider.call("list_workspaces"))["workspaces"][0]
    assert listed["name"] == "incident"
    assert not {"updatedAt", "openQuestions"} & listed.keys()


async def test_an_archived_workspace_is_marked_and_has_no_forms_until_it_is_back(team, show):
    page = await show()
    await expect(page.locator("main form")).to_have_count(1)

    await team.lead.call("archive_workspace", workspaceId=team.id)

    await expect(page.get_by_text("This workspace is archived")).to_be_visible()
    await expect(page.locator("main form")).to_have_count(0)
    await page.get_by_role("link", name="Thoughtbox: all workspaces").click()
    await page.locator(f"section .tile[href*='{team.id}']", has_text="archived").click()
    await page.get_by_role("button", name="Bring it back").click()
    await expect(page.locator("main form")).to_have_count(1)
