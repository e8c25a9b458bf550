import asyncio

import pytest

from tests.support.team import Team
from tests.support.wire import eventually
from thoughtbox_server.api.handlers.problems import MAX_EVENTS_BEHIND


async def think(wire, team, text, **args):
    return await wire.call("thought", workspaceId=team.id, thought=text, **args)


async def post(wire, team, text, **args):
    return await wire.call("post_message", workspaceId=team.id, content=text, **args)


async def post_many(wire, team, texts):
    sent = [await wire.send("post_message", {"workspaceId": team.id, "content": each}) for each in texts]
    for each in sent:
        assert "result" in await wire.reply(each)


async def search(team, query, **args):
    return (await team.b.call("search", workspaceId=team.id, query=query, **args))["hits"]


async def snippets(team, query, **args):
    return [hit["snippet"] for hit in await search(team, query, **args)]


async def create(team, title, description="", **args):
    return await team.lead.call(
        "create_problem", workspaceId=team.id, title=title, description=description, **args
    )


async def test_a_question_finds_the_thought_and_says_how_to_read_it(team):
    await think(team.a, team, "The first step")
    text = "Much else came first. " * 30 + "DNS resolves in 2 ms from every pod. " + "And more. " * 30
    written = await think(team.a, team, text, branchId="network", branchFromThought=1)
    await post_many(team.lead, team, ["Did anyone check?", "anyone there?", "I checked the disks"])

    hit, *_ = await search(team, "did anyone check DNS?")

    snippet = hit.pop("snippet")
    assert snippet.startswith("…DNS resolves in 2 ms")
    assert len(snippet) <= 200
    assert hit == {
        "kind": "thought",
        "seq": written["seq"],
        "author": "agent-a",
        "status": "current",
        "thoughtRef": written["thoughtRef"],
        "thoughtNumber": 2,
        "branchId": "network",
    }


async def test_every_kind_is_found_and_filters_narrow_it(team):
    problem = await team.problem("Drain the queue")
    await think(team.a, team, "The queue is long")
    await think(team.b, team, "CLAIM: the queue has one reader", branchId="side", branchFromThought=1)
    message = await post(team.a, team, "Which queue?", problemId=problem)

    by_kind = {hit["kind"]: hit for hit in await search(team, "queues")}
    assert len(await search(team, "queues")) == len(by_kind) == 4
    assert by_kind["problem"]["problemId"] == by_kind["message"]["problemId"] == problem
    assert by_kind["message"]["messageId"] == message["messageId"]
    await team.a.call("affected", workspaceId=team.id, claimId=by_kind["claim"]["claimId"])

    assert len(await search(team, "queue", kind="thought")) == 2
    assert await snippets(team, "queue", branchId="side") == ["the queue has one reader"]
    assert await snippets(team, "queue", branchId="main") == ["The queue is long"]
    await team.a.call("leave_workspace", workspaceId=team.id)
    for named in ("agent-a", "@Agent-A", team.a.agent_id):
        assert await snippets(team, "queue", agent=named, kind="message") == ["Which queue?"]
    for wrong in ({"agent": "nobody"}, {"branchId": "nowhere"}):
        await team.b.refused("not_found", "search", workspaceId=team.id, query="queue", **wrong)
    await team.b.refused("invalid_args", "search", workspaceId=team.id, query="queue", cursor="x")


async def test_status_is_as_of_now(team):
    async def statuses(query, **args):
        return {hit["snippet"]: hit["status"] for hit in await search(team, query, **args)}

    problem = await team.problem("Replace the disk")
    await think(team.a, team, "The disk is full")
    (claim,) = (await post(team.a, team, "CLAIM: the disk is slow"))["claims"]
    assert set((await statuses("disk")).values()) == {"open", "current", "live"}

    await think(team.a, team, "Only the inodes ran out", revisesThought=1)
    await team.a.call("retract_claim", workspaceId=team.id, claimId=claim["claimId"], reason="Measured")
    update = {"workspaceId": team.id, "problemId": problem}
    await team.lead.call("update_problem", **update, resolution="A new disk", comment="Disk ordered")
    await team.lead.call("update_problem", **update, resolution="No disk needed", status="closed")

    assert await statuses("disk") == {
        "Replace the disk": "closed",
        "The disk is full": "revised",
        "the disk is slow": "retracted",
        "Comment: Disk ordered": "closed",
        "Resolution: A new disk": "revised",
        "Resolution: No disk needed": "closed",
    }
    assert (await search(team, "full"))[0]["revisedBy"] == 2


@pytest.mark.sqlite_only
async def test_neither_an_author_nor_a_refutation_can_be_mistaken(team, connect, server):
    admin = await connect(server)
    await admin.call("hello", admin=True)
    await post(admin, team, "kiwi", agentName="Agent-A")
    await post(team.a, team, "mango", agentName="Lead")
    await post(team.a, team, "papaya", agentId="helper", agentName="Helper")
    await post(team.a, team, "REFUTE: the cache is warm")

    found = {
        hit["snippet"]: (hit["author"], hit.get("delegate"))
        for hit in await search(team, "kiwi mango papaya")
    }
    assert found == {
        "kiwi": ("(a person)", None),
        "mango": ("agent-a", None),
        "papaya": ("agent-a", "Helper"),
    }
    assert await snippets(team, "kiwi mango", agent="admin") == ["kiwi"]
    assert await snippets(team, "cache") == ["REFUTE: the cache is warm"]


