"""The back end for several nodes: one Redis, which they all share."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from thoughtbox_protocol.limits import KEY_LIFETIME_S, MAX_KEYS_PER_LOG
from thoughtbox_server.storage.ports import Stores
from thoughtbox_server.storage.redis.address import Address
from thoughtbox_server.storage.redis.backup import RedisBackupStore
from thoughtbox_server.storage.redis.database import RedisDatabase
from thoughtbox_server.storage.redis.directory import RedisCursors, RedisDirectory
from thoughtbox_server.storage.redis.inspection import inspect_server
from thoughtbox_server.storage.redis.lock import WriterLock
from thoughtbox_server.storage.redis.logs import RedisLogs
from thoughtbox_server.storage.redis.subscriber import Subscriber


@asynccontextmanager
async def open_redis(
    url: str,
    *,
    key_lifetime_s: float = KEY_LIFETIME_S,
    max_keys: int = MAX_KEYS_PER_LOG,
    to_restore: bool = False,
) -> AsyncIterator[Stores]:
    async with AsyncExitStack() as opened:
        database = RedisDatabase(Address.parse(url), to_restore=to_restore)
        opened.push_async_callback(database.close)
        await inspect_server(database)
        await database.open()
        subscriber = Subscriber(database)
        writer_lock = WriterLock(database, subscriber)
        opened.push_async_callback(writer_lock.close)
        database.run_in_background(subscriber.keep_subscribed())
        database.run_in_background(writer_lock.keep_renewing())
        logs = RedisLogs(database, subscriber, writer_lock, key_lifetime_s, max_keys)
        directory = RedisDirectory(database)
        yield Stores(logs, directory, RedisCursors(database), RedisBackupStore(database, logs, directory))
