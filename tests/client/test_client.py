"""An agent can hold the SDK for days."""

import asyncio
import queue

import pytest

from tests.support.proxy import Proxy
from tests.support.wire import eventually
from thoughtbox_client import BlockingClient
from thoughtbox_client.backoff import MAX_DELAY_S, delays
from thoughtbox_client.streams import MAX_UNREAD_BYTES
from thoughtbox_protocol import (
    AlreadyClaimed,
    HistoryChanged,
    InvalidArgs,
    NotMember,
    PreconditionFailed,
    ThoughtAdded,
    TooLarge,
    Unavailable,
    UnknownEvent,
)
from thoughtbox_protocol.events import read_event


async def take(agent, count):
    async with asyncio.timeout(60):
        return [await anext(agent.events()) for _ in range(count)]


async def texts(agent):
    return [each.thought for each in (await agent.timeline(limit=1000)).thoughts]


def test_pauses_grow_to_a_ceiling_with_jitter():
    ours, theirs = ([next(pauses) for _ in range(12)] for pauses in (delays(), delays()))

    assert ours[0] < ours[3] < ours[6] < MAX_DELAY_S / 1.5
    assert all(MAX_DELAY_S / 2 <= pause <= MAX_DELAY_S for pause in ours[8:])
    assert ours != theirs


async def test_errors_are_typed_and_leave_the_client_usable(team, server, client):
    agent = await client(server, name="Ada")
    await agent.join_workspace(team.id)

    with pytest.raises(AlreadyClaimed) as lost:
        await agent.claim_problem(team.id, await team.problem(owner=team.a))
    assert lost.value.details["assignedTo"] == team.a.agent_id
    for bad, error in (
        ("x" * 2_000_000, TooLarge),
        ("\ud800", InvalidArgs),
        (object(), InvalidArgs),
        (b"x", InvalidArgs),
    ):
        with pytest.raises(error):
            await agent.thought(bad)
    assert (await agent.call("thought", thought="loose", thoughtNumber="3"))["thoughtNumber"] == 3


async def test_a_write_whose_reply_is_lost_happens_once(server, client):
    async with Proxy(server.port) as proxy:
        agent = await client(proxy, name="Ada")
        alone, _ = await asyncio.gather(agent.thought("alone"), proxy.lose_next_reply())
        assert (alone.thought_number, await texts(agent)) == (1, ["alone"])

        created, _ = await asyncio.gather(agent.create_workspace("w", ""), proxy.lose_next_reply())
        await asyncio.gather(*(agent.thought(str(each)) for each in range(20)), proxy.lose_next_reply())

        assert (await agent.whoami()).workspaces == [created.workspace_id]
        assert await texts(agent) == [str(each) for each in range(20)]
        assert [event.seq for event in await take(agent, 20)] == list(range(2, 22))


async def test_a_callers_own_key_holds_across_clients(server, client):
    first = await client(server, name="Ada")
    await first.create_workspace("one", "")
    written = await first.thought("once", key="step-1")
    second = await client(server, agent_id=first.agent_id)
    await second.create_workspace("two", "")

    assert await second.thought("once", key="step-1") == written
    assert (await second.thought("next")).session_id != written.session_id


async def test_writers_and_readers_ride_out_restarts_with_no_gap_or_duplicate(start_server, client):
    server = start_server()
    writer, reader = await client(server, name="Writer"), await client(server, name="Reader")
    await reader.join_workspace((await writer.create_workspace("w", "")).workspace_id)

    async def write():
        for each in range(300):
            await writer.thought(str(each))

    writing, events = asyncio.create_task(write()), []
    for _ in range(2):
        events += await take(reader, 100)
        await asyncio.to_thread(server.restart)
    events += await take(reader, 100)
    await writing

    assert (
        [event.data.thought for event in events] == await texts(reader) == [str(each) for each in range(300)]
    )
    assert all(
        isinstance(event, ThoughtAdded) and event.workspace_id == event.data.session_id for event in events
    )


async def test_unread_events_stall_no_reply_and_stay_at_the_server(team, server, client):
    async with Proxy(server.port) as proxy:
        agent = await client(proxy, name="Busy")
        await agent.join_workspace(team.id)
        for wire in (team.lead, team.a, team.b):
            await wire.call("unsubscribe", workspaceId=team.id)
        for _ in range(160):
            await team.a.call("thought", thought="x" * 200_000)
            await agent.cipher()

        assert proxy.bytes_to_clients < 2 * MAX_UNREAD_BYTES
        proxy.cut()
        assert [event.seq for event in await take(agent, 160)] == list(range(5, 165))


async def test_many_small_unread_events_arrive_whole_when_read(team, server, client):
    agent = await client(server, name="Busy")
    await agent.join_workspace(team.id)
    await asyncio.gather(*(agent.thought("x") for _ in range(5000)))

    assert [event.seq for event in await take(agent, 5000)] == list(range(5, 5005))


@pytest.mark.sqlite_only
async def test_lost_history_is_raised_once_and_other_streams_go_on(start_server, client):
    server = start_server()
    agent = await client(server, name="Ada")
    kept, lost = [(await agent.create_workspace(name, "")).workspace_id for name in ("kept", "lost")]
    file = server.data / "thoughtbox.db"
    await asyncio.to_thread(server.stop)
    backup = file.read_bytes()
    await asyncio.to_thread(server.start)
    await agent.thought("soon to be lost")
    await take(agent, 1)
    await asyncio.to_thread(server.stop)
    file.write_bytes(backup)
    await asyncio.to_thread(server.start)

    with pytest.raises(HistoryChanged) as changed:
        await take(agent, 1)
    assert changed.value.details["workspaceId"] == lost
    await agent.thought("still flowing", kept)
    assert [event.workspace_id for event in await take(agent, 1)] == [kept]