@pytest.mark.sqlite_only
async def test_any_script_and_any_part_of_an_identifier(team):
    queries = {
        "数据库连接池已经耗尽": ["连接池", "池"],
        "キャッシュが壊れています": ["キャッシュ"],
        "Серверы перегружены": ["сервер"],
        "Editor.edit_file takes maxRetryCount": ["edit_file", "editFile", "retry", "max_retry_count"],
    }
    await post_many(team.a, team, queries)
    for text, each_query in queries.items():
        for query in each_query:
            assert await snippets(team, query) == [text], query


@pytest.mark.sqlite_only
async def test_a_query_is_only_text(team):
    await post(team.a, team, "the pool is full")
    for query in ['"pool', "pool AND", "NOT pool", "NEAR(pool", "terms:pool*", "-pool ^ {x} \\ ' ; §"]:
        assert await snippets(team, query) == ["the pool is full"], query
    for query in ['"', "*", "(((", "the", "🙂", "\u0301", "½ ⑴ ﷺ", "_", " ".join(map(str, range(250)))]:
        assert await search(team, query) == [], query


async def test_pages_hold_every_match_once_while_writes_go_on(team):
    await post_many(team.a, team, [f"deploy number {number}" for number in range(300)])
    seqs, cursor = [], {}
    while cursor is not None:
        page = await team.b.call("search", workspaceId=team.id, query="deploy number", limit=70, **cursor)
        seqs += [hit["seq"] for hit in page["hits"]]
        cursor = {"cursor": page["nextCursor"]} if "nextCursor" in page else None
        await post(team.a, team, "deploy")
    assert len(seqs) == len(set(seqs)) == 300


@pytest.mark.sqlite_only
async def test_an_old_text_with_all_the_words_beats_newer_ones_with_some(team):
    newer = [f"{word} {number}" for number in range(150) for word in ("cache", "deploy")]
    await post_many(team.a, team, ["zebra cache", "cache deploy", "zebra crossing", *newer])
    assert (await snippets(team, "deploy cache"))[0] == "cache deploy"
    assert (await snippets(team, "zebra cache"))[0] == "zebra cache"


async def test_a_problem_comes_with_what_is_known_and_what_looks_the_same(team):
    earlier = await team.problem("Connection pool is exhausted under load", team.a)
    await team.problem("Fix the login page")
    await think(team.a, team, "CLAIM: the pool is exhausted at 200 requests a second")
    await post(team.b, team, "I will fix the docs")

    created = await create(team, "Fix pool exhaustion", key="once")
    claimed = await team.b.call("claim_problem", workspaceId=team.id, problemId=created["problemId"])

    for result in (created, claimed):
        assert [hit["snippet"] for hit in result["known"]] == [
            "the pool is exhausted at 200 requests a second"
        ]
        assert [(each["problemId"], each["owner"]) for each in result["similar"]] == [(earlier, "agent-a")]
    assert not {"known", "similar"} & (await create(team, "Fix the billing export")).keys()

    await team.a.call("update_problem", workspaceId=team.id, problemId=earlier, resolution="Raised to 50")
    retried = await create(team, "Fix pool exhaustion", key="once")
    assert (retried["seq"], retried["similar"][0]["resolution"]) == (created["seq"], "Raised to 50")


@pytest.mark.sqlite_only
async def test_a_part_is_not_the_same_work_as_its_parent(team):
    parent = await team.problem("Migrate the billing tables")
    part = await team.lead.call(
        "create_sub_problem", workspaceId=team.id, parentId=parent, title="Migrate billing", description=""
    )
    assert "similar" not in part


@pytest.mark.sqlite_only
async def test_a_problem_does_not_wait_for_a_long_log_to_be_indexed(start_server, connect):
    team = await Team.assemble(connect, start_server("--rate", 0))
    await post_many(team.a, team, ["the pool is exhausted", *["filler"] * MAX_EVENTS_BEHIND])

    created = await create(team, "Pool exhaustion")

    assert "known" not in created
    assert "Call search" in created["warnings"][0]
    assert (await eventually(lambda: snippets(team, "pool", kind="message"))) == ["the pool is exhausted"]
    assert (await team.a.call("claim_problem", workspaceId=team.id))["known"]


@pytest.mark.sqlite_only
async def test_searches_at_once_share_an_index(team):
    async def write_and_find(number):
        await post(team.a, team, f"word{number}")
        return await snippets(team, f"word{number}")

    assert await asyncio.gather(*map(write_and_find, range(40))) == [[f"word{each}"] for each in range(40)]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("pools", 1),
        ("pool exhaustion", 1),
        ("POO haus", 1),
        ("pools is", 1),
        ("pools not", 0),
        ("pool leak", 0),
    ],
)
async def test_list_claims_finds_other_forms_of_a_word(team, query, count):
    await think(team.a, team, "CLAIM: the pool is exhausted")
    assert len((await team.a.call("list_claims", workspaceId=team.id, query=query))["claims"]) == count
