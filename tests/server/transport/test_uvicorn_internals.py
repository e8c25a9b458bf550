"""Frames that are read and written beneath ASGI are those that websockets would read and write."""

import itertools
import json
import random

import pytest
from websockets.frames import CloseCode, Frame, Opcode

from thoughtbox_server.transport.uvicorn_internals import _framed

pytestmark = pytest.mark.sqlite_only


def thought(team, number, text):
    args = {"workspaceId": team.id, "thought": text}
    return json.dumps({"id": number, "operation": "thought", "args": args}, ensure_ascii=False).encode()


def sent(opcode, data, **options):
    return Frame(opcode, data, **options).serialize(mask=True)


def in_any_frames(dice, message):
    if dice.random() < 0.7:
        return sent(Opcode.TEXT, message)
    cut = dice.randrange(len(message))
    first, last = sent(Opcode.TEXT, message[:cut], fin=False), sent(Opcode.CONT, message[cut:])
    return first + dice.choice([b"", sent(Opcode.PING, b"there?")]) + last


async def deliver(team, data):
    """The server has read `data` by the time that it has answered another socket."""
    team.a.socket.transport.write(data)
    await team.b.call("whoami")


@pytest.mark.parametrize("size", [0, 125, 126, 65_535, 65_536])
@pytest.mark.parametrize("opcode", [Opcode.TEXT, Opcode.BINARY])
def test_a_frame_is_what_websockets_would_write(size, opcode):
    data = b"x" * size
    assert _framed(data, 0x80 | opcode) == Frame(opcode, data).serialize(mask=False)


@pytest.mark.parametrize("seed", range(4))
async def test_writes_arrive_whole_and_in_order_however_they_are_framed_and_cut(team, seed):
    dice = random.Random(seed)
    texts = [f"{n} " + "¬" * dice.choice([0, 5, 6, 7, 100, 300, 32_700]) for n in range(60)]
    frames = [in_any_frames(dice, thought(team, 1000 + n, text)) for n, text in enumerate(texts)]
    stream, at, cuts = b"".join(frames), 0, set()
    for frame in frames:
        # Between frames, in a header, in a mask or in the text.
        cuts.add(at + dice.choice([0, 0, 0, 1, 2, 3, 4, 6, 8, len(frame) - 1]) if dice.random() < 0.6 else 0)
        at += len(frame)
    ends = sorted(cuts | {0, at})
    for start, end in itertools.pairwise(ends):
        await deliver(team, stream[start:end])

    numbers = [(await team.a.reply(1000 + n))["result"]["thoughtNumber"] for n in range(60)]
    assert numbers == list(range(1, 61))
    events = await team.b.events_to(63)
    assert [each["data"]["thought"] for each in events if each["type"] == "thought_added"] == texts


async def test_a_frame_inside_anothers_payload_is_not_taken_for_one(team):
    inner = sent(Opcode.TEXT, thought(team, 1000, "smuggled"))
    outer = bytes([0x82, 0x80 | 126]) + len(inner).to_bytes(2) + bytes(4)
    await deliver(team, outer)
    await deliver(team, inner)

    assert (await team.a.reply(None))["error"]["code"] == "invalid_request"
    assert (await team.a.call("thought", workspaceId=team.id, thought="first"))["thoughtNumber"] == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: Frame(Opcode.TEXT, data).serialize(mask=False),
        lambda data: b"\xc1" + sent(Opcode.TEXT, data)[1:],
        lambda data: sent(Opcode.TEXT, b"{", fin=False) + sent(Opcode.TEXT, data),
    ],
    ids=["unmasked", "a reserved bit", "inside another message"],
)
async def test_a_frame_against_the_rules_closes_the_socket_and_writes_nothing(team, spoil):
    await deliver(team, spoil(thought(team, 1000, "spoiled")))

    with pytest.raises(ConnectionError):
        await team.a.reply(1000)
    assert team.a.socket.close_code == CloseCode.PROTOCOL_ERROR
    assert await team.head() == 3
