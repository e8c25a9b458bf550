"""The deployment files, as far as they can be run with no Docker engine."""

import asyncio
import contextlib
import json
import re
import shutil
import socket
import subprocess
import time
import tomllib
from pathlib import Path

import pytest
from websockets.asyncio.client import connect as open_socket
from websockets.exceptions import InvalidStatus

from tests.support.mcp import RawSession
from tests.support.programs import TOOLS, find_program
from tests.support.redis import DURABLE, RedisServer
from tests.support.server import Server, clean_environment, free_port
from tests.support.wire import PATIENCE_S, eventually, http
from thoughtbox_client import Client

ROOT = Path(__file__).parents[3]
BALANCER_CONFIG = ROOT / "deploy" / "haproxy.cfg"
KEY = "a-key-for-this-test"
BEARER = {"Authorization": f"Bearer {KEY}"}


@pytest.fixture
def compose_config(tmp_path):
    if not (
        shutil.which("docker-compose") or shutil.which("micromamba") or (TOOLS / "docker-compose").exists()
    ):
        pytest.skip(
            "docker-compose is not on PATH, and there is no micromamba to install it from conda-forge."
        )
    program = find_program("docker-compose", conda="docker-compose")
    # Named so that a developer's own .env is not read.
    no_variables = tmp_path / "empty.env"
    no_variables.touch()

    def run(**variables):
        command = [program, "--env-file", no_variables, "config", "--format", "json"]
        environment = clean_environment(**variables)
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=60)

    return run


@pytest.mark.parametrize("variables", [{}, {"THOUGHTBOX_KEY": ""}])
def test_compose_refuses_to_run_without_a_key(compose_config, variables):
    refused = compose_config(**variables)
    assert refused.returncode != 0
    assert "THOUGHTBOX_KEY" in refused.stderr
    assert "openssl rand" in refused.stderr


def test_compose_describes_two_nodes_on_a_durable_redis_behind_the_balancer(compose_config):
    described = compose_config(THOUGHTBOX_KEY=KEY)
    assert (described.returncode, described.stderr) == (0, "")
    services = json.loads(described.stdout)["services"]
    node, redis, balancer = services["node-a"], services["redis"], services["balancer"]

    assert services["node-b"] == node
    assert (node["read_only"], node["tmpfs"]) == (True, ["/tmp"]), "an import needs a temporary folder"
    assert node["environment"]["THOUGHTBOX_KEY"] == KEY
    assert node["environment"]["THOUGHTBOX_REDIS_URL"] == "redis://redis:6379"
    assert "--appendonly yes --appendfsync always --maxmemory-policy noeviction" in " ".join(redis["command"])
    assert [(each["type"], each["target"]) for each in redis["volumes"]] == [("volume", "/data")]
    assert [Path(each["source"]) for each in balancer["volumes"]] == [BALANCER_CONFIG]
    assert set(balancer["environment"]) == set(re.findall(r"\$(\w+)", BALANCER_CONFIG.read_text()))
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())]
    assert published == [("balancer", "127.0.0.1")]
    assert not redis["networks"].keys() & balancer["networks"].keys()


def test_the_image_is_given_every_package_of_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    admitted = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {Path(package).parts[0] for package in packages} | {project["project"]["readme"]} <= set(admitted)


class Balancer:
    """HAProxy on the deployed configuration, with addresses on loopback."""

    def __init__(self, folder, nodes):
        self.nodes = nodes
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.ws_url = f"ws://127.0.0.1:{self.port}/ws"
        self._output = folder / "balancer.log"

    @contextlib.contextmanager
    def running(self):
        program = find_program("haproxy", apt="haproxy")
        ports = {"BALANCER": self.port, "NODE_A": self.nodes[0].port, "NODE_B": self.nodes[1].port}
        addresses = {f"{name}_ADDRESS": f"127.0.0.1:{port}" for name, port in ports.items()}
        with self._output.open("w") as output:
            process = subprocess.Popen(
                [program, "-db", "-f", BALANCER_CONFIG], env=addresses, stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + PATIENCE_S
            while not self._listens():
                assert process.poll() is None, self._output.read_text()
                assert time.monotonic() < deadline
                time.sleep(0.01)
            yield self
        finally:
            process.kill()
            process.wait()

    async def reports(self, change):
        async def has_reported():
            return change in self._output.read_text()

        await eventually(has_reported)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path / "redis", **DURABLE) as redis:
        yield redis


@pytest.fixture
def balancer(tmp_path, redis):
    # As docker-compose.yml passes them, the unset ones included.
    variables = {
        "THOUGHTBOX_KEY": KEY,
        "THOUGHTBOX_ADMIN_KEY": "",
        "THOUGHTBOX_ALLOW_ORIGIN": "",
        "THOUGHTBOX_REDIS_URL": redis.url,
    }
    with (
        Server(tmp_path / "node-a", env=variables) as one,
        Server(tmp_path / "node-b", env=variables) as other,
        Balancer(tmp_path, [one, other]).running() as balancer,
    ):
        yield balancer
    assert "Traceback" not in one.stderr + other.stderr


