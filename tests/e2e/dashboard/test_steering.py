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


async def named(page, name="Dana"):
    await page.get_by_role("button", name="Set your name").click()
    await page.get_by_role("banner").get_by_label("Your name", exact=True).fill(name)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name=name)).to_be_visible()
    return page


async def test_problems_are_planned_with_dependencies_and_priorities_and_edited(team, show):
    page = await named(await show("problems?id=new"))

    async def listed():
        problems = (await team.a.call("list_problems", workspaceId=team.id))["problems"]
        return {each["title"]: each for each in problems}

    for title, priority in (("Measure", "5"), ("Ask", "0")):
        await page.get_by_label("Title").fill(title)
        await page.get_by_label("Priority").fill(priority)
        await page.get_by_role("button", name="add another").click()
        await expect(page.locator(".outcome")).to_have_text(f"Created {title}")
    await page.get_by_label("Title").fill("Fix")
    await page.get_by_role("checkbox", name="Measure").check()
    await page.get_by_role("button", name="Create").click()
    await expect(page.locator(".tile strong")).to_have_text(["Measure", "Ask", "Fix"])
    await expect(page.locator(".tile").first).to_contain_text("priority 5")

    await page.get_by_role("link", name="Waits for Measure").click()
    await page.get_by_label("Problem to wait for").select_option(label="Ask")
    await page.get_by_role("button", name="Add", exact=True).click()
    await expect(page.locator(".dependencies strong")).to_have_text(["Measure", "Ask"])
    await page.get_by_role("button", name="Stop waiting for Measure").click()
    await expect(page.locator(".dependencies strong")).to_have_text(["Ask"])

    await page.get_by_role("link", name="Edit").click()
    await page.get_by_label("Title").fill("Fix the pool")
    fix = (await listed())["Fix"]["id"]
    await team.lead.call("update_problem", workspaceId=team.id, problemId=fix, description="Meanwhile")
    await page.get_by_role("button", name="Save").click()
    await expect(page.locator(".record h2")).to_have_text("Fix the pool")
    problems = await listed()
    assert problems["Fix the pool"]["dependsOn"] == [problems["Ask"]["id"]]
    assert problems["Fix the pool"]["description"] == "Meanwhile"


async def test_a_held_problem_is_closed_once_and_its_owner_is_told(team, show):
    page = await named(await show(f"problems?id={await team.problem(owner=team.a)}"))
    await expect(page.get_by_text("they are told to stop")).to_be_visible()

    await page.get_by_role("button", name="Close").click()
    # The second click of a double click, on the button that has taken the first one's place.
    await page.get_by_role("button", name="Reopen").hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)

    assert "Stop work" in (await team.a.call("wait"))["notices"][0]["text"]
    assert "is closed" in (await team.a.call("thought", thought="One more"))["warnings"][0]
    await expect(page.locator(".record .badge").first).to_have_text("closed")


async def proposed(team, thought="Add an index"):
    await team.a.call("thought", thought=thought, branchId="fix", branchFromThought=0)
    return await team.proposal(team.a, "fix")


async def test_a_branch_that_grew_after_its_approval_is_said_so_before_and_after_the_merge(team, show):
    await team.review(team.b, proposal := await proposed(team))
    page = await named(await show(f"proposals?id={proposal}"))

    await team.a.call("thought", thought="And drop the table", branchId="fix")

    await expect(page.locator(".caution")).to_contain_text("A merge takes only the approved part")
    await page.get_by_role("button", name="Merge into main").click()
    await expect(page.locator(".caution")).to_contain_text("only the approved part was merged")
    await page.reload()
    await expect(page.locator(".caution")).to_contain_text("only the approved part was merged")


async def test_a_merge_over_a_conflict_is_refused_in_plain_words_with_a_link(team, show):
    await team.review(team.b, proposal := await proposed(team, "CLAIM: the disk is full"))
    await team.b.call("thought", thought="CLAIM: ¬(the disk is full)")
    page = await named(await show(f"proposals?id={proposal}"))

    await page.get_by_role("button", name="Merge into main").click()

    await expect(page.locator(".failure")).to_have_text(
        "Not merged. A claim on this branch is disputed. Settle the conflict over “the disk is full”"
    )
    await page.locator(".failure a").click()
    await expect(page.locator(".side")).to_have_count(2)


async def test_a_blank_title_is_refused_in_plain_words(show):
    page = await named(await show("problems?id=new"))
    await page.get_by_label("Title").fill("  ")
    await page.get_by_role("button", name="Create").click()
    await expect(page.locator(".failure")).to_have_text("Fill in “Title” first.")


async def test_a_review_under_an_earlier_name_does_not_block_and_no_override_is_asked_for(team, show):
    page = await named(await show(f"proposals?id={await proposed(team)}"))
    await page.get_by_label("Reasoning").fill("Not yet")
    await page.get_by_role("button", name="Request changes").click()
    await expect(page.locator(".review")).to_have_count(1)
    await page.get_by_role("button", name="Dana").click()
    await page.get_by_label("Your name", exact=True).fill("Dana K")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("button", name="Dana K")).to_be_visible()
    await page.get_by_label("Reasoning").fill("Now")
    await page.get_by_role("button", name="Approve").click()

    await expect(page.get_by_role("button", name="Merge into main")).to_be_visible()
    await expect(page.get_by_label("Reason to override")).to_have_count(0)
    await page.get_by_role("button", name="Merge into main").click()

    assert "override" not in (await team.a.event("proposal_merged"))["data"]
