from thoughtbox_protocol.operations.people import Attention
from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.position import START, Position
from thoughtbox_server.storage.ports import Entry
from thoughtbox_server.storage.sqlite import open_sqlite
from thoughtbox_server.webhooks.messages import Subject
from thoughtbox_server.webhooks.outbox import COMMIT_PATIENCE_S, Message, Outbox

SUBJECT = Subject("log", "incident", 1, "", Attention(kind="question", id="q", text="", handles=[]), 1)


async def test_only_a_message_whose_write_reached_the_log_is_sent(tmp_path):
    async with open_sqlite(tmp_path) as stores:
        outbox, now = Outbox(stores, 1, is_shared=False), now_ms()
        for name, position, due_ms in (
            ("stored", Position(1, "a"), now),
            ("lost a race", Position(1, "b"), now),
            ("under way", Position(2, "c"), now),
            ("never written", Position(2, "c"), now - COMMIT_PATIENCE_S * 2000),
        ):
            await outbox.postpone(Message(name, "log", position, SUBJECT, 0), (due_ms - now) / 1000)

        await stores.logs.append("log", START, [Entry(1, "a", b"{}")], {})
        assert [each.id async for each in outbox.take_due()] == ["stored"]
        await stores.logs.append("log", Position(1, "a"), [Entry(2, "c", b"{}")], {})
        assert [each.id async for each in outbox.take_due()] == ["stored", "under way"]
