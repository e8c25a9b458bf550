import pytest

from tests.support.firefox import firefox

pytestmark = pytest.mark.sqlite_only

ENTER = "\ue007"


async def test_the_main_views_are_drawn_and_a_message_is_sent(server, team, tmp_path_factory):
    await team.problem("Measure")
    await team.a.call(
        "thought", thought="**So.**\nCLAIM: the pool is full", branchId="db", branchFromThought=0
    )
    await team.b.call("thought", thought="CLAIM: ¬(the pool is full)")
    await team.proposal(team.a, "db")
    views = {
        "overview": (".conflict-card", "the pool is full"),
        "thoughts?thought=db%231": (".thought-text strong", "So."),
        "conflicts": (".side", "the pool is full"),
        "problems": (".board", "Measure"),
        "proposals": (".record", "Fix it"),
        "activity": (".row", "proposed"),
        "diff?a=db": (".diff-side", "So."),
        "search?q=pools": (".hit mark", "pool"),
        "channels": (".empty", "No messages yet"),
    }

    async with firefox(tmp_path_factory.mktemp("profile")) as browser:
        for view, content in views.items():
            await browser.goto(f"{server.url}/#/{team.id}/{view}")
            await browser.wait_for(*content)
        await browser.type("textarea", "Hello")
        await browser.type("[name=person]", f"Dana{ENTER}")
        await browser.wait_for(".message", "Hello")

        assert browser.faults == []
