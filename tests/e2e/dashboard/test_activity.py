from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from benchmarks.measure import run_calls
from tests.support.browser import PHONE
from tests.support.team import Team

pytestmark = pytest.mark.sqlite_only


async def test_events_are_found_by_verb_author_kind_and_time_and_a_phone_shows_times(team, show):
    await team.a.call("thought", thought="Add an index", branchId="fix", branchFromThought=0)
    proposal = await team.proposal(team.a, "fix")
    await team.review(team.b, proposal)
    await team.lead.call("merge_proposal", workspaceId=team.id, proposalId=proposal)
    page = await show("activity", viewport=PHONE, timezone_id="UTC")
    verbs = page.locator(".row .verb")
    await expect(page.locator(".row time").first).to_be_in_viewport(ratio=1)

    await page.get_by_role("searchbox").fill("@agent-b")
    await expect(verbs).to_have_text(["reviewed", "joined"])
    await page.get_by_role("searchbox").fill("merged")
    await expect(verbs.locator("mark")).to_have_text(["merged", "merged"])
    await page.get_by_label("Filter by kind").select_option("proposals")
    await expect(verbs).to_have_text(["merged the proposal"])

    merged_at = datetime.fromisoformat(await page.locator(".row time").get_attribute("datetime"))
    for days, count in [(-1, 0), (0, 1), (1, 0)]:
        await page.get_by_label("Filter by day").fill(f"{merged_at + timedelta(days):%F}")
        await expect(verbs).to_have_count(count)
    await page.get_by_role("link", name="Clear").click()
    await page.clock.set_fixed_time(datetime.now(UTC) + timedelta(hours=2))
    await page.get_by_label("Filter by time").select_option(label="Last hour")
    await expect(page.get_by_text("Nothing matches")).to_be_visible()
    await page.get_by_label("Filter by time").select_option(label="Last 24 hours")
    await expect(verbs.last).to_have_text("created the workspace")


async def test_an_old_message_opens_in_its_own_channel(team, show):
    here = {"workspaceId": team.id, "problemId": await team.problem("Measure")}
    old = await team.a.call("post_message", **here, content="the needle")
    await run_calls(lambda number: team.b.call("post_message", **here, content=f"chat {number}"), 260)
    found = await show("activity?q=needle")
    await found.locator(".row").click()

    for page in (found, await show(f"channels?message={old['messageId']}")):
        await expect(page.locator(".message:focus .text")).to_have_text("the needle")
        await expect(page.locator(".message:focus")).to_be_in_viewport()
        await expect(page.get_by_role("heading", name="Measure")).to_be_attached()

    await page.get_by_role("link", name="Go to the newest").click()
    await expect(page.locator(".message .text").first).to_have_text("chat 259")


async def test_questions_and_clashes_are_told_in_words(team, show, connect, server):
    asked = await team.a.call("ask", workspaceId=team.id, question="May I drop the index?")
    person = await connect(server)
    await person.call("hello", admin=True, name="Dana")
    await person.call("answer", workspaceId=team.id, questionId=asked["questionId"], content="Yes")
    for paths in (["a.py"], ["a.py", "b.py"], []):
        files = [{"path": path, "lines": [[1, 2]], "theirLines": [[2, 2]]} for path in paths]
        clashes = [{"agentId": team.b.agent_id, "files": files}] if files else []
        await team.a.call(
            "report_changes", workspaceId=team.id, paths=paths, compared=[team.b.agent_id], clashes=clashes
        )

    page = await show("activity?kind=questions")
    await expect(page.locator(".row .verb")).to_have_text(["answered @agent-a", "asked"])
    await expect(page.locator(".row .line")).to_have_text(["Yes", "May I drop the index?"])
    await page.get_by_label("Filter by kind").select_option("clashes")
    await expect(page.locator(".row .verb")).to_have_text(
        ["ended a clash", "changed the files of a clash", "found edits that clash"]
    )
    await expect(page.locator(".row .line").last).to_have_text("@agent-a and @agent-b: a.py")


async def test_an_expired_lease_is_told_of_its_owner(start_server, connect, visit):
    server = start_server("--lease", "1")
    team = await Team.assemble(connect, server)
    await team.problem("Measure", owner=team.a)

    page = await visit(f"{server.url}/#/{team.id}/activity?q=expire")

    await expect(page.locator(".row :is(.agent, .verb, .line)")).to_have_text(
        ["Agent-A", "let its lease expire on", "Measure"]
    )


async def test_a_label_follows_its_members_name_and_makes_no_person(team, show):
    page = await show("channels")

    await team.a.call("post_message", workspaceId=team.id, content="one", agentName="Lead")
    await team.a.call("post_message", workspaceId=team.id, content="two", agentName="admin:Dana")
    await team.a.call("post_message", workspaceId=team.id, content="three", agentId="sub", agentName="Lead")
    await team.a.call("post_message", workspaceId=team.id, content="four")

    await expect(page.locator(".message .agent")).to_have_text(
        ["Agent-A", "Agent-A as “Lead”", "Agent-A as “admin:Dana”", "Agent-A as “Lead”"]
    )