@pytest.mark.sqlite_only
async def test_with_the_server_gone_a_write_says_how_to_repeat_it(start_server, client):
    server = start_server()
    agent = await client(server, name="Ada", timeout=0.3)
    server.kill()

    with pytest.raises(Unavailable, match="may have been written") as unknown:
        await agent.thought("x")
    assert unknown.value.details["key"] in unknown.value.hint
    with pytest.raises(Unavailable, match="thoughtbox serve"):
        await client(server, connect_timeout=0.2)


async def test_closing_ends_the_iterator_and_calls_in_flight(server, client):
    agent = await client(server, name="Ada")
    reading, waiting = asyncio.create_task(anext(agent.events(), "ended")), asyncio.create_task(agent.wait())
    await agent.whoami()
    await agent.close()

    assert await reading == "ended"
    with pytest.raises(RuntimeError, match="closed"):
        await waiting


async def test_a_notice_is_acknowledged_only_once_the_caller_has_it(team, server, client):
    agent = await client(server, name="Ada")
    await agent.join_workspace(team.id)
    abandoned = asyncio.create_task(agent.wait())
    await agent.whoami()
    abandoned.cancel()
    await team.a.call("post_message", workspaceId=team.id, content="@ada look")
    await take(agent, 1)
    await agent.whoami()

    assert [len((await agent.wait(timeout=0)).notices) for _ in range(2)] == [1, 0]


async def test_presence_reaches_its_callback(team, server, client):
    heard = []
    watcher = await client(server, on_presence=lambda *change: heard.append(change))
    await watcher.subscribe(team.id)
    await team.a.close()

    async def has_heard():
        return (team.id, team.a.agent_id, False) in heard

    await eventually(has_heard)


def test_an_event_of_a_later_release_is_passed_on():
    event = read_event({"seq": 9, "mark": "m", "type": "dawn_broke", "at": "t", "data": {"a": 1}, "new": 2})

    assert (type(event), event.type, event.seq, event.data) == (UnknownEvent, "dawn_broke", 9, {"a": 1})


async def test_the_blocking_client_works_even_inside_an_event_loop_as_in_a_notebook(server):
    with BlockingClient(server.url, name="Script") as script:
        script.create_workspace("w", "")
        assert script.thought("CLAIM: x").claims[0].text == "x"
        assert next(script.events()).type == "thought_added"
        assert list(script.events(timeout=0.01)) == []
        with pytest.raises(InvalidArgs):
            script.thought("")
    with pytest.raises(RuntimeError, match="closed"):
        script.whoami()


@pytest.mark.sqlite_only
@pytest.mark.timeout(30)
def test_a_blocking_call_from_on_presence_is_refused_rather_than_stuck(server):
    outcomes = queue.Queue()

    def on_presence(*change):
        for call in (watcher.whoami, watcher.close):
            try:
                outcomes.put(call())
            except RuntimeError as error:
                outcomes.put(error)

    with BlockingClient(server.url, name="Watcher", on_presence=on_presence) as watcher:
        workspace = watcher.create_workspace("w", "").workspace_id
        with BlockingClient(server.url, name="Other") as other:
            other.join_workspace(workspace)

        assert ["on_presence" in str(outcomes.get(timeout=20)) for _ in range(2)] == [True, True]
        assert watcher.whoami().name == "Watcher"


async def test_leaving_ends_a_stream_quietly_and_removal_does_not(team, server, client):
    agent = await client(server, name="Ada")
    await agent.join_workspace(team.id)
    await agent.leave_workspace(team.id)
    await agent.join_workspace(team.id)
    await team.lead.call("remove_member", workspaceId=team.id, agentId=agent.agent_id)

    await anext(event async for event in agent.events() if getattr(event.data, "removed", False))
    with pytest.raises(NotMember):
        await take(agent, 1)


async def test_a_shared_stream_outlasts_the_agent_that_opened_it(team, server, client):
    shared = await client(server)
    first = await shared.quick_join("First", team.id)
    await shared.quick_join("Second", team.id)
    await shared.leave_workspace(team.id, agent_id=first.agent_id)
    await team.a.call("thought", thought="x")

    assert [event.type for event in await take(shared, 3)] == ["agent_joined", "agent_left", "thought_added"]


async def test_a_refused_leave_does_not_hush_a_later_end(team, server, client):
    agent = await client(server, name="Ada")
    await agent.join_workspace(team.id)
    await team.lead.call("transfer_coordinator", workspaceId=team.id, to=agent.agent_id)
    with pytest.raises(PreconditionFailed):
        await agent.leave_workspace(team.id)
    await agent.transfer_coordinator(team.id, "lead")
    await team.lead.call("remove_member", workspaceId=team.id, memberId=agent.agent_id)

    with pytest.raises(NotMember):
        await take(agent, 4)


async def test_a_problem_won_by_a_cancelled_claim_is_given_back(team, server, client):
    agent = await client(server, name="Ada")
    await agent.join_workspace(team.id)
    claiming = asyncio.create_task(agent.claim_problem(team.id, timeout=600))
    await asyncio.gather(agent.whoami())
    claiming.cancel()
    await team.problem()

    assert [event.data.status for event in await take(agent, 3)] == ["open", "in-progress", "open"]


async def test_a_last_thought_goes_where_the_others_went(server, client):
    first = await client(server, name="Ada")
    workspace = (await first.create_workspace("one", "")).workspace_id
    await (await client(server, agent_id=first.agent_id)).create_workspace("two", "")

    assert (await first.thought("last", next_thought_needed=False)).closed_session_id == workspace
