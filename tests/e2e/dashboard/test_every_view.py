"""What must hold in all the views."""

from urllib.parse import quote

import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import Error, expect

from tests.support.browser import DESKTOP, PHONE

pytestmark = pytest.mark.sqlite_only

MARKUP = """<img src=x onerror="document.title='run'"><script>alert(1)</script>${1}&amp;"'"""
HOSTILE = f"{MARKUP}\u202e{'W' * 90}"


async def views_full_of(text, server, connect):
    """Puts the text in every field that an agent fills. Returns each view's URL, and a selector of its content."""
    a, b = [await (await connect(server)).register(text) for _ in range(2)]
    workspace = (await a.call("create_workspace", name=text, description=text))["workspaceId"]

    def call(agent, operation, **args):
        return agent.call(operation, workspaceId=workspace, **args)

    await call(b, "join_workspace")
    titled = {"title": text, "description": text}
    problem, later = [(await call(a, "create_problem", **titled))["problemId"] for _ in range(2)]
    await call(a, "add_dependency", problemId=later, dependsOnProblemId=problem)
    await call(b, "claim_problem", problemId=problem, branchId=text, paths=[text])
    await call(b, "update_problem", problemId=problem, comment=text)
    await call(a, "thought", thought=f"CLAIM: {text}", scope=text)
    (conflict,) = (await call(b, "thought", thought=f"CLAIM: ¬({text})", scope=text))["conflicts"]
    await call(a, "post_message", content=text)
    proposal = (await call(b, "create_proposal", sourceBranch=text, **titled))["proposalId"]
    await call(a, "review_proposal", proposalId=proposal, verdict="approve", reasoning=text)
    await call(a, "mark_consensus", name=text, description=text, thoughtRef=text)
    views = {
        "overview": ".row",
        "conflicts": ".side",
        f"conflicts?id={conflict['conflictId']}": ".diff",
        f"thoughts?branch={quote(text)}": ".row",
        f"thoughts?thought={quote(f'{text}#1')}": ".thought-text",
        "problems": ".board",
        f"problems?id={problem}": ".record",
        "proposals": ".review",
        f"proposals?id={proposal}": ".diff",
        "channels": ".message",
        "consensus": ".record",
        f"activity?q={quote(text)}": ".row",
        f"search?q={quote(text)}&kind=message": ".hit",
        f"diff?a={quote(text)}": ".diff",
    }
    return {f"{server.url}/#/{workspace}/{view}": content for view, content in views.items()}


async def tour(page, views):
    for url, content in views.items():
        # By way of the list of workspaces, so that the last view's content cannot be taken for this one's.
        await page.evaluate("location.hash = '#/'")
        await expect(page.locator(".tabs")).to_have_count(0)
        await page.goto(url)
        await expect(page.locator(content).first).to_be_visible()
        yield url, page.locator(content).first


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_hostile_text_stays_text_and_within_the_screen(server, connect, visit, viewport):
    views = await views_full_of(HOSTILE, server, connect)
    page = await visit(server.url, viewport=viewport)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    await page.reload()

    async for url, content in tour(page, views):
        await expect(content).to_contain_text(MARKUP)
        assert await page.locator("body script, body img:not(.brand img)").count() == 0, url
        overflows = "boxes => boxes.map((box) => box.scrollWidth - box.clientWidth)"
        assert await page.locator("html, main").evaluate_all(overflows) == [0, 0], url

    assert {url for url in requested if not url.startswith(f"{server.url}/static/")} == {f"{server.url}/"}


async def test_the_browser_itself_refuses_to_make_markup_of_a_string(server, visit):
    page = await visit(server.url)
    # The refusal is also logged, which would count as a fault of a page that `visit` watches.
    unwatched = await page.context.browser.new_page()
    await unwatched.goto(server.url)

    with pytest.raises(Error, match="TrustedHTML"):
        await unwatched.evaluate("document.body.innerHTML = '<b>x</b>'")


async def findings(page):
    violations = (await Axe().run(page)).response["violations"]
    return [
        (each["id"], each["nodes"][0]["html"])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)], ids=["light", "dark"])
async def test_axe_finds_nothing_serious(start_server, connect, visit, scheme, viewport):
    server, locked = start_server(), start_server("--admin-key", "admin-key")
    page = await visit(server.url, color_scheme=scheme, viewport=viewport)
    await expect(page.locator(".steps")).to_be_visible()
    assert await findings(page) == []

    views = await views_full_of("the cache is warm", server, connect)
    async for url, _ in tour(page, views | {f"{server.url}/#/": ".tile", f"{locked.url}/#/": ".door"}):
        assert await findings(page) == [], url


async def test_a_thought_is_found_opened_and_closed_by_keyboard(team, show):
    for number in range(60):
        await team.a.call("thought", thought=f"step {number}")
    page = await show("thoughts")

    await page.keyboard.press("Tab")
    await expect(page.get_by_role("button", name="Skip to content")).to_be_focused()
    await page.keyboard.press("Enter")
    for _ in ("search", "agent", "branch", "first row"):
        await page.keyboard.press("Tab")
    for number in range(59, 19, -1):
        await expect(page.locator(".row:focus .line")).to_have_text(f"step {number}")
        await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Enter")

    await expect(page.locator(".thought-text")).to_have_text("step 19")
    await expect(page.locator(".panel")).to_be_focused()
    await page.keyboard.press("Escape")
    await expect(page.locator(".row:focus .line")).to_have_text("step 19")
