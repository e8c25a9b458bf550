"""Snapshots and the tail after them give the state that a full replay gives, whatever has happened to them."""

import asyncio
import contextlib
import itertools
import random
import sqlite3
from array import array
from collections import deque

import pytest

from tests.support import full_workspace
from tests.support.team import Team
from thoughtbox_server.domain.position import START
from thoughtbox_server.domain.state import State, snapshots
from thoughtbox_server.domain.state import state as state_module
from thoughtbox_server.domain.state.columns import Columns
from thoughtbox_server.domain.state.summary import Summary
from thoughtbox_server.engine import replay as replay_module
from thoughtbox_server.engine import replica, summaries
from thoughtbox_server.engine.replay import replay
from thoughtbox_server.storage.redis import open_redis
from thoughtbox_server.storage.sqlite import open_sqlite
from thoughtbox_server.streams.feed import Feed

PLENTY = 10**9
# What a state has made and not yet stored, and an index that is built on demand.
NOT_STATE = {"unsaved", "_sorted"}


def contents(state):
    """Every value that can be reached from a state, with objects numbered as they are met."""
    numbers, waiting, found = {}, deque([state]), []
    while waiting:
        value = waiting.popleft()
        if isinstance(value, str | bytes | int | float | array | None):
            found.append(value)
        elif callable(value):
            continue
        elif isinstance(value, set | frozenset):
            found.append(sorted(repr(each) for each in value if isinstance(each, str | tuple)) or len(value))
        elif isinstance(value, list | tuple | deque):
            found.append(len(value))
            waiting += value
        elif isinstance(value, dict):
            found.append(len(value))
            waiting += value.items()
        elif isinstance(value, Columns):  # whose order means nothing
            found += (sorted(each.items()) for each in vars(value).values())
        elif isinstance(value, itertools.count):
            found.append(repr(value))
        elif id(value) in numbers:
            found.append(numbers[id(value)])
        else:
            numbers[id(value)] = len(numbers)
            names = (
                getattr(value, "__struct_fields__", None) or getattr(value, "__slots__", None) or vars(value)
            )
            waiting += ((name, getattr(value, name)) for name in names if name not in NOT_STATE)
    return found


async def chatter(connect, server, workspace_id, tokens, seed):
    pick = random.Random(seed)
    wires = [await connect(server, bearer=token) for token in tokens.values()]
    for number in range(150):
        wire = number % len(wires)
        thought = {
            "thought": f"Note {number}",
            "branchId": pick.choice(["main", "x", "y"]),
            "branchFromThought": 1,
        }
        operation, args = pick.choice(
            [
                *[("thought", thought)] * 5,
                ("thought", thought | {"thoughtNumber": pick.randrange(2, 300)}),
                (
                    "thought",
                    thought | {"agentId": f"aide-{wire}-{pick.randrange(3)}"},
                ),
                (
                    "thought",
                    thought | {"thought": f"CLAIM: shard {number % 4} is {pick.choice(['', 'not '])}up"},
                ),
                ("thought", thought | {"branchId": "main", "revisesThought": 1}),
                *[("post_message", {"content": "Still here"})] * 2,
                ("post_message", {"content": pick.choice(["@bo look", "@all look"])}),
            ]
        )
        await wires[wire].call(operation, workspaceId=workspace_id, **args)


@pytest.fixture
async def history(start_server, connect):
    """The stores of a server that has stopped, and the id and entries of a log with a little of everything."""
    server = start_server()
    workspace_id, tokens = await full_workspace.build(connect, server)
    await chatter(connect, server, workspace_id, tokens, seed=1731)
    server.stop()
    async with open_redis(server.redis_url) if server.redis_url else open_sqlite(server.data) as stores:
        yield stores.logs, workspace_id, await stores.logs.read(workspace_id, 0, PLENTY, PLENTY)


def snapshot_every(monkeypatch, events):
    for module in (state_module, replica, replay_module, summaries):
        monkeypatch.setattr(module, "SNAPSHOT_EVENTS", events)


async def load(logs, log_id, head, monkeypatch):
    """The state, and the seqs that were replayed to get it."""
    replayed = []
    monkeypatch.setattr(
        replica, "replay", lambda state, entry: (replayed.append(entry.seq), replay(state, entry))
    )
    return await replica.Replica(Feed(log_id), logs, indexes=None).catch_up(head.position), replayed


def replayed_in_full(log_id, entries):
    state = State(log_id)
    for entry in entries:
        replay(state, entry)
    assert state.damage is None
    return contents(state)


async def test_snapshots_and_their_tail_equal_a_full_replay(history, monkeypatch):
    logs, log_id, entries = history
    for events in (1, 7, 50):
        snapshot_every(monkeypatch, events)
        await load(logs, log_id, entries[-1], monkeypatch)
        for length in (len(entries), 100, 37):
            state, replayed = await load(logs, log_id, entries[length - 1], monkeypatch)

            assert replayed == list(range(length - length % events + 1, length + 1))
            assert contents(state) == replayed_in_full(log_id, entries[:length])


def summary_of(state):
    members, problems = set(state.members.ids), len(state.problems.catalog)
    return Summary(
        *(state.position, state.created_at, state.workspace, state.is_archived, members, problems),
        updated_at=state.updated_at,
        open_questions=len(list(state.questions.tagged("open"))),
        open_conflict_count=len(state.claims.ledger.open_conflict_ids()),
        open_clashes=len(list(state.clashes.catalog.tagged("open"))),
        open_proposals=len(list(state.proposals.pending())),
    )


