"""examples/follow.js, in a page of another origin."""

import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.async_api import expect

from tests.support.server import Server
from tests.support.team import Team

pytestmark = pytest.mark.sqlite_only

FIRST_OUTCOME = """async ([url, workspaceId, options]) => {
  const { follow } = await import("./follow.js");
  return new Promise((resolve) => follow(url, workspaceId, { ...options, onEvent: resolve, onError: resolve }));
}"""


@pytest.fixture
def origin(pytestconfig):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=pytestconfig.rootpath / "examples")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def example(origin, server, team):
    return f"{origin}/follow.html?server={server.ws_url}&workspace={team.id}"


async def test_it_follows_a_workspace_and_resumes_after_a_restart(origin, start_server, connect, visit):
    server = start_server("--allow-origin", origin)
    team = await Team.assemble(connect, server)
    page = await visit(example(origin, server, team))
    lines = ["1 workspace_created", "2 agent_joined", "3 agent_joined"]
    await expect(page.locator("li")).to_have_text(lines)

    server.kill()
    with Server(server.folder) as elsewhere:
        await (await connect(elsewhere, bearer=team.a.token)).call("thought", thought="missed")
    await (await connect(server.start(), bearer=team.a.token)).call("thought", thought="after")

    await expect(page.locator("li")).to_have_text([*lines, "4 thought_added missed", "5 thought_added after"])


async def test_it_takes_a_token_and_a_position_and_reports_a_refusal(origin, start_server, connect, visit):
    server = start_server("--allow-origin", origin, "--key", "register-key")
    team = await Team.assemble(lambda each: connect(each, bearer="register-key"), server)
    page = await visit(example(origin, server, team))
    await expect(page.get_by_role("alert")).to_contain_text("unauthenticated")
    mark = (await team.a.call("read_events", workspaceId=team.id))["events"][1]["mark"]

    def outcome(**options):
        return page.evaluate(FIRST_OUTCOME, [server.ws_url, team.id, {"token": team.a.token, **options}])

    assert (await outcome(since=2, mark=mark))["seq"] == 3
    assert (await outcome(since=2, mark="another"))["code"] == "history_changed"


async def test_without_allow_origin_the_page_is_refused(origin, server, team, visit):
    page = await visit(example(origin, server, team))

    async with page.expect_console_message(lambda message: "403" in message.text):
        await page.reload()

    await expect(page.locator("li")).to_have_count(0)
