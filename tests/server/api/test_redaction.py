"""A redacted text is gone from every answer, node and file, and the log still verifies."""

import contextlib
import json
import sqlite3

import pytest

from tests.support.full_workspace import admin_of, readings
from tests.support.server import thoughtbox
from tests.support.stored import stored_bytes
from tests.support.team import Team
from tests.support.wire import eventually
from thoughtbox_server.engine import redaction

SECRET = "hunter2zebra"


@pytest.fixture
def own_server(start_server):
    return start_server()


@pytest.fixture
async def team(connect, own_server):
    return await Team.assemble(connect, own_server)


def redact(team, agent, result):
    return agent.call("redact", workspaceId=team.id, seq=result, reason="A password")


async def all_that_is_read(team, wire):
    here = {"workspaceId": team.id}
    found = await readings(wire, team.id)
    found |= {
        name: await wire.call(name, **here) for name in ("catch_up", "workspace_status", "needs_attention")
    }
    found["hits"] = (await wire.call("search", **here, query=SECRET))["hits"]
    found["notices"] = await wire.call("wait", timeout=0, ack="none")
    return found


async def test_a_thoughts_text_goes_with_all_its_copies_and_its_claims_fall(
    team, own_server, connect, request
):
    here = {"workspaceId": team.id}
    keyed = {
        **here,
        "key": "k",
        "thought": f"CLAIM: the pool is full\nCLAIM: the password is {SECRET} — see {SECRET}",
    }
    written = await team.a.call("thought", **keyed)
    other_id, secret_id = (each["claimId"] for each in written["claims"])
    await team.b.call("thought", thought="CLAIM: the pool is full")
    await team.b.call("thought", thought="REFUTE: Agent-A/CLAIM", key="r")
    rival = await team.b.call("thought", thought="CLAIM: logging in needs no password")
    pair = {"claimId": secret_id, "against": rival["claims"][0]["claimId"], "reason": f"Then why {SECRET}?"}
    await team.lead.call("flag_conflict", **here, pairs=[pair], key="f")
    assert (await team.lead.call("search", **here, query=SECRET))["hits"]

    await team.b.refused("forbidden", "redact", **here, seq=written["seq"], reason="Mine now")
    assert (await redact(team, team.a, written["seq"]))["retracted"] == [other_id, secret_id]

    seen = await all_that_is_read(team, team.b)
    assert (SECRET in json.dumps(seen), seen["hits"]) == (False, [])
    assert (seen["verify"]["valid"], seen["verify"]["redacted"]) == (True, [written["seq"]])
    assert [each["status"] for each in seen["list_claims"]["claims"]][:2] == ["retracted"] * 2
    started = await team.b.event("redaction_started")
    assert (started["agentId"], started["data"]["reason"]) == (team.a.agent_id, "A password")
    assert SECRET.encode() not in stored_bytes(own_server, request)

    retried = await team.a.call("thought", **keyed)
    assert (retried["seq"], retried["contentHash"]) == (written["seq"], written["contentHash"])
    assert SECRET not in json.dumps(retried)
    late = await connect(own_server, bearer=team.lead.token)
    await late.call("subscribe", **here, since=0)
    assert SECRET not in json.dumps(await late.events_to(retried["seq"] + 8))
    # A teammate's claim that restated a redacted one is still checked.
    assert (await team.lead.call("thought", thought="CLAIM: ¬(the pool is full)"))["conflicts"]
    await team.a.refused("precondition_failed", "redact", **here, seq=written["seq"], reason="Again")


async def test_each_kind_of_text_goes_and_takes_nothing_else_with_it(team, own_server, connect, request):
    here, person = {"workspaceId": team.id}, await admin_of(connect, own_server)
    secrets = []

    async def leak(agent, operation, last_events=1, **args):
        result = await agent.call(operation, **here, key=f"k{len(secrets)}", **args)
        secrets.append(result["seq"] - last_events + 1)
        return result

    problem = await leak(team.lead, "create_problem", title=f"Use {SECRET}", description=SECRET)
    about = {"problemId": problem["problemId"]}
    await team.a.call("claim_problem", **here, **about, key="claim")
    await team.b.call("update_problem", **here, **about, comment="An innocent comment")
    await leak(team.b, "update_problem", **about, comment=f"Try {SECRET}")
    await leak(team.a, "post_message", content=f"@agent-b @{SECRET}")
    await team.a.call("thought", thought="An innocent thought")
    proposal = await leak(team.a, "create_proposal", title=f"CLAIM: {SECRET} works", description=SECRET)
    on = {"proposalId": proposal["proposalId"]}
    await leak(team.b, "review_proposal", **on, verdict="approve", reasoning=SECRET)
    await team.lead.call("merge_proposal", **here, **on, key="merge")
    marker = await leak(team.lead, "mark_consensus", name=SECRET, description=SECRET, thoughtRef=1)
    await team.a.call("endorse_consensus", **here, consensusId=marker["consensusId"])
    asked = await leak(team.a, "ask", question=f"Is it {SECRET}?")
    await leak(person, "answer", questionId=asked["questionId"], content=f"Yes, {SECRET}")
    await team.a.call("thought", thought="CLAIM: the cache is warm")
    denied = await team.b.call("thought", thought="CLAIM: ¬(the cache is warm)")
    verdict = {"conflictId": denied["conflicts"][0]["conflictId"], "keep": denied["claims"][0]["claimId"]}
    await leak(team.lead, "resolve_conflict", **verdict, reason=f"Logged in with {SECRET}")
    await team.lead.call("archive_workspace", **here)

    for seq in secrets:
        assert "warnings" not in await redact(team, person, seq)
    seen = json.dumps(await all_that_is_read(team, team.a))
    assert (SECRET in seen, "An innocent comment" in seen, "An innocent thought" in seen) == (
        False,
        True,
        True,
    )
    assert json.loads(seen)["verify"]["valid"]
    assert SECRET.encode() not in stored_bytes(own_server, request)
    await person.refused("invalid_args", "redact", **here, seq=2, reason="A join has no text")
    await person.refused("not_found", "redact", **here, seq=9999, reason="Not yet")


