"""The wheel, installed as a user would: in a clean environment, and run from a folder outside the checkout."""

import json
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.support.server import clean_environment

CHECKOUT = Path(__file__).parents[2]
STATIC = CHECKOUT / "server" / "thoughtbox_server" / "dashboard" / "static"

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", home, CHECKOUT)
    run(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    (wheel,) = home.glob("thoughtbox-*.whl")
    pinned = ("--no-compile", "--constraint", CHECKOUT / "requirements.lock")
    run(sys.executable, "-m", "pip", "--python", home / "venv" / "bin" / "python", "install", *pinned, wheel)
    yield home
    shutil.rmtree(home)


@pytest.fixture
def start(home, tmp_path):
    started = []

    def start(*arguments, **variables):
        env = clean_environment(PYTHONPATH="", THOUGHTBOX_STATE_DIR=str(tmp_path / "state"), **variables)
        command = [home / "venv" / "bin" / "thoughtbox", *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=env, **pipes))
        return started[-1]

    yield start
    for process in reversed(started):
        with process:
            process.terminate()


@pytest.fixture
def url(start, tmp_path):
    server = start("serve", "--port", "0", "--data", tmp_path / "data")
    return re.search(r"http://\S+", server.stdout.readline())[0]


def test_the_demo_plays(start):
    demo = start("demo")
    assert "the hash chains are whole" in demo.stdout.read()
    assert demo.wait() == 0


def test_every_file_of_the_dashboard_is_served(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    files = [each for each in STATIC.rglob("*") if each.suffix in (".js", ".css", ".svg")]
    paths = {"/": STATIC / "index.html"} | {f"/static/{each.relative_to(STATIC)}": each for each in files}
    for path, file in paths.items():
        with opener.open(url + path) as response:
            assert response.read() == file.read_bytes(), path


def test_mcp_lists_its_tools_and_reaches_the_server(start, url):
    bridge = start("mcp", THOUGHTBOX_URL=url)

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=bridge.stdin, flush=True)

    def ask(method, **params):
        send(id=method, method=method, params=params)
        return next(each for each in map(json.loads, bridge.stdout) if each.get("id") == method)["result"]

    ask(
        "initialize",
        protocolVersion="2025-06-18",
        capabilities={},
        clientInfo={"name": "test", "version": "1"},
    )
    send(method="notifications/initialized")
    assert {each["name"] for each in ask("tools/list")["tools"]} == {"thoughtbox_hub", "thoughtbox_gateway"}
    said = ask(
        "tools/call", name="thoughtbox_gateway", arguments={"operation": "thought", "args": {"thought": "Hi"}}
    )
    assert "contentHash" in said["content"][0]["text"]


def test_every_data_file_of_the_packages_is_installed(home):
    (installed,) = home.glob("venv/lib/*/site-packages")
    for package in CHECKOUT.glob("[!.]*/thoughtbox_*"):
        for file in package.rglob("*.*"):
            if file.suffix not in (".py", ".pyc"):
                assert (installed / file.relative_to(package.parent)).is_file(), file
