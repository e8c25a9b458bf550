"""Members of one workspace on different nodes."""

import asyncio
import itertools

from tests.e2e.cluster.helpers import (
    contents_of,
    line_length,
    lock_held,
    paused,
    post,
    post_many,
    stored_events,
    until,
)
from thoughtbox_server.identity import presence


async def crowd(connect, nodes, team, size=8):
    members = [await (await connect(nodes[each % 2])).register(f"Member {each}") for each in range(size)]
    for member in members:
        await member.call("join_workspace", workspaceId=team.id)
    return members


async def test_a_post_repeated_on_another_node_is_stored_and_delivered_once(team, nodes, connect):
    first = await post(team.a, team, "once", key="k")
    elsewhere = await connect(nodes[1], bearer=team.a.token)
    assert await post(elsewhere, team, "once", key="k") == first
    await elsewhere.refused("invalid_request", "post_message", workspaceId=team.id, content="other", key="k")
    last = await post(team.b, team, "last")

    for reader in (team.a, team.b):
        assert contents_of(await reader.events_to(last["seq"])) == ["once", "last"]
        assert contents_of(await stored_events(reader, team)) == ["once", "last"]


async def test_one_key_sent_to_two_nodes_at_once_writes_once(team, nodes, connect):
    twins = [await connect(node, bearer=team.a.token) for node in nodes]
    for number in map(str, range(30)):
        one, other = await asyncio.gather(*(post(twin, team, number, key=number) for twin in twins))
        assert one == other
    assert contents_of(await stored_events(team.b, team)) == list(map(str, range(30)))


async def test_a_read_sees_what_another_node_has_just_acknowledged(team):
    for number in range(50):
        posted = await post(team.a, team, str(number))
        assert (await team.b.call("read_events", workspaceId=team.id, limit=1))["seq"] == posted["seq"]


async def test_commits_reach_the_other_node_without_its_reading_the_stream(team, redis):
    def stream_reads():
        return redis.command("INFO", "commandstats").get("cmdstat_xrange", {"calls": 0})["calls"]

    await team.b.events_to((await post(team.a, team, "settled"))["seq"])
    before = stream_reads()
    for number in range(100):
        await team.b.events_to((await post(team.a, team, str(number)))["seq"])
    # Only a check of the head that overtakes a message reads it.
    assert stream_reads() - before < 20


async def test_a_problem_has_one_winner_and_the_losers_are_told_who(team, nodes, connect):
    members = await crowd(connect, nodes, team)
    for _ in range(100):
        problem = {"workspaceId": team.id, "problemId": await team.problem()}
        replies = await asyncio.gather(*(member.ask("claim_problem", **problem) for member in members))

        (winner,) = [member for member, reply in zip(members, replies, strict=True) if "result" in reply]
        refusals = [
            (each["error"]["code"], each["error"]["assignedTo"]) for each in replies if "error" in each
        ]
        assert refusals == [("already_claimed", winner.agent_id)] * 7


async def test_posts_from_all_at_once_are_all_kept_in_one_order(team, nodes, connect):
    members = await crowd(connect, nodes, team)
    sent = [[f"{who}/{number}" for number in range(100)] for who in range(len(members))]
    await asyncio.gather(*map(post_many, members, itertools.repeat(team), sent))

    stored = await stored_events(team.lead, team)
    for who, contents in enumerate(sent):
        assert [each for each in contents_of(stored) if each.startswith(f"{who}/")] == contents
    for member in members:
        seen = await member.events_to(len(stored))
        assert seen == stored[seen[0]["seq"] - 1 :]


async def test_thoughts_from_two_nodes_make_one_chain(team):
    async def think(wire):
        return [await wire.call("thought", workspaceId=team.id, thought="Hm") for _ in range(50)]

    written = itertools.chain(*await asyncio.gather(think(team.a), think(team.b)))
    chain = sorted(written, key=lambda each: each["thoughtNumber"])

    assert [each["thoughtNumber"] for each in chain] == list(range(1, 101))
    assert [each["parentHash"] for each in chain[1:]] == [each["contentHash"] for each in chain[:-1]]
    assert (await team.b.call("verify", workspaceId=team.id))["valid"]


async def test_opposite_claims_at_two_nodes_raise_exactly_one_conflict(team):
    for number in range(30):
        claim = f"service_{number} is healthy"
        replies = await asyncio.gather(
            post(team.a, team, f"CLAIM: {claim}"), post(team.b, team, f"CLAIM: ¬({claim})")
        )
        assert sorted(len(reply["conflicts"]) for reply in replies) == [0, 1]

    head = await team.head()
    for member in (team.a, team.b):
        assert [event["type"] for event in await member.events_to(head)].count("conflict_detected") == 30


