import json

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.sqlite_only


async def test_a_message_reaches_every_agent_as_a_notice(team, show):
    page = await show("channels")

    await page.get_by_label("Message", exact=True).fill("Stop and report")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Send").click()

    for agent in (team.lead, team.a, team.b):
        (notice,) = (await agent.call("wait"))["notices"]
        assert "Stop and report" in notice["text"]
    await expect(page.locator(".message .agent")).to_have_text(["Danaperson"])
    await expect(page.get_by_label("Message", exact=True)).to_have_value("")

    await page.reload()
    await page.get_by_label("Message", exact=True).fill("@nobody there?")
    await page.keyboard.press("Control+Enter")
    await expect(page.locator(".message .agent")).to_have_text(["Danaperson"] * 2)
    await expect(page.locator(".caution")).to_contain_text("nobody")


async def test_a_message_whose_reply_was_lost_is_kept_and_posted_once(team, show):
    page = await show("channels")
    lost = []

    def lose_the_first_reply(socket):
        def forward(frame):
            if lost or "messageId" not in json.loads(frame).get("result", {}):
                return socket.send(frame)
            lost.append(frame)
            return socket.close()

        socket.connect_to_server().on_message(forward)

    await page.route_web_socket("**/ws", lose_the_first_reply)
    await page.reload()
    await page.get_by_label("Message", exact=True).fill("Only once")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Send").click()
    await expect(page.locator(".failure")).to_contain_text("cannot be reached")
    await expect(page.locator(".connection")).to_have_text("Live")
    await expect(page.get_by_label("Message", exact=True)).to_have_value("Only once")

    await page.get_by_role("button", name="Send").click()

    await expect(page.get_by_label("Message", exact=True)).to_have_value("")
    assert len((await team.a.call("read_channel", workspaceId=team.id))["messages"]) == 1


async def test_a_problem_is_created_and_moves_across_the_board(team, show):
    first = await team.problem("Measure")
    page = await show("problems")

    def column(title):
        return page.locator(".board section", has=page.get_by_role("heading", name=title)).locator(".tile")

    await page.get_by_role("link", name="New problem").click()
    await page.get_by_label("Title").fill("Fix")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Create").click()
    await expect(column("Ready").locator("strong")).to_have_text(["Fix", "Measure"])

    fix = (await team.a.call("list_problems", workspaceId=team.id))["problems"][1]["id"]
    await team.a.call("add_dependency", workspaceId=team.id, problemId=fix, dependsOnProblemId=first)
    await team.a.call("claim_problem", workspaceId=team.id, problemId=first)
    await expect(column("Blocked")).to_contain_text(["Waits for Measure"])
    await expect(column("In progress")).to_contain_text(["Agent-A"])

    await column("In progress").click()
    await page.get_by_role("button", name="Close").click()
    await page.go_back()
    await expect(column("Done").locator("strong")).to_have_text(["Measure"])
    await expect(column("Ready").locator("strong")).to_have_text(["Fix"])


async def test_a_proposal_is_reviewed_and_merged_and_a_refusal_is_shown(team, show):
    await team.a.call("thought", thought="Add an index", branchId="fix", branchFromThought=0)
    proposal = await team.proposal(team.a, "fix")
    page = await show()

    await page.get_by_role("link", name="Fix it Waits for a review").click()
    await expect(page.locator(".diff-side .text")).to_have_text(["Add an index"])
    await page.get_by_label("Reasoning").fill("Sound")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Approve").click()
    await expect(page.locator(".review .badge")).to_have_text(["person", "approve"])

    await team.review(team.b, proposal, "request-changes")
    await page.get_by_role("button", name="Merge into main").click()
    await expect(page.locator(".failure")).to_contain_text("@agent-b")
    await page.get_by_label("Reason to override").fill("It is urgent")
    await page.get_by_role("button", name="Merge into main").click()

    assert (await team.a.event("proposal_merged"))["data"]["override"] == "It is urgent"
    await expect(page.locator(".caution")).to_contain_text("It is urgent")