@pytest.mark.parametrize("ending", ["stop", "kill"])
async def test_agents_carry_on_while_each_node_in_turn_goes_away(balancer, ending):
    async with (
        Client(balancer.url, name="Ada", key=KEY) as ada,
        Client(balancer.url, name="Bo", key=KEY) as bo,
    ):
        workspace = (await ada.create_workspace("rolling", "")).workspace_id
        await bo.join_workspace(workspace)
        sent = []

        async def post():
            sent.append(f"message {len(sent)}")
            await ada.post_message(workspace, sent[-1])

        for name, node in zip(("node-a", "node-b"), balancer.nodes, strict=True):
            await post()
            await asyncio.gather(asyncio.to_thread(getattr(node, ending)), post())
            await post()
            await balancer.reports(f"{name} is DOWN")
            await asyncio.to_thread(node.start)
            await balancer.reports(f"{name} is UP")

        async with asyncio.timeout(PATIENCE_S):
            assert [(await anext(bo.events())).data.content for _ in sent] == sent


def test_a_dead_node_costs_no_request_even_before_its_check_fails(balancer):
    balancer.nodes[0].kill()
    assert [http(balancer, "/readyz")[0] for _ in range(6)] == [200] * 6


@pytest.mark.parametrize("dead", [0, 1])
async def test_an_mcp_session_moves_at_once_when_its_node_dies(balancer, dead):
    session = await RawSession(balancer, KEY).initialize()
    registered = await session.call("register", name="Ada")
    balancer.nodes[dead].kill()

    assert (await session.call("whoami"))["agentId"] == registered["agentId"]


async def test_without_redis_no_node_is_offered_and_open_sockets_stay(balancer, redis, connect):
    wire = await (await connect(balancer, bearer=KEY)).register("Ada")
    workspace = (await wire.call("create_workspace", name="outage", description=""))["workspaceId"]

    redis.kill()
    await balancer.reports("backend nodes has no server available")
    with pytest.raises(InvalidStatus, match="503"):
        await connect(balancer, bearer=KEY)
    await wire.refused("unavailable", "post_message", workspaceId=workspace, content="too early")

    await asyncio.to_thread(redis.start)
    for name in ("node-a", "node-b"):
        await balancer.reports(f"{name} is UP")
    await wire.call("post_message", workspaceId=workspace, content="on the same socket")
    await (await connect(balancer, bearer=wire.token)).call("read_channel", workspaceId=workspace)


@pytest.mark.parametrize("giving_up", ["hang up", "cancel"])
async def test_an_mcp_wait_that_is_given_up_ends_and_loses_no_notice(balancer, connect, giving_up):
    lead, ada = [await (await connect(balancer, bearer=KEY)).register(name) for name in ("Lead", "Ada")]
    here = {"workspaceId": (await lead.call("create_workspace", name="w", description=""))["workspaceId"]}
    await ada.call("join_workspace", **here)
    session = await RawSession(balancer, ada.token).initialize()

    def waits(outcome):
        pages = [http(node, "/metrics", None, BEARER)[1] for node in balancer.nodes]
        lines = [line for page in pages for line in page.splitlines() if outcome in line]
        return sum(float(line.split()[-1]) for line in lines if 'operation="wait"' in line)

    async def has_ended():
        return waits("unavailable") == 1

    waiting = asyncio.create_task(session.call("wait", 7, timeout=50))
    # Nothing shows that a wait has begun, so give it the time of a short one on the same session.
    await session.call("wait", timeout=0.5)
    if giving_up == "cancel":
        await session.cancel(7)
    else:
        waiting.cancel()
    await eventually(has_ended)
    await asyncio.wait([waiting])
    await lead.call("post_message", **here, content="@ada late")

    assert "late" in (await session.call("wait"))["notices"][0]["text"]


async def test_the_key_and_the_host_and_origin_checks_hold_through_the_balancer(balancer):
    def register(headers):
        return http(balancer, "/call", {"operation": "register", "name": "Ada"}, headers)[0]

    assert register(BEARER) == 200
    assert register(BEARER | {"Origin": balancer.url}) == 200
    assert register({}) == 401
    assert register(BEARER | {"Origin": "https://elsewhere.example"}) == 403
    assert register(BEARER | {"Host": "elsewhere.example"}) == 403

    async with open_socket(balancer.ws_url, origin=balancer.url, proxy=None) as allowed:
        await (await allowed.ping())
    with pytest.raises(InvalidStatus, match="403"):
        await open_socket(balancer.ws_url, origin="https://elsewhere.example", proxy=None)