async def test_a_summary_equals_the_state_after_every_event_however_it_was_read(history, monkeypatch):
    logs, log_id, entries = history
    snapshot_every(monkeypatch, 7)
    await logs.delete(log_id)
    state, cached = State(log_id), summaries.Summaries(logs)
    for entry in entries[:-100]:
        await logs.append(log_id, state.position, [entry], {})
        replay(state, entry)
        without_last_snapshot = await summaries.Summaries(logs).of(log_id)
        await replay_module.save_snapshots(logs, state)
        fresh = await summaries.Summaries(logs).of(log_id)
        assert without_last_snapshot == fresh == await cached.of(log_id) == summary_of(state)

    await logs.delete(log_id)
    other = [each._replace(mark="other") for each in entries]
    await logs.append(log_id, START, [other[0], *(each._replace(body=b"{") for each in other[1:-99])], {})
    assert (await cached.of(log_id)).problem_count == 0


async def test_a_snapshot_that_cannot_be_used_is_replayed_and_made_again(history, monkeypatch):
    logs, log_id, entries = history
    snapshot_every(monkeypatch, 10)
    entries = entries[:100]
    await load(logs, log_id, entries[-1], monkeypatch)
    (whole,) = await logs.snapshots(log_id, [30])
    other_version = whole.replace(snapshots.VERSION, b"0" + snapshots.VERSION[1:], 1)
    for spoiled in (whole[:-20], whole[:-1] + b"?", other_version, b"?", *await logs.snapshots(log_id, [20])):
        await logs.keep_snapshot(log_id, entries[29].position, spoiled)
        state, replayed = await load(logs, log_id, entries[-1], monkeypatch)

        assert replayed == list(range(21, 31))
        assert contents(state) == replayed_in_full(log_id, entries)
        assert await logs.snapshots(log_id, [30]) == [whole]


async def test_the_snapshots_of_a_lost_history_are_not_used(history, monkeypatch):
    logs, log_id, entries = history
    snapshot_every(monkeypatch, 10)
    await load(logs, log_id, entries[99], monkeypatch)
    stale = await logs.snapshots(log_id, range(10, 101, 10))
    rewritten = entries[:75] + [
        each._replace(
            mark="other", body=each.body.replace(each.mark.encode(), b"other").replace(b"Note", b"N")
        )
        for each in entries[75:100]
    ]
    await logs.delete(log_id)
    await logs.append(log_id, START, rewritten, {})
    for entry, snapshot in zip(rewritten[9::10], stale, strict=True):
        await logs.keep_snapshot(log_id, entry.position, snapshot)

    state, _ = await load(logs, log_id, rewritten[-1], monkeypatch)
    assert contents(state) == replayed_in_full(log_id, rewritten)


async def test_a_fork_at_a_thought_not_yet_written_is_no_fork_either_way(history, monkeypatch):
    logs, log_id, entries = history
    snapshot_every(monkeypatch, 100)
    edited = [
        each._replace(body=each.body.replace(b'"branchFromThought":1', b'"branchFromThought":3'))
        if b'"problem_claimed"' in each.body
        else each
        for each in entries[:100]
    ]
    assert edited != entries[:100]
    await logs.delete(log_id)
    await logs.append(log_id, START, edited, {})
    await load(logs, log_id, edited[-1], monkeypatch)

    state, replayed = await load(logs, log_id, edited[-1], monkeypatch)
    assert (replayed, contents(state)) == ([], replayed_in_full(log_id, edited))


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("statement", "finder", "args"),
    [
        ("DELETE FROM events WHERE seq = 500", "verify", {}),
        ("DELETE FROM events WHERE seq = 500", "read_thoughts", {"range": [490, 510]}),
        ("UPDATE events SET body = '{' WHERE seq = 500", "read_thoughts", {"range": [490, 510]}),
    ],
)
async def test_a_killed_server_comes_back_from_snapshots_until_it_meets_damage(
    start_server, connect, statement, finder, args
):
    server = start_server("--rate", 0)
    team = await Team.assemble(connect, server)
    await team.a.call("thought", thought="CLAIM: the pool is full")
    written = await asyncio.gather(
        *(team.a.call("thought", workspaceId=team.id, thought="x") for _ in range(1100))
    )
    await team.head()  # which is queued until after the snapshot is stored
    server.kill()
    with contextlib.closing(sqlite3.connect(server.data / "thoughtbox.db")) as file, file:
        file.execute(statement)
    wire = await connect(server.start(), bearer=team.b.token)

    # A replay would have met the gap, and refused this.
    denial = await wire.call("thought", thought="CLAIM: the pool is not full")
    assert (denial["thoughtNumber"], denial["parentHash"]) == (1102, written[-1]["contentHash"])
    assert len(denial["conflicts"]) == 1
    await wire.call(finder, **args)
    for _ in range(2):
        assert "event 500" in (await wire.refused("internal", "thought", thought="More"))["message"]
        page = await wire.call("read_thoughts", range=[490, 510])
        assert (len(page["thoughts"]), "event 500" in page["warnings"][0]) == (20, True)
        assert (await wire.call("verify"))["firstBroken"]["seq"] == 500
        server.kill()
        wire = await connect(server.start(), bearer=team.b.token)
