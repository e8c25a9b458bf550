import json

import msgspec
import pytest
from markdown_it import MarkdownIt

from tests.support.full_workspace import admin_of
from thoughtbox_cli.commands.demo.incident import play
from thoughtbox_cli.narrator import Narrator
from thoughtbox_protocol import LeaseExpired, Problem
from thoughtbox_reasoning.markdown import markdown_text

pytestmark = pytest.mark.sqlite_only

MARKUP = (
    "1. <img src=x> ![a](http://127.0.0.1/a) [b](c) `d` *e* ~~f~~ &amp;\n\n## Forged\n---\n| a |\x1b[2J \\"
)
renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def sections(report):
    return dict(each.split("\n\n", 1) for each in report.split("\n## ")[1:])


async def test_the_demos_story(own, tmp_path):
    server, _, cli = own
    await play(server.url, tmp_path, pause_s=0, is_watched=False)
    report = await cli.text("report", "API latency")

    question, agreed, ruled_out, conflicts, problems, still_open = sections(report).values()
    assert question == "p99 tripled at 14:02\n"
    assert agreed.startswith("- **Root cause**: Roll the gateway back to v2.30")
    assert "@agent-a approved: It fits the timeline." in agreed
    assert "“API latency caused by lost keep-alive in gateway v2.31” (@agent-b)" in agreed
    assert "**Superseded:** “API latency caused by db regression” (@agent-a)" in ruled_out
    assert "Revised to: Query times did not move." in ruled_out
    assert "Against it: “Not true: API latency caused by db regression”, because log vol" in ruled_out
    assert "That was v2.30." in ruled_out
    assert "Settled by @agent-a" in conflicts
    assert "**Check the logs and the deploys** (@agent-b, resolved)" in problems
    assert still_open == "- The problem **Check the database** is with @agent-a.\n"


async def test_agents_text_stays_text_in_the_report_and_tail_tells_of_questions(cli, team, connect, server):
    here, person = {"workspaceId": team.id}, await admin_of(connect, server)
    await team.problem(MARKUP, team.a)
    thought = await team.a.call("thought", thought=f"CLAIM: {MARKUP}", agentName="A person")
    await team.lead.call(
        "mark_consensus", **here, name=MARKUP, description=MARKUP, thoughtRef=thought["contentHash"]
    )
    await team.a.call("retract_claim", **here, claimId=thought["claims"][0]["claimId"], reason=MARKUP)
    asked = [await team.a.call("ask", **here, question=MARKUP) for _ in range(2)]
    await person.call("answer", **here, questionId=asked[0]["questionId"], content=MARKUP)
    await team.a.call("create_proposal", **here, title=MARKUP, description=MARKUP)
    await team.lead.call("archive_workspace", **here)

    report = (await cli.json("report", team.id))["markdown"]
    tokens = renderer.parse(report)
    inline = {child.type for each in tokens for child in each.children or ()}
    assert inline == {"text", "strong_open", "strong_close"}
    assert {each.tag for each in tokens} == {"", "h1", "h2", "p", "ul", "li"}
    assert (len(sections(report)), "\x1b" in report, "**" in renderer.render(report)) == (7, False, False)
    assert '(@agent-a as "A person")' in report
    assert "A claim behind this no longer stands" in sections(report)["What was agreed"]

    await team.lead.call("archive_workspace", **here, archived=False)
    told = await cli.text("tail", team.id, "--no-follow")
    assert "@agent-a asks a person" in told
    assert "answers @agent-a" in told
    (problem,) = (await team.a.call("list_problems", **here))["problems"]
    expiry = LeaseExpired(data=msgspec.convert(problem, Problem), at=problem["createdAt"])
    assert "has run out" in Narrator({}).describe(expiry)


@pytest.mark.parametrize(
    "words", ["- a", "+ a", "---", "===", "12) a", "> a", "# a", "1.5 s", "<!-- a", "a\\"]
)
def test_text_that_opens_a_line_renders_as_written(words):
    _, inline, _ = renderer.parse(markdown_text(words))
    assert [(each.type, each.content) for each in inline.children] == [("text", words)]


async def test_no_export_prints_a_fallen_claim_unmarked(cli, team):
    await team.problem(owner=team.a)
    written = await team.a.call("thought", thought="CLAIM: the cache is warm\nCLAIM: the disk is full")
    claim_id = written["claims"][0]["claimId"]
    await team.a.call("retract_claim", workspaceId=team.id, claimId=claim_id, reason="Measured")

    async def exported(form):
        return (await team.a.call("session_export", sessionId=team.id, format=form))["content"]

    for shown in (
        await exported("markdown"),
        await exported("cipher"),
        await cli.text("timeline", team.id),
        (await team.a.call("timeline", workspaceId=team.id))["rendered"],
        await cli.text("diff", team.id, "agent-a"),
    ):
        assert ("✗ RETRACTED: the cache is warm" in shown, shown.count("✗")) == (True, 1)
    (node,) = json.loads(await exported("json"))["nodes"]
    assert (
        node["fallenClaims"]
        == (await cli.json("timeline", team.id))["fallenClaims"]
        == {claim_id: "retracted"}
    )


async def test_tail_tells_of_a_redaction_and_the_report_lacks_the_text(cli, team):
    written = await team.a.call("thought", thought="CLAIM: the password is hunter2zebra")
    await team.a.call("redact", workspaceId=team.id, seq=written["seq"], reason="A password")

    told = await cli.text("tail", team.id, "--no-follow")
    assert f"@agent-a redacts event {written['seq']}" in told
    assert f"The text of event {written['seq']} is erased" in told
    assert "hunter2zebra" not in told + await cli.text("report", team.id)
