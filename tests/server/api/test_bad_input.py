"""Whatever is sent, the answer says what was wrong, and the connection and the data stay whole."""

import json

import msgpack
import pytest

KIB = 1024


def thought_frame(value):
    return f'{{"id": "x", "operation": "thought", "args": {{"thought": {value}}}}}'


@pytest.mark.parametrize(
    ("codec", "frame", "reply_id", "code"),
    [
        ("json", "not json", None, "invalid_request"),
        ("json", "", None, "invalid_request"),
        ("json", "[1]", None, "invalid_request"),
        ("json", "[" * 100_000, None, "invalid_request"),
        ("json", b"\x80", None, "invalid_request"),
        ("json", '{"id": {"a": 1}, "operation": "cipher"}', None, "invalid_request"),
        ("json", '{"id": NaN, "operation": "cipher"}', None, "invalid_request"),
        ("json", '{"id": "\\ud800", "operation": "cipher"}', None, "invalid_request"),
        ("json", '{"id": "x"}', "x", "invalid_request"),
        ("json", '{"id": "x", "operation": "\\ud800"}', "x", "unknown_operation"),
        ("json", '{"id": "x", "operation": "cipher", "args": [1]}', "x", "invalid_args"),
        ("json", thought_frame('"\\ud800"'), "x", "invalid_args"),
        ("json", thought_frame('"a\\u0000b"'), "x", "invalid_args"),
        ("json", thought_frame('"a", "thoughtNumber": 1e999'), "x", "invalid_args"),
        ("json", thought_frame('"a", "totalThoughts": ' + "9" * 30), "x", "invalid_args"),
        ("json", thought_frame('"a", "totalThoughts": "1e30"'), "x", "invalid_args"),
        ("json", thought_frame("[" * 70 + "]" * 70), "x", "too_large"),
        ("msgpack", b"\xc1", None, "invalid_request"),
        ("msgpack", b"\x91" * 100_000, None, "invalid_request"),
        ("msgpack", b"\xdd\xff\xff\xff\xff", None, "invalid_request"),
        ("msgpack", "{}", None, "invalid_request"),
        ("msgpack", msgpack.packb({1: 2}), None, "invalid_request"),
        (
            "msgpack",
            msgpack.packb({"id": "x", "operation": "thought", "thought": b"raw"}),
            "x",
            "invalid_args",
        ),
        (
            "msgpack",
            msgpack.packb({"id": "x", "operation": "thought", "thought": msgpack.ExtType(1, b"")}),
            "x",
            "invalid_args",
        ),
    ],
    ids=lambda value: ascii(value)[:40],
)
async def test_a_bad_frame_is_answered_and_harms_nothing(team, server, connect, codec, frame, reply_id, code):
    wire, head = await connect(server, codec, bearer=team.a.token), await team.head()
    await wire.socket.send(frame)
    error = (await wire.reply(reply_id))["error"]

    assert error["code"] == code
    assert error["hint"]
    assert (await wire.call("thought", thought="still here"))["seq"] == head + 1


async def test_an_unknown_operation_suggests_the_nearest(team):
    assert "claim_problem" in (await team.a.refused("unknown_operation", "claim_problme"))["hint"]
    reply = await team.a.reply(await team.a.send("thought", {"thought": "x"}, tool="hub"))
    assert '"gateway"' in reply["error"]["hint"]


async def test_a_wrong_argument_is_named_with_what_it_should_be(team):
    missing = await team.a.refused("invalid_args", "thought", thougth="typo")
    wrong = await team.a.refused("invalid_args", "list_problems", workspaceId=team.id, status="done")

    assert (missing["argument"], missing["status"]) == ("thought", "failed")
    assert "Did you mean thought?" in missing["hint"]
    assert wrong["message"] == "status must be one of closed, in-progress, open, resolved, not 'done'."


async def test_arguments_are_read_as_a_model_meant_them(team):
    args = {"thought": "x", "thought_number": "4", "isRevision": "false", "branch_id": "", "mood": "good"}
    reply = await team.a.reply(await team.a.send("thought", json.dumps(args), workspace_id=team.id))

    assert (reply["result"]["thoughtNumber"], reply["result"]["sessionId"]) == (4, team.id)
    assert reply["result"]["warnings"] == ["Ignored the unknown argument 'mood'."]


async def test_a_first_thought_that_is_refused_starts_no_session(server, connect):
    wire = await (await connect(server)).register("Ada")
    await wire.refused("too_large", "thought", thought="CLAIM: x\n" * 501)

    assert (await wire.call("list_sessions"))["count"] == 0
    assert (await wire.call("thought", thought="x"))["seq"] == 2


async def test_the_largest_texts_fit_every_reply(team, server, connect):
    """The client here refuses any frame over 1 MiB."""
    big, here = "CLAIM: " + "é" * (128 * KIB - 10), {"workspaceId": team.id}
    for branch in "abab":
        await team.a.call("thought", thought=big, branchId=branch, branchFromThought=0)
        problem = await team.lead.call("create_problem", **here, title="t", description=big)
        await team.lead.call(
            "update_problem", **here, problemId=problem["problemId"], comment=big, resolution=big
        )
        await team.a.call("post_message", **here, content=big)

    async def count(operation, *lists, **args):
        page = await team.b.call(operation, **args)
        more = (
            await count(operation, *lists, **args | {"cursor": page["nextCursor"]})
            if "nextCursor" in page
            else 0
        )
        return more + sum(len(page[each]) for each in lists)

    assert await count("timeline", "thoughts", **here) == 4
    assert await count("diff_branches", "onlyA", "onlyB", **here, branchA="a", branchB="b", width=24) == 4
    assert await count("list_problems", "problems", **here) == 4
    assert await count("read_channel", "messages", **here) == 4
    assert await count("read_events", "events", **here) == await team.head()
    assert (await team.b.call("join_workspace", **here))["problemsCursor"] == "0"
    late = await connect(server, "msgpack")
    await late.events_to((await late.call("subscribe", **here, since=0))["seq"])
