"""`--redis URL`: passwords, TLS, Sentinel, and what a node says as it starts."""

import asyncio
import secrets

import pytest

from tests.e2e.cluster.helpers import contents_of, post, post_until_answered, stored_events, until
from tests.support.certificates import self_signed
from tests.support.redis import DURABLE, SentinelServer
from tests.support.server import free_port, thoughtbox
from tests.support.wire import eventually
from thoughtbox_server.storage.redis import inspection, open_redis

PASSWORD, ENCODED = "hunter2/@", "hunter2%2F%40"


def refusal(url):
    ended = thoughtbox(
        "serve", "--port", 0, "--redis", url, constants={(inspection, "START_PATIENCE_S"): 0.2}
    )
    assert ended.returncode != 0
    assert "hunter2" not in ended.stdout + ended.stderr
    (line,) = ended.stderr.splitlines()
    return line


async def works(team):
    posted = await post(team.a, team, "hello")
    return contents_of(await team.b.events_to(posted["seq"])) == ["hello"]


async def test_a_password_is_used_and_never_shown(start_redis, start_process, assemble):
    redis = start_redis(requirepass=PASSWORD)
    node = start_process(env={"THOUGHTBOX_REDIS_URL": f"redis://:{ENCODED}@127.0.0.1:{redis.port}/2"})
    assert await works(await assemble(node))
    assert redis.command("GET", "thoughtbox:format", db=2) == b"2"
    assert "Check the password" in refusal(f"redis://:hunter2-wrong@127.0.0.1:{redis.port}")
    assert "Check the password" in refusal(redis.url)

    redis.kill()
    await until(lambda: "is unavailable" in node.stderr)
    assert f"on Redis at 127.0.0.1:{redis.port}, database 2" in node.welcome
    assert "hunter2" not in node.welcome + node.stderr


async def test_a_user_needs_only_our_keys_and_channels(redis, start_node, assemble):
    redis.command("ACL", "SETUSER", "ada", "on", ">hunter2", "~thoughtbox:*", "+@all", "-@dangerous")
    url = f"redis://ada:hunter2@127.0.0.1:{redis.port}"
    assert "keys and channels" in refusal(url)

    redis.command("ACL", "SETUSER", "ada", "&thoughtbox:*")
    assert await works(await assemble(node := start_node(url), start_node(url)))
    assert "does not show its settings" in node.stderr


async def test_tls_is_verified(start_redis, start_node, assemble, tmp_path):
    (certificate, key), port = self_signed(tmp_path), free_port()
    start_redis(tls_port=port, tls_cert_file=certificate, tls_key_file=key, tls_ca_cert_file=certificate)
    options = f"ssl_ca_certs={certificate}&ssl_certfile={certificate}&ssl_keyfile={key}"

    url = f"rediss://127.0.0.1:{port}?{options}"
    assert await works(await assemble(start_node(url), start_node(url)))
    assert "certificate verify failed" in refusal(f"rediss://127.0.0.1:{port}")
    assert "certificate verify failed" in refusal(f"rediss://localhost:{port}?{options}")


@pytest.mark.parametrize("cause", ["crash", "order"])
async def test_nodes_follow_a_sentinel_failover(start_redis, start_node, assemble, cause):
    primary = start_redis(requirepass=PASSWORD, masterauth=PASSWORD, repl_diskless_sync_delay=0)
    replica = start_redis(
        requirepass=PASSWORD,
        masterauth=PASSWORD,
        repl_diskless_sync_delay=0,
        replicaof=("127.0.0.1", primary.port),
    )
    await until(lambda: replica.command("INFO")["master_link_status"] == "up")
    sentinel = start_redis(primary, "main", kind=SentinelServer, requirepass="watchword")
    # The first of these is no Sentinel, and has to be passed over.
    hosts = f"127.0.0.1:{start_redis().port},127.0.0.1:{sentinel.port}"
    url = f"redis+sentinel://:{ENCODED}@{hosts}/main?sentinel_password=watchword"
    nodes = [start_node(url), start_node(url)]
    team = await assemble(*nodes)
    before = await post(team.a, team, "before")
    await until(lambda: replica.command("XLEN", f"thoughtbox:{{log:{team.id}}}:events") == before["seq"])
    await until(sentinel.is_ready_to_fail_over)

    if cause == "crash":
        primary.kill()
    else:
        sentinel.command("SENTINEL", "FAILOVER", "main")
    await until(lambda: all(f"new primary: 127.0.0.1 port {replica.port}" in node.stderr for node in nodes))
    await post_until_answered(team.a, team, "after")
    last = await post_until_answered(team.b, team, "last")

    for member in (team.a, team.b):
        assert contents_of(await member.events_to(last["seq"])) == ["before", "after", "last"]
    assert replica.command("XLEN", f"thoughtbox:{{log:{team.id}}}:events") == len(
        await stored_events(team.a, team)
    )


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({}, "appendonly no"),
        ({"appendonly": "yes"}, "appendfsync everysec"),
        (DURABLE | {"no_appendfsync_on_rewrite": "yes"}, "no-appendfsync-on-rewrite yes"),
        (DURABLE | {"maxmemory_policy": "volatile-lru"}, "maxmemory-policy volatile-lru"),
        ({"rename_command": ("CONFIG", "")}, "appendonly no"),
    ],
)
def test_a_setting_that_can_lose_data_draws_a_warning(start_redis, start_node, settings, warning):
    (line,) = start_node(start_redis(**settings)).stderr.splitlines()
    assert warning in line


def test_a_durable_redis_draws_no_warning(redis, start_node):
    assert start_node(redis).stderr == ""


async def test_a_node_waits_for_a_redis_that_is_loading(start_redis):
    slowly = {"key_load_delay": 500, "loading_process_events_interval_bytes": 1024}
    redis = start_redis(enable_debug_command="yes", **slowly)
    redis.command("MSET", *(each for number in range(1000) for each in (number, secrets.token_hex(50))))

    async def is_loading():
        return redis.command("INFO", "persistence")["loading"]

    reloading = asyncio.create_task(asyncio.to_thread(redis.command, "DEBUG", "RELOAD"))
    await eventually(is_loading)
    async with open_redis(redis.url) as stores:
        await reloading
        assert await stores.directory.claim("namespace", "key", b"value") == b"value"


def test_a_redis_that_cannot_serve_is_refused_with_the_reason(start_redis):
    redis = start_redis(**DURABLE)
    redis.command("SET", "thoughtbox:format", 999)
    assert "has format 999" in refusal(redis.url)
    assert redis.command("KEYS", "*") == [b"thoughtbox:format"]
    assert "cluster mode" in refusal(start_redis(cluster_enabled="yes", cluster_port=free_port()).url)
    assert "replica" in refusal(start_redis(replicaof=("127.0.0.1", redis.port), **DURABLE).url)
    redis.kill()
    assert "Check that it is running" in refusal(redis.url)
