"""What a node checks of Redis as it starts: that it can serve at all, and what it could lose."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterator, Mapping
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import AuthenticationError, NoPermissionError, ResponseError

from thoughtbox_server.storage.ports import StoreError
from thoughtbox_server.storage.redis import keys
from thoughtbox_server.storage.redis.database import FAILURES, RETRY_INTERVAL_S, TIMEOUT_S, RedisDatabase

OLDEST_VERSION = 7
# Redis is often started at the same moment as its nodes.
START_PATIENCE_S = 3.0

_SETTINGS = ("appendonly", "appendfsync", "no-appendfsync-on-rewrite", "maxmemory-policy")

logger = logging.getLogger(__name__)


async def inspect_server(database: RedisDatabase) -> None:
    address = database.address
    info, settings = await _ask_patiently(database)
    version = str(info.get("redis_version", OLDEST_VERSION))
    if int(version.partition(".")[0]) < OLDEST_VERSION:
        raise StoreError(f"{address} is version {version}. Use Redis {OLDEST_VERSION} or later, or Valkey.")
    if info.get("cluster_enabled"):
        raise StoreError(f"{address} is in cluster mode. Use a single primary, alone or under Sentinel.")
    for risk in _risks(_settings_in(info) | settings):
        logger.warning("%s %s", address, risk)


async def _ask_patiently(database: RedisDatabase) -> tuple[dict[str, Any], dict[str, Any]]:
    deadline = time.monotonic() + START_PATIENCE_S
    while True:
        try:
            async with asyncio.timeout(TIMEOUT_S):
                return await _ask(database.client)
        except FAILURES as error:
            is_refusal = isinstance(error, AuthenticationError | ResponseError)
            if is_refusal or time.monotonic() >= deadline:
                raise StoreError(
                    f"cannot use {database.address}: {database.describe(error)}. {_advice(error)}"
                ) from None
        await asyncio.sleep(RETRY_INTERVAL_S)


async def _ask(client: Redis) -> tuple[dict[str, Any], dict[str, Any]]:
    """Hosted servers often forbid CONFIG, and some INFO too."""
    # A new user has no channels. Without them everything would work, but late.
    await client.publish(keys.lock_channel("nobody"), b"")
    # Unlike the rest, this fails while Redis is loading its data.
    with contextlib.suppress(ResponseError):
        await client.exists(keys.FORMAT)
    info: dict[str, Any] = {}
    settings: dict[Any, Any] = {}
    with contextlib.suppress(ResponseError):
        info = await client.info()
        settings = await client.config_get(*_SETTINGS)
    return info, settings


def _advice(error: BaseException) -> str:
    if isinstance(error, AuthenticationError):
        return "Check the password in --redis: redis://:PASSWORD@HOST."
    if isinstance(error, NoPermissionError):
        return "Give its user the keys and channels thoughtbox:*."
    return "Check that it is running, and check --redis."


def _settings_in(info: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "appendonly": {0: "no", 1: "yes"}.get(info.get("aof_enabled", -1)),
        "maxmemory-policy": info.get("maxmemory_policy"),
    }


def _risks(settings: Mapping[str, Any]) -> Iterator[str]:
    if settings["appendonly"] == "no":
        yield (
            "has appendonly no: when it stops, it can lose every write since its last snapshot. "
            "Set appendonly yes and appendfsync always."
        )
    elif (fsync := settings.get("appendfsync")) is None:
        yield "does not show its settings. Check that it has appendonly yes and appendfsync always."
    elif fsync != "always":
        yield f"has appendfsync {fsync}: a crash can lose the last acknowledged writes. Set appendfsync always."
    elif settings.get("no-appendfsync-on-rewrite") == "yes":
        yield "has no-appendfsync-on-rewrite yes: a crash during a rewrite can lose writes. Set it to no."
    if (policy := settings["maxmemory-policy"]) not in (None, "noeviction"):
        yield f"has maxmemory-policy {policy}: short of memory, it deletes stored data. Set it to noeviction."
