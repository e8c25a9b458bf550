"""Past a limit there is a quick refusal, and the server goes on, though its memory and CPU time are capped."""

import asyncio
import contextlib
import json
import resource
from pathlib import Path

import psutil
import pytest
from msgspec import inspect as types
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.full_workspace import admin_of
from tests.support.team import Team
from tests.support.wire import eventually, http, metric
from thoughtbox_client import Client
from thoughtbox_protocol.operations import OPERATIONS
from thoughtbox_protocol.usage import alternatives
from thoughtbox_server.transport import http_limits, websocket

KIB = 1024
MIB = 1024 * KIB
MEMORY_CAP_BYTES = 512 * MIB
CPU_CAP_S = 30
UNDER_CAPS = ("sh", "-c", f'ulimit -d {MEMORY_CAP_BYTES // KIB} && ulimit -t {CPU_CAP_S} && exec "$@"', "sh")


@pytest.fixture
def start_server(start_server):
    """Past its caps a server fails to allocate or is killed, and so fails the test."""
    return lambda *flags, **options: start_server(*flags, wrapper=UNDER_CAPS, **options)


def nested(depth):
    return json.loads('{"a":' * (depth - 1) + "{}" + "}" * (depth - 1))


def claims(count):
    return "\n".join(f"CLAIM: fact_{each} holds" for each in range(count))


def sized_arguments():
    """Each operation's texts and lists, with their limits and a way to make one of any size."""
    for operation, declaration in OPERATIONS.items():
        for field in types.type_info(declaration.args).fields:
            for kind in alternatives(field.type):
                if isinstance(kind, types.StrType):
                    yield operation, field.encode_name, kind.max_length or 256 * KIB, "x"
                elif isinstance(kind, types.ListType) and kind.max_length != kind.min_length:
                    yield operation, field.encode_name, kind.max_length, [1]


