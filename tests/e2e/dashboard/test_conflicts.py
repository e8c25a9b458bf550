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


async def settle(page, choice):
    await page.get_by_label(choice, exact=True).check()
    await page.get_by_label("Reason").fill("I looked")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Settle").click()
    await expect(page.locator(".outcome")).to_contain_text("I looked")


async def live_claims(team):
    claims = (await team.lead.call("list_claims", workspaceId=team.id))["claims"]
    return [(each["kind"], each["text"]) for each in claims if each["status"] == "live"]


@pytest.mark.parametrize(("side", "kind"), [(0, "refutation"), (1, "claim")])
async def test_a_refutation_is_a_side_of_its_own_and_keep_keeps_what_it_names(team, show, side, kind):
    await team.a.call("thought", thought="REFUTE: the backup is corrupt")
    (conflict,) = (await team.b.call("thought", thought="CLAIM: the backup is corrupt"))["conflicts"]
    words = [conflict["claims"][0]["assertion"], "the backup is corrupt"]
    page = await show(f"conflicts?id={conflict['conflictId']}")
    await expect(page.locator(".side blockquote")).to_have_text(words)

    await settle(page, f"Keep {words[side]}")

    assert await live_claims(team) == [(kind, "the backup is corrupt")]
    await expect(page.locator(".outcome")).to_contain_text(f"Kept: {words[side]}")
    await expect(page.locator(".outcome .agent")).to_have_text("Danaperson")
    await expect(page.locator(".outcome time")).to_have_text("just now")


async def test_of_three_claims_the_wrong_one_is_chosen_and_what_falls_shows_first(team, show):
    await team.a.call("thought", thought="CLAIM: x ∨ y")
    await team.b.call("thought", thought="CLAIM: ¬x")
    await team.b.call("thought", thought="PREMISE: ¬x\nCLAIM: we can ship")
    (conflict,) = (await team.lead.call("thought", thought="CLAIM: ¬y"))["conflicts"]
    page = await show(f"conflicts?id={conflict['conflictId']}")

    await page.get_by_label("Wrong ¬y").check()
    await expect(page.locator(".preview")).to_contain_text("Nothing else falls")
    await expect(page.get_by_label("Keep")).to_have_count(0)
    await page.get_by_label("Wrong ¬x").check()
    await expect(page.locator(".preview .dependents").last).to_contain_text("we can ship")
    await settle(page, "Wrong ¬x")

    assert {text for _, text in await live_claims(team)} == {"x ∨ y", "¬y"}


@pytest.mark.parametrize("view", ["overview", "conflicts"])
async def test_a_rival_value_and_a_restatement_show_live(team, show, view):
    await team.a.call("thought", thought="CLAIM: the timeout is 30 s")
    await team.b.call("thought", thought="CLAIM: the timeout is 60 s")
    page = await show(view)
    await expect(page.locator(".side")).to_have_count(2)

    await team.lead.call("thought", thought="CLAIM: the timeout is 90 s")
    await expect(page.locator(".side")).to_have_count(3)
    await team.a.call("post_message", workspaceId=team.id, content="CLAIM: the timeout is 30 s")
    await expect(page.locator(".side").first.locator(".agent")).to_have_count(2)


async def test_a_claim_shows_its_reason_scope_commit_and_message(team, show):
    here = {"scope": "staging", "gitBranch": "fix", "gitCommit": "a" * 40}
    await team.a.call("thought", thought="CLAIM: the disk is full because logs are kept", **here)
    here |= {"gitBranch": "main", "gitCommit": "b" * 40, "workspaceId": team.id}
    await team.b.call("post_message", content="CLAIM: the disk is not full", **here)
    page = await show("conflicts")

    await expect(page.locator(".side").first.locator(".hint")).to_have_text(
        ["Reason: logs are kept", "Scope: staging", "In git: fix @ aaaaaaaa"]
    )
    await page.get_by_role("link", name="in a message").click()
    await expect(page.locator(".message")).to_contain_text("the disk is not full")


async def test_a_settled_conflict_links_to_the_one_that_followed(team, show):
    first = (await team.a.call("thought", thought="CLAIM: the timeout is 30 s"))["claims"][0]
    (conflict,) = (await team.b.call("thought", thought="CLAIM: the timeout is 60 s"))["conflicts"]
    await team.lead.call("thought", thought="CLAIM: the timeout is 90 s")
    page = await show(f"conflicts?id={conflict['conflictId']}")

    await team.a.call("retract_claim", workspaceId=team.id, claimId=first["claimId"], reason="Misread")

    await expect(page.locator(".outcome")).to_contain_text("Ended when a claim was withdrawn")
    await page.get_by_role("link", name="The conflict that followed").click()
    await expect(page.locator(".open blockquote")).to_have_text(
        ["the timeout is 60 s", "the timeout is 90 s"]
    )


async def test_a_marker_on_a_retracted_claim_has_fallen(team, show):
    thought = await team.a.call("thought", thought="CLAIM: the disk is full")
    marker = {"name": "Cause", "description": "", "thoughtRef": thought["contentHash"]}
    await team.lead.call("mark_consensus", workspaceId=team.id, **marker)
    page = await show("consensus")

    await team.a.call(
        "retract_claim", workspaceId=team.id, claimId=thought["claims"][0]["claimId"], reason="No"
    )

    await expect(page.locator("section", has_text="No longer holds").locator(".badge")).to_have_text("fallen")
    await expect(page.get_by_text("Nothing agreed stands")).to_be_visible()