async def test_an_export_and_a_backup_lack_it_and_the_export_imports(
    team, own_server, start_server, tmp_path
):
    written = await team.a.call("thought", thought=f"CLAIM: the password is {SECRET}", key="k")
    await team.a.call("thought", thought="Built on it")
    await redact(team, team.a, written["seq"])

    for command in ("export", "backup"):
        assert thoughtbox(command, "--url", own_server.url, "-o", tmp_path / command).returncode == 0
        assert SECRET not in (tmp_path / command).read_text()
    assert f"at seq {written['seq']}" in thoughtbox("verify", tmp_path / "export").stdout
    assert thoughtbox("import", tmp_path / "export", "--url", start_server().url).returncode == 0


async def test_a_redaction_that_a_kill_interrupts_is_finished_at_the_next_start(
    start_server, connect, request
):
    # With no such function, the server fails between starting the redaction and rewriting the store.
    server = start_server(constants={(redaction, "pages"): None})
    team = await Team.assemble(connect, server)
    here = {"workspaceId": team.id}
    written = await team.a.call("thought", thought=SECRET)
    assert "error" in await team.a.ask("redact", **here, seq=written["seq"], reason="A password")
    await team.b.refused("unavailable", "thought", thought="Meanwhile")
    server.kill()
    server.constants = None
    (server.folder / "stderr").write_text("")
    server.start()

    writer = await connect(server, bearer=team.b.token)

    async def takes_writes():
        return "result" in await writer.ask("thought", **here, thought="Afterwards")

    await eventually(takes_writes)
    assert SECRET.encode() not in stored_bytes(server, request)
    assert (await writer.call("verify", **here))["valid"]


async def test_every_node_forgets_it(start_process, shared_redis, connect):
    url = shared_redis.new_database()
    first, second = start_process("--redis", url), start_process("--redis", url)
    team = await Team.assemble(connect, first)
    written = await team.a.call("thought", thought=f"CLAIM: the password is {SECRET}")
    elsewhere = await connect(second, bearer=team.b.token)
    await elsewhere.call("subscribe", workspaceId=team.id, since=0)
    assert SECRET in json.dumps((await all_that_is_read(team, elsewhere))["hits"])

    await redact(team, team.a, written["seq"])
    await elsewhere.event("redaction_finished")
    seen = await all_that_is_read(team, elsewhere)
    assert (SECRET in json.dumps(seen), seen["hits"]) == (False, [])


@pytest.mark.sqlite_only
async def test_a_text_that_is_blanked_without_a_redaction_is_a_break(team, own_server):
    redacted, blanked = [(await team.a.call("thought", thought=f"{SECRET} {n}"))["seq"] for n in range(2)]
    await redact(team, team.a, redacted)
    with contextlib.closing(sqlite3.connect(own_server.data / "thoughtbox.db")) as store, store:
        store.execute("UPDATE events SET body = replace(body, ?, '[redacted]')", [f"{SECRET} 1"])

    verified = await team.a.call("verify", workspaceId=team.id)
    assert (verified["valid"], verified["firstBroken"]["seq"], verified["redacted"]) == (
        False,
        blanked,
        [redacted],
    )


@pytest.mark.sqlite_only
async def test_no_trace_is_left_in_sqlites_pages(team, own_server, request):
    texts = [f"leak{number}x " * (1 + number * 37 % 400) for number in range(60)]
    seqs = [(await team.a.call("thought", thought=f"CLAIM: {text}", key=text[:9]))["seq"] for text in texts]
    for number in range(0, 60 * 7, 7):
        await redact(team, team.a, seqs[number % 60])
        assert f"leak{number % 60}x".encode() not in stored_bytes(own_server, request)
