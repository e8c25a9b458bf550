"""One running server: its stores, and what it keeps in memory over them."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server.engine.lease_sweep import LeaseSweep
from thoughtbox_server.engine.redaction import Redactor
from thoughtbox_server.engine.summaries import Summaries
from thoughtbox_server.engine.writers import LogWriters, PresencePoller
from thoughtbox_server.identity.agents import Agents
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.judging.advisor import Advisor
from thoughtbox_server.judging.nli import NliAdvisor
from thoughtbox_server.search.indexes import SearchIndexes
from thoughtbox_server.settings import Settings
from thoughtbox_server.storage.indexes import Indexes
from thoughtbox_server.storage.ports import Stores
from thoughtbox_server.storage.sqlite import open_sqlite

UPKEEP_INTERVAL_S = 0.25
HEAD_CHECK_INTERVAL_S = 1.0
REVOCATION_CHECK_INTERVAL_S = 1.0
REDACTION_CHECK_INTERVAL_S = 2.0
INDEX_CHECK_INTERVAL_S = 5.0

logger = logging.getLogger(__name__)


class Node:
    """The services that handlers use. Several nodes can share one Redis store."""

    def __init__(self, settings: Settings, stores: Stores) -> None:
        self.settings = settings
        self.stores = stores
        self.agents = Agents(stores.directory, stores.cursors)
        self.indexes = Indexes(stores.directory)
        self.presence = Presence(stores.cursors, settings.lease_s)
        self.writers = LogWriters(stores.logs, self.indexes, self.presence)
        self.summaries = Summaries(stores.logs)
        self.search_indexes = SearchIndexes(stores.logs, self.indexes)
        self.redactor = Redactor(stores.logs, self.indexes, self.writers)
        self.advisor: Advisor | None = None
        self._lease_sweep = LeaseSweep(
            settings.lease_s, self.indexes, self.presence, self.writers, stores.cursors
        )
        self._presence_poller = PresencePoller(self.writers, stores.cursors)

    async def check_store(self) -> None:
        """Raises Unavailable if the logs are out of reach."""
        await self.stores.logs.read("", after=0, limit=1, max_bytes=0)

    async def run_upkeep(self) -> None:
        """Run the periodic background tasks until cancelled."""
        await asyncio.gather(
            _repeat(self._tidy_and_sync_presence, UPKEEP_INTERVAL_S),
            _repeat(self._lease_sweep.run, self._lease_sweep.interval_s),
            _repeat(self.redactor.finish_all, REDACTION_CHECK_INTERVAL_S),
            _repeat(self.writers.check_heads, HEAD_CHECK_INTERVAL_S),
            _repeat(self.search_indexes.drop_erased, INDEX_CHECK_INTERVAL_S),
            _repeat(self.agents.revocations.check, REVOCATION_CHECK_INTERVAL_S),
        )

    async def _tidy_and_sync_presence(self) -> None:
        self.writers.tidy(self.settings.max_memory_bytes)
        await self._presence_poller.take(await self.presence.sync())


@contextlib.asynccontextmanager
async def open_node(settings: Settings) -> AsyncIterator[Node]:
    """Open the stores and start the background tasks. On exit, queued writes finish before the stores close."""
    async with _open_stores(settings) as stores:
        node = Node(settings, stores)
        upkeep = asyncio.create_task(node.run_upkeep())
        try:
            async with contextlib.AsyncExitStack() as extras:
                if settings.webhook:
                    # Here, so that a server with no webhook starts without loading an HTTP client.
                    from thoughtbox_server.webhooks.sender import sending

                    is_shared = settings.redis_url is not None
                    await extras.enter_async_context(
                        sending(settings.webhook, stores, node.writers, is_shared=is_shared)
                    )
                if advisor := _advisor_for(node):
                    node.advisor = await extras.enter_async_context(advisor.open())
                yield node
        finally:
            upkeep.cancel()
            await node.writers.finish()
            await node.search_indexes.close()
            with contextlib.suppress(Unavailable):
                await node.presence.sync()


async def _repeat(task: Callable[[], Awaitable[None]], interval_s: float) -> None:
    while True:
        await asyncio.sleep(interval_s)
        try:
            await task()
        except Unavailable:
            continue
        except Exception:
            logger.exception("Upkeep failed")


def _open_stores(settings: Settings) -> contextlib.AbstractAsyncContextManager[Stores]:
    if settings.redis_url is None:
        return open_sqlite(settings.data_dir)
    # Here, so that a server on SQLite starts without loading redis-py.
    from thoughtbox_server.storage.redis import open_redis

    return open_redis(settings.redis_url)


def _advisor_for(node: Node) -> Advisor | None:
    if node.settings.judge:
        # Here, so that a server with no judge starts without loading an HTTP client.
        from thoughtbox_server.judging.llm import LlmAdvisor

        return LlmAdvisor(node.settings, node.stores, node.writers)
    return NliAdvisor(node.settings, node.stores, node.writers) if node.settings.semantic else None
