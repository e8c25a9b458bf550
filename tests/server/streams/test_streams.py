"""Every subscriber gets every event, once, in order."""

import asyncio

import pytest


def seqs(events):
    return [event["seq"] for event in events]


@pytest.mark.parametrize("codec", ["json", "msgpack"])
async def test_a_stream_from_the_start_runs_into_the_live_one_with_no_seam(team, server, connect, codec):
    watcher = await connect(server, codec)
    writes = asyncio.gather(*(team.a.call("thought", thought="x" * 5000) for _ in range(400)))
    await team.b.event("thought_added")
    await watcher.call("subscribe", workspaceId=team.id, since=0)
    await writes

    assert seqs(await watcher.events_to(403)) == list(range(1, 404))
    assert watcher.events[3:] == await team.b.events_to(403)


async def test_a_result_says_where_to_subscribe_from(team, server, connect):
    listed = await team.a.call("list_problems", workspaceId=team.id)
    problem = await team.problem()
    watcher = await connect(server)
    head = await watcher.call("subscribe", workspaceId=team.id, since=listed["seq"], mark=listed["mark"])

    (event,) = await watcher.events_to(head["seq"])
    assert (event["data"]["id"], event["mark"]) == (problem, head["mark"])


async def test_subscribing_again_starts_the_stream_again(team):
    await team.b.call("subscribe", workspaceId=team.id, since=1)

    assert seqs(await team.b.events_to(3)) == [2, 3]


@pytest.mark.parametrize("place", [{"since": 99}, {"since": 2, "mark": "00000000"}])
async def test_a_position_that_the_log_does_not_have_is_history_changed(team, place):
    await team.a.refused("history_changed", "subscribe", workspaceId=team.id, **place)


async def test_unsubscribing_and_joining_quietly_bring_no_events(team, server, connect):
    quiet = await (await connect(server)).register("Quiet")
    await quiet.call("join_workspace", workspaceId=team.id, subscribe=False)
    await team.b.events_to(4)
    await team.b.call("unsubscribe", workspaceId=team.id)
    await team.lead.events_to((await team.a.call("thought", thought="x"))["seq"])
    for wire in (quiet, team.b):
        await wire.call("whoami")

    assert (quiet.events, seqs(team.b.events)) == ([], [4])


async def test_a_reader_that_stalls_holds_up_nobody_and_misses_nothing(team):
    team.b.socket.transport.pause_reading()
    for _ in range(100):
        last = await team.a.call("thought", thought="x" * 200_000)
    await team.lead.events_to(last["seq"])
    asked = await team.b.send("whoami")
    team.b.socket.transport.resume_reading()
    await team.b.reply(asked)

    assert team.b.events[-1]["seq"] < last["seq"], "the reply waited behind the backlog"
    assert seqs(await team.b.events_to(last["seq"])) == list(range(4, last["seq"] + 1))


async def test_pipelined_requests_take_effect_in_the_order_sent(team, server, connect):
    wire = await connect(server)
    requests = [
        ("register", {"name": "Eager"}),
        ("thought", {"thought": "alone"}),
        ("join_workspace", {"workspaceId": team.id}),
        *(("thought", {"thought": str(each), "workspaceId": team.id}) for each in range(300)),
        ("read_thoughts", {"last": 300, "limit": 300}),
    ]
    sent = [await wire.send(*request) for request in requests]

    thoughts = (await wire.reply(sent[-1]))["result"]["thoughts"]
    assert [each["thought"] for each in thoughts] == [str(each) for each in range(300)]
    marks = {event["mark"] for event in await team.lead.events_to(304)}
    assert len(marks) < 150, "pipelined writes did not share commits"


async def test_the_log_is_read_by_page(team):
    first = await team.a.call("read_events", workspaceId=team.id, limit=2)
    rest = await team.a.call("read_events", workspaceId=team.id, cursor=first["nextCursor"])

    assert (seqs(first["events"]), seqs(rest["events"]), first["seq"]) == ([1, 2], [3], 3)
    assert (await team.a.call("read_events", workspaceId=team.id, since=3))["events"] == []
    await team.a.refused("history_changed", "read_events", workspaceId=team.id, since=4)
