"""A node's index, against a log that another node rewrites."""

import json

from thoughtbox_server.domain.position import START
from thoughtbox_server.search.indexes import SearchIndexes
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Entry
from thoughtbox_server.storage.sqlite import open_sqlite

AT = "2026-01-01T10:00:00.000Z"


def entry(seq, event_type, data):
    """Spaced and ordered as the server never writes it, so that only its meaning can be gone by."""
    event = {"data": data, "seq": seq, "mark": "a", "at": AT, "workspaceId": "log", "type": event_type}
    return Entry(seq, "a", json.dumps(event).encode())


def problem(title):
    record = {"id": "p", "workspaceId": "log", "title": title, "description": "", "createdBy": "ada"}
    more = {"status": "open", "comments": [], "createdAt": AT, "updatedAt": AT}
    return entry(1, "problem_created", record | more)


async def test_an_index_is_built_again_when_it_reads_the_end_of_a_redaction(tmp_path):
    async with open_sqlite(tmp_path) as stores:
        indexes = SearchIndexes(stores.logs, Indexes(stores.directory))
        pasted, end = problem("zebra"), entry(2, "redaction_finished", {"seq": 1, "reason": "A password"})

        async def count_at(head):
            await indexes["log"].update(head.position)
            return len(await indexes["log"].run(lambda index: index.newest("zebra", head.seq, 10)))

        await stores.logs.append("log", START, [pasted], {})
        before = await count_at(pasted)
        await stores.logs.rewrite("log", pasted.position, {1: problem("[redacted]").body})
        await stores.logs.append("log", pasted.position, [end], {})
        after = await count_at(end)
        await indexes.close()

    assert (before, after) == (1, 0)