async def test_limits_hold_at_the_limit_one_past_it_and_far_past_it(start_server, connect):
    team = await Team.assemble(connect, start_server())
    problem = {"workspaceId": team.id, "description": ""}
    cases = [
        (256 * KIB, 1000 * KIB, "thought", lambda size: {"thought": "x" * size}),
        (256 * KIB, 1000 * KIB, "thought", lambda size: {"thought": "\x01" * (size // 6) + "x" * (size % 6)}),
        (500, 9000, "thought", lambda size: {"thought": claims(size)}),
        (500, 9000, "post_message", lambda size: {"workspaceId": team.id, "content": claims(size)}),
        (200, 1000 * KIB, "thought", lambda size: {"thought": "x", "agentName": "n" * size}),
        (200, 200_000, "thought", lambda size: {"thought": "x", "sessionTags": ["t"] * size}),
        (1000, 1000 * KIB, "create_problem", lambda size: problem | {"title": "t" * size}),
        (64, 500, "register", lambda size: {"name": "Deep", "clientInfo": nested(size)}),
    ]
    for limit, far, operation, args_of in cases:
        head = await team.head()
        for size in (limit + 1, far):
            refusal = await team.lead.refused("too_large", operation, **args_of(size))
            assert f"{limit:,}" in refusal["message"]
        assert await team.head() == head
        await team.lead.call(operation, **args_of(limit))


@pytest.mark.sqlite_only
async def test_every_text_and_list_of_every_operation_has_its_limit(start_server, connect):
    wire = await connect(start_server())
    for operation, name, limit, unit in sized_arguments():
        assert limit, f"{operation} takes {name} of any length"
        # Under args, where `key` is an argument like any other.
        past = await wire.reply(await wire.send(operation, {name: unit * (limit + 1)}))
        assert (past["error"]["code"], past["error"].get("limit")) == ("too_large", limit), (operation, name)


@pytest.mark.sqlite_only
async def test_a_frame_or_a_body_past_the_limit_is_cut_off_however_long_it_is(start_server, connect):
    # The first request to /mcp loads its library, which on a busy machine outlasts the time that a request has.
    server = start_server(constants={(http_limits, "GREETING_TIMEOUT_S"): 120})
    frame = json.dumps({"id": 1, "operation": "cipher"})
    twice_the_cap = [" " * (64 * KIB)] * (2 * MEMORY_CAP_BYTES // (64 * KIB))

    for too_long in (frame.ljust(MIB + 1), twice_the_cap):
        wire = await connect(server)
        await wire.socket.send(frame.ljust(MIB))
        assert "result" in await wire.reply(1)
        with contextlib.suppress(ConnectionClosed):
            await wire.socket.send(too_long)
        await wire.socket.wait_closed()
        # A reset can overtake the close frame, if the client goes on sending.
        assert wire.socket.close_code in ((1009, 1006) if too_long is twice_the_cap else (1009,))

    assert [http(server, "/call", frame.ljust(size).encode())[0] for size in (MIB, MIB + 1)] == [200, 413]
    for path in ("/call", "/mcp"):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        head = (
            "Host: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream"
        )
        writer.write(f"POST {path} HTTP/1.1\r\n{head}\r\nContent-Length: {2**40}\r\n\r\n".encode())
        writer.write(b" " * (2 * MIB))
        assert b" 413 " in await reader.readline()
        writer.transport.abort()


@pytest.mark.sqlite_only
async def test_pages_waits_and_dependencies_stop_at_their_limits(start_server, connect):
    team = await Team.assemble(connect, start_server())
    here = {"workspaceId": team.id}
    await asyncio.gather(*(team.a.call("post_message", **here, content="@lead") for _ in range(1001)))
    pages = [
        await team.a.call("read_channel", **here, limit=limit) for limit in (None, 1000, 1001, 2**53 - 1)
    ]
    assert [(len(each["messages"]), each["nextCursor"]) for each in pages] == [
        (100, "100"),
        *[(1000, "1000")] * 3,
    ]

    assert (await team.lead.call("wait", timeout=3600))["notices"]
    for timeout in (3601, 1e300):
        assert "3,600" in (await team.lead.refused("invalid_args", "wait", timeout=timeout))["message"]

    waiting, last, *needed = await asyncio.gather(*(team.problem() for _ in range(202)))
    for each in needed:
        await team.lead.call("add_dependency", **here, problemId=waiting, dependsOnProblemId=each)
    refusal = await team.lead.refused(
        "too_large", "add_dependency", **here, problemId=waiting, dependsOnProblemId=last
    )
    assert "200" in refusal["message"]


@pytest.mark.sqlite_only
async def test_imports_are_bounded_in_number_in_their_lines_and_in_size(start_server, connect):
    server = start_server("--max-workspace-bytes", 1000)
    admins = [await admin_of(connect, server) for _ in range(20)]
    replies = await asyncio.gather(*(each.ask("import_workspace", text=" " * 200_000) for each in admins))
    assert sorted(each.get("error", {}).get("code", "") for each in replies) == [""] * 16 + ["too_large"] * 4

    admitted = next(admin for admin, reply in zip(admins, replies, strict=True) if "result" in reply)
    for part in range(1, 41):
        await admitted.call("import_workspace", text=" " * 200_000, part=part)
    endless = await admitted.refused("invalid_args", "import_workspace", text=" " * 200_000, part=41)
    assert "8,388,608 characters" in endless["message"]

    export = (Path(__file__).parents[2] / "formats" / "1" / "export.jsonl").read_text("utf-8")
    assert "1,000 bytes" in (await admitted.refused("too_large", "import_workspace", text=export))["message"]


async def test_each_agent_has_its_own_rate_which_its_delegates_share(start_server, connect):
    team = await Team.assemble(connect, start_server("--rate", 1))
    sent = [
        await team.a.send("thought", {"thought": "x", "agentId": f"helper {each}"}) for each in range(3000)
    ]
    replies = [await team.a.reply(each) for each in sent]
    refusals = [reply["error"] for reply in replies if "error" in reply]

    assert {each["code"] for each in refusals} == {"rate_limited"}
    assert "1 writes a second, in bursts of 10." in refusals[0]["message"]
    assert all(0 < each["retryAfter"] <= 1.01 for each in refusals)
    assert all("result" in reply for reply in replies[:9])
    assert (await team.b.call("thought", thought="unhindered"))["thoughtNumber"] == 3001 - len(refusals)
    await team.a.call("read_thoughts")


@pytest.mark.sqlite_only
async def test_registrations_and_guests_are_limited_across_connections(start_server, connect):
    server = start_server("--rate", 1)

    for operation, args in (("register", {"name": "Ada"}), ("thought", {"thought": "x"})):
        wires = [await connect(server) for _ in range(30)]
        replies = await asyncio.gather(*(wire.ask(operation, **args) for wire in wires))
        assert {reply.get("error", {}).get("code") for reply in replies} == {None, "rate_limited"}
        assert sum("result" in reply for reply in replies) >= 10


@pytest.mark.sqlite_only
async def test_the_sdk_waits_out_the_rate(start_server):
    async with Client(start_server("--rate", 20).url, name="Eager") as agent:
        results = await asyncio.gather(*(agent.thought("x") for _ in range(215)))

    assert sorted(each.thought_number for each in results) == list(range(1, 216))


async def test_a_full_workspace_takes_no_more_also_after_a_restart_but_can_be_left(start_server, connect):
    server = start_server("--max-workspace-bytes", 10_000)
    team = await Team.assemble(connect, server)
    await team.a.call("thought", thought="x" * 9000)
    await team.a.refused("too_large", "thought", thought="x")
    again = await connect(server.restart(), bearer=team.a.token)

    assert "10,000" in (await again.refused("too_large", "thought", thought="x"))["message"]
    await again.call("leave_workspace", workspaceId=team.id)


@pytest.mark.sqlite_only
async def test_connections_past_the_limit_are_turned_away_until_one_closes(start_server, connect):
    server = start_server("--max-connections", 2)
    first, _ = await connect(server), await connect(server)
    for _ in range(200):
        with pytest.raises(InvalidStatus, match="429"):
            await connect(server)
    await first.close()

    async def gets_in():
        try:
            return await connect(server)
        except InvalidStatus:
            return None

    await eventually(gets_in)


@pytest.mark.sqlite_only
async def test_http_calls_past_the_limit_are_turned_away_until_one_ends(start_server, connect):
    server = start_server("--max-connections", 3)
    team = await Team.assemble(connect, server)
    waiting, as_a = {"operation": "wait", "timeout": 25}, {"Authorization": f"Bearer {team.a.token}"}
    waits = [asyncio.create_task(asyncio.to_thread(http, server, "/call", waiting, as_a)) for _ in range(4)]

    assert (await next(asyncio.as_completed(waits)))[0] == 429
    assert [http(server, *each)[0] for each in (("/mcp", {}), ("/healthz",))] == [429, 200]
    await team.b.call("post_message", workspaceId=team.id, content="@all done")
    assert sorted(status for status, *_ in await asyncio.gather(*waits)) == [200, 200, 200, 429]
    assert http(server, "/call", {"operation": "cipher"})[0] == 200


@pytest.mark.sqlite_only
async def test_sockets_that_never_say_who_they_are_are_closed(start_server, connect):
    server = start_server(
        "--key", "k", constants={(each, "GREETING_TIMEOUT_S"): 2 for each in (http_limits, websocket)}
    )
    greeted = await connect(server)
    await greeted.call("hello", key="k")
    silent = [await connect(server) for _ in range(199)]
    no_head, no_body, no_second = stalled = [
        await asyncio.open_connection("127.0.0.1", server.port) for _ in range(3)
    ]
    no_second[1].write(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    await no_second[0].readuntil(b"}")
    for _, writer in (no_head, no_second):
        writer.write(b"GET /ws HTTP/1.1\r\nHo")
    no_body[1].write(b"POST /call HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")

    for reader, writer in stalled:
        assert await reader.read() == b""
        writer.close()
    await asyncio.gather(*(each.socket.wait_closed() for each in silent))
    assert {each.socket.close_code for each in silent} == {1008}
    await greeted.register("Still welcome")


@pytest.mark.sqlite_only
async def test_waiting_calls_and_streams_are_bounded_for_a_connection(start_server, connect):
    team = await Team.assemble(connect, start_server())
    sent = [await team.a.send("wait", {"timeout": 600}) for _ in range(500)]
    for each in sent[64:]:
        assert "at most 64" in (await team.a.reply(each))["error"]["message"]
    await team.lead.call("post_message", workspaceId=team.id, content="@agent-a")
    for each in sent[:64]:
        assert (await team.a.reply(each))["result"]["notices"]

    workspace = {"name": "w", "description": ""}
    for _ in range(999):
        await team.b.call("create_workspace", **workspace)
    for _ in range(200):
        assert "1,000" in (await team.b.refused("too_large", "create_workspace", **workspace))["message"]
    await team.b.call("create_workspace", **workspace, subscribe=False)
    assert len((await team.b.call("whoami"))["workspaces"]) == 1001


@pytest.mark.sqlite_only
async def test_requests_sent_faster_than_they_are_served_wait_outside_the_server(start_server, connect):
    """They come to more than the server's memory, and each is slower to serve than to send."""
    wire = await (await connect(start_server())).register("Eager")
    padding = " " * (MIB - KIB)
    for number in range(600):
        await wire.socket.send(json.dumps({"id": number, "operation": "thought", "thought": "x"}) + padding)

    assert [(await wire.reply(each))["result"]["thoughtNumber"] for each in range(600)] == list(range(1, 601))


@pytest.mark.sqlite_only
async def test_a_client_that_reads_no_replies_is_not_heard_and_costs_bounded_memory(start_server, connect):
    """Its replies would come to 600 MB, and the server may grow by only 200."""
    server = start_server()
    team = await Team.assemble(connect, server)
    await team.a.call("thought", thought="x" * 200_000)
    await team.a.call("read_thoughts")
    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss
    team.a.socket.transport.pause_reading()
    for _ in range(3000):
        await team.a.send("read_thoughts")
    await team.a.send("thought", {"thought": "behind all those"})

    counts = []

    async def has_stopped_serving_it():
        counts.append(
            await asyncio.to_thread(
                metric, server, 'operations_total{operation="read_thoughts",outcome="ok"}'
            )
        )
        return len(counts) > 10 and counts[-1] == counts[-10]

    await eventually(has_stopped_serving_it)
    assert process.memory_info().rss - before < 200e6
    assert (await team.b.call("read_thoughts"))["count"] == 1
    team.a.socket.transport.abort()


@pytest.mark.sqlite_only
async def test_a_full_disk_fails_writes_clearly_loses_nothing_and_heals(start_server, connect):
    server = start_server()
    team, process = await Team.assemble(connect, server), psutil.Process(server.process.pid)
    largest = max(file.stat().st_size for file in server.data.iterdir())
    process.rlimit(resource.RLIMIT_FSIZE, (largest + 200_000, resource.RLIM_INFINITY))
    replies = [
        await team.a.ask("thought", thought="x" * 30_000, workspaceId=team.id, key=str(each))
        for each in range(12)
    ]
    acknowledged = [reply["result"]["contentHash"] for reply in replies if "result" in reply]

    assert 0 < len(acknowledged) < 12
    assert {reply["error"]["code"] for reply in replies if "error" in reply} == {"unavailable"}
    assert [each["contentHash"] for each in (await team.b.call("timeline"))["thoughts"]] == acknowledged

    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    for each in range(12):
        last = await team.a.call("thought", thought="x" * 30_000, workspaceId=team.id, key=str(each))
    assert [event["seq"] for event in await team.b.events_to(last["seq"])] == list(range(4, 16))