async def test_a_flooded_node_does_not_starve_another(team):
    async def flood():
        while not is_over:
            await post_many(team.a, team, ["flood"] * 100)

    is_over = False
    floods = asyncio.gather(*(flood() for _ in range(5)))
    await team.b.event("message_posted")
    trickle = [(await post(team.b, team, "trickle"))["seq"] for _ in range(20)]
    is_over = True
    await floods

    assert trickle[-1] - trickle[0] > 2 * len(trickle), "the flood went on meanwhile"


async def test_a_wait_is_ended_by_a_mention_on_another_node(team):
    waiting = await team.b.send("wait", {"timeout": 25})
    await team.b.call("whoami")
    posted = await post(team.a, team, "@agent-b look at this")

    assert [each["seq"] for each in (await team.b.reply(waiting))["result"]["notices"]] == [posted["seq"]]


async def test_the_coordinator_returns_on_another_node_and_merges(team, nodes, connect):
    await team.a.call("thought", thought="It is the pool", branchId="fix", branchFromThought=0)
    proposal = await team.proposal(team.a, "fix")
    await team.review(team.b, proposal)
    nodes[0].kill()

    returned = await connect(nodes[1])
    greeting = await returned.call("hello", token=team.lead.token)
    assert (greeting["agentId"], greeting["workspaces"]) == (team.lead.agent_id, [team.id])
    merged = await returned.call("merge_proposal", workspaceId=team.id, proposalId=proposal)
    assert merged["proposal"]["status"] == "merged"


async def test_presence_follows_an_agent_on_another_node_and_that_nodes_death(
    redis, start_node, assemble, connect
):
    nodes = [start_node(redis), start_node(redis, constants={(presence, "NODE_LIFETIME_S"): 2})]
    team = await assemble(*nodes)

    async def is_shown(status):
        def latest():
            told = [each for push in team.a.pushes for each in push.get("presence", ())]
            return {each["agentId"]: each["status"] for each in told}.get(team.b.agent_id)

        await until(lambda: latest() == status)

    await team.b.close()
    await is_shown("offline")
    await connect(nodes[1], bearer=team.b.token)
    await is_shown("online")
    nodes[1].kill()
    await is_shown("offline")


async def test_a_reader_that_has_stopped_gets_everything_later_and_holds_up_nobody(team, nodes, connect):
    stalled = await connect(nodes[1], bearer=team.b.token)
    start = await stalled.call("subscribe", workspaceId=team.id)
    stalled.socket.transport.pause_reading()
    contents = [f"{number} {'x' * 1000}" for number in range(10_000)]
    head = (await post_many(team.a, team, contents))[-1]["seq"]

    assert contents_of(await team.b.events_to(head)) == contents
    assert len(stalled.events) < len(contents)
    stalled.socket.transport.resume_reading()
    assert [each["seq"] for each in await stalled.events_to(head)] == list(range(start["seq"] + 1, head + 1))


async def test_a_new_node_resumes_a_stream_from_far_back_and_takes_a_write(team, redis, start_node, connect):
    start = await post(team.a, team, "start")
    contents = list(map(str, range(3000)))
    await post_many(team.a, team, contents)

    returned = await connect(start_node(redis), bearer=team.b.token)
    last = await post(returned, team, "last")
    await returned.call("subscribe", workspaceId=team.id, since=start["seq"], mark=start["mark"])
    assert contents_of(await returned.events_to(last["seq"])) == [*contents, "last"]


async def test_a_workspace_whose_lock_is_taken_holds_up_no_other(redis, start_node, assemble):
    node = start_node(redis)
    blocked, free = await assemble(node), await assemble(node)
    with lock_held(redis, blocked):
        # Both writes wait in the node's sockets, so that it reads them in one pass.
        with paused(node):
            waiting = await blocked.a.send("post_message", {"workspaceId": blocked.id, "content": "late"})
            prompt = await free.a.send("post_message", {"workspaceId": free.id, "content": "prompt"})
        assert (await free.a.reply(prompt))["result"]["seq"] == 4
        await until(lambda: line_length(redis, blocked) == 2)
    assert (await blocked.a.reply(waiting))["result"]["seq"] == 4


async def test_a_second_node_gets_in_while_the_first_writes_without_pause(
    redis, start_node, start_process, assemble, connect
):
    team, second = await assemble(start_process("--redis", redis.url, "--rate", 0)), start_node(redis)
    seqs, has_got_in = [], asyncio.Event()

    async def write_on():
        while not has_got_in.is_set():
            seqs.append((await post(team.a, team, "from the first"))["seq"])

    async with asyncio.TaskGroup() as both:
        both.create_task(write_on())
        await team.lead.events_to(10)
        newcomer = await connect(second, bearer=team.b.token)
        seqs.append((await post(newcomer, team, "from the second"))["seq"])
        has_got_in.set()

    assert sorted(seqs) == list(range(4, 4 + len(seqs)))
