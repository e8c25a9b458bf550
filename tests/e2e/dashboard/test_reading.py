"""Markdown, search, revisions, related claims and the diff."""

import pytest
from playwright.async_api import expect

from benchmarks.measure import run_calls
from tests.support.browser import DESKTOP, PHONE

pytestmark = pytest.mark.sqlite_only

REPORT = f"""## Findings

The **pool** is `exhausted`: see [the runbook](https://example.com/runbook).

- [x] measured
- tuned

```sql
SELECT 1 <b> -- {"long " * 60}
```

| host | ms |
|---|--:|
| db-1 | 40 |

![chart](https://example.com/chart.png) [run](javascript:alert(1)) [settle](#/elsewhere) <i>raw</i> C:\\*

<script>alert(1)</script>
"""


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_markdown_is_rendered_wide_with_no_html_images_or_script_links(team, show, viewport):
    await team.a.call("thought", thought=REPORT)
    await team.a.call("post_message", workspaceId=team.id, content=REPORT)

    for view in ("thoughts?thought=main%231", "channels"):
        page = await show(view, viewport=viewport)
        text = page.locator(".markdown")

        await expect(text.locator("h4, strong, p code, li, td")).to_have_text(
            ["Findings", "pool", "exhausted", "☑ measured", "tuned", "db-1", "40"]
        )
        await expect(text.locator("pre")).to_contain_text("SELECT 1 <b>")
        assert await text.locator("a").evaluate_all("links => links.map((link) => link.href)") == [
            "https://example.com/runbook",
            "https://example.com/chart.png",
        ]
        await expect(text).to_contain_text(
            "[run](javascript:alert(1)) [settle](#/elsewhere) <i>raw</i> C:\\*"
        )
        await expect(text).to_contain_text("<script>alert(1)</script>")
        await expect(text.locator("img, script, i, b")).to_have_count(0)
        assert viewport["width"] / 2 < (await text.bounding_box())["width"] < viewport["width"]


@pytest.mark.parametrize("text", [">" * 5000 + " end", "*a " * 9000 + "end"], ids=["deep", "long"])
async def test_a_text_too_deep_or_long_to_parse_is_shown_as_written(team, show, text):
    await team.a.call("thought", thought=text)

    page = await show("thoughts?thought=main%231")

    await expect(page.locator(".thought-text")).to_have_text(text)


async def test_search_finds_other_forms_of_a_word_in_every_kind_and_marks_them(team, show):
    await team.a.call("thought", thought="The pool was exhausted at noon")
    await team.b.call("post_message", workspaceId=team.id, content="Two pools remain")
    await team.problem("Resize the pool")
    await team.problem("Something else")
    page = await show("search")

    await page.get_by_role("searchbox").fill("pools exhaustion")

    await expect(page.locator(".hit")).to_have_count(3)
    await expect(page.locator(".hit").first.locator("mark")).to_have_text(["pool", "exhausted"])
    await page.get_by_label("Filter by kind").select_option("message")
    await expect(page.locator(".hit .line")).to_have_text(["Two pools remain"])
    await page.locator(".hit a").click()
    await expect(page.locator(".message[aria-current] mark")).to_have_text(["pools"])


async def test_hits_come_by_the_page_and_a_hash_finds_its_thought(team, show):
    await run_calls(lambda number: team.a.call("thought", thought=f"probe {number}"), 30)
    last = await team.a.call("thought", thought="the last")
    page = await show("thoughts?q=probe")

    await page.get_by_role("button", name="Show more").click()
    await expect(page.locator(".hit")).to_have_count(30)

    await page.get_by_role("searchbox").fill(last["contentHash"])
    await expect(page.locator(".row .line")).to_have_text(["the last"])


async def test_a_revised_thought_is_marked_and_leads_to_its_revision_wherever_it_is_found(team, show):
    await team.lead.call("thought", thought="root")
    for agent, branch in [(team.a, "left"), (team.b, "right")]:
        await agent.call("thought", thought=f"{branch} guess", branchId=branch, branchFromThought=1)
    await team.a.call("thought", thought="it is the disk", branchId="left", revisesThought=2)

    for view in ("thoughts?q=guess", "search?q=guess", "diff?a=left&b=right", "thoughts?thought=left%232"):
        page = await show(view)
        await expect(page.locator(".revised-by")).to_have_count(1)
        await page.get_by_role("link", name="Read its revision, #3").click()
        await expect(page.locator(".thought-text")).to_have_text("it is the disk")

    page = await show("thoughts?thought=right%232")
    await expect(page.locator(".thought-text")).to_have_text("right guess")
    await expect(page.locator(".revised-by")).to_have_count(0)
    await team.b.call("thought", thought="it is the network", branchId="right", revisesThought=2)
    await expect(page.locator(".revised-by")).to_have_count(1)


async def test_two_branches_are_picked_and_both_are_in_view_however_long_one_is(team, show):
    await team.a.call("thought", thought="long", branchId="long", branchFromThought=0)
    await run_calls(lambda number: team.a.call("thought", thought=f"step {number}", branchId="long"), 250)
    await team.b.call("thought", thought="late idea", branchId="late", branchFromThought=0)
    page = await show(viewport=PHONE)

    await page.get_by_role("link", name="Branches").click()
    await page.get_by_label("Left branch").select_option("long")
    await expect(page.locator(".diff-side").last).to_contain_text("Nothing since the fork")
    await page.get_by_label("Right branch").select_option("late")

    await expect(page.locator(".diff-side").last.locator(".text")).to_have_text(["late idea"])
    for side in await page.locator(".diff-side").all():
        await expect(side.locator(".text").first).to_be_in_viewport()


async def test_a_thought_shows_its_related_claims_and_a_person_flags_a_pair(team, show):
    await team.a.call("thought", thought="CLAIM: the database pool causes the slow checkout")
    await team.b.call("thought", thought="CLAIM: slow checkout has nothing to do with the database pool size")
    page = await show("thoughts?thought=main%232")
    await expect(page.locator(".related .text")).to_have_text(["the database pool causes the slow checkout"])

    await page.get_by_text("These cannot both be true").click()
    await page.get_by_label("Why, for both authors").fill("One cause or the other")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Flag the conflict").click()

    await expect(page.locator(".conflict-card")).to_contain_text("One cause or the other")
    (conflict,) = (await team.a.call("list_conflicts", workspaceId=team.id))["conflicts"]
    assert conflict["conflictId"] in page.url
