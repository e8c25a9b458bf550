"""A node's copy of a log, with the store changed at the worst moments."""

import pytest

from tests.e2e.cluster.helpers import post, post_many
from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.engine import replay
from thoughtbox_server.engine.replica import Replica
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Commit, StaleHead
from thoughtbox_server.storage.redis import open_redis
from thoughtbox_server.streams.feed import Feed

PLENTY = 10**9


class Switch:
    """Logs that are one history for so many reads, and then another."""

    def __init__(self, first, then):
        self.first, self.then = first, then
        self.reads_left = PLENTY

    async def read(self, *arguments, **options):
        self.reads_left -= 1
        return await (self.first if self.reads_left >= 0 else self.then).read(*arguments, **options)


class Recorded(Feed):
    def __init__(self, log_id):
        super().__init__(log_id)
        self.published = []

    def publish(self, entries):
        self.published += entries
        super().publish(entries)


@pytest.fixture
async def fork(redis, start_node, assemble, connect, monkeypatch):
    """A replica, its store and its feed, and two histories of 10 events that part after the fourth."""
    monkeypatch.setattr(replay, "MAX_PAGE_ITEMS", 2)
    team = await assemble(start_node(redis))
    assert (await post(team.a, team, "shared"))["seq"] == 4
    for key in redis.command("KEYS", "*"):
        redis.command("COPY", key, key, "DB", 1)
    await post_many(team.a, team, ["old"] * 6)
    await post_many(await connect(start_node(f"{redis.url}/1"), bearer=team.a.token), team, ["new"] * 6)
    async with open_redis(redis.url) as old, open_redis(f"{redis.url}/1") as new:
        logs, feed = Switch(old.logs, new.logs), Recorded(team.id)
        histories = [await each.logs.read(team.id, 0, 100, PLENTY) for each in (old, new)]
        yield Replica(feed, logs, Indexes(new.directory)), logs, feed, *histories


async def test_a_load_is_abandoned_if_the_history_changes_between_its_pages(fork):
    replica, logs, feed, _, new = fork
    logs.reads_left = 3
    # Spliced, the old pages and the new would end at just this head.
    with pytest.raises(StaleHead):
        await replica.catch_up(new[-1].position)
    assert (replica.state, feed.head.seq, feed.published) == (None, 0, [])


async def test_a_catch_up_publishes_nothing_past_a_change_between_its_pages(fork):
    replica, logs, feed, old, new = fork
    spliced = await replica.catch_up(old[3].position)
    logs.reads_left = 1

    assert await replica.catch_up(new[-1].position) is not spliced
    assert (feed.published, feed.head) == (old[4:6], new[-1].position)


async def test_a_heard_commit_is_published_only_if_it_follows_the_state(fork):
    replica, _, feed, old, new = fork
    await replica.catch_up(old[4].position)
    for history, seq, is_stale in [(old, 5, False), (new, 6, True), (old, 7, True), (old, 6, False)]:
        replica.is_stale = False
        replica.on_commit(Commit(history[seq - 2].position, [history[seq - 1]]))
        assert feed.published == []
        replica.apply_pending()
        assert replica.is_stale == is_stale
    assert (feed.published, replica.state.position) == ([old[5]], old[5].position)


class Away:
    async def read(self, *arguments, **options):
        raise Unavailable("The store is away.")


async def test_a_load_that_the_store_cuts_off_goes_on_from_where_it_was(fork):
    replica, logs, _, old, _ = fork
    logs.then, logs.reads_left = Away(), 3
    with pytest.raises(Unavailable):
        await replica.catch_up(old[-1].position)
    assert replica.state is None

    logs.reads_left = 2
    assert (await replica.catch_up(old[-1].position)).position == old[-1].position


async def test_a_node_that_is_stopping_reads_one_page_and_no_more(fork):
    replica, _, _, old, _ = fork
    replica.is_stopping = True
    await replica.catch_up(old[1].position)

    with pytest.raises(Unavailable, match="shutting down"):
        await replica.catch_up(old[-1].position)
