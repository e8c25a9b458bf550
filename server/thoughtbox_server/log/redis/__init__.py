"""The back end for several nodes: one Redis, which they all share."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from thoughtbox_protocol.limits import KEY_LIFETIME_S, MAX_KEYS_PER_LOG
from thoughtbox_server.log.ports import Stores
from thoughtbox_server.log.redis.address import Address
from thoughtbox_server.log.redis.copies import RedisCopies
from thoughtbox_server.log.redis.cursors import RedisCursors
from thoughtbox_server.log.redis.database import Database
from thoughtbox_server.log.redis.directory import RedisDirectory
from thoughtbox_server.log.redis.inspection import inspect_server
from thoughtbox_server.log.redis.line import Lines
from thoughtbox_server.log.redis.logs import RedisLogs
from thoughtbox_server.log.redis.subscriber import Subscriber


@asynccontextmanager
async def open_redis(
    url: str,
    *,
    key_lifetime_s: float = KEY_LIFETIME_S,
    max_keys: int = MAX_KEYS_PER_LOG,
    to_restore: bool = False,
) -> AsyncIterator[Stores]:
    async with AsyncExitStack() as opened:
        database = Database(Address.parse(url), to_restore=to_restore)
        opened.push_async_callback(database.close)
        await inspect_server(database)
        await database.open()
        subscriber = Subscriber(database)
        lines = Lines(database, subscriber)
        opened.push_async_callback(lines.close)
        database.run_beside(subscriber.keep_subscribed())
        database.run_beside(lines.keep_renewing())
        logs = RedisLogs(database, subscriber, lines, key_lifetime_s, max_keys)
        directory = RedisDirectory(database)
        yield Stores(logs, directory, RedisCursors(database), RedisCopies(database, logs, directory))
