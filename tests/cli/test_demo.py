import contextlib
import re
import signal
import subprocess
import time

import psutil
import pytest

from tests.support.server import COMMAND, clean_environment, has_ended, thoughtbox
from tests.support.wire import PATIENCE_S

pytestmark = pytest.mark.sqlite_only


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@contextlib.contextmanager
def watching(scratch, *flags, **variables):
    env = clean_environment(TMPDIR=str(scratch), **{"BROWSER": "true"} | variables)
    command = [*COMMAND, "demo", "--watch", *flags]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as demo:
        try:
            yield demo
        finally:
            demo.kill()


def test_the_demo_tells_its_story_and_leaves_nothing(scratch, tmp_path):
    env = {"TMPDIR": str(scratch), "THOUGHTBOX_DATA_DIR": str(tmp_path / "mine"), "THOUGHTBOX_KEY": "mine"}
    done = thoughtbox("demo", env=env)
    assert (done.returncode, done.stderr) == (0, "")
    story = ["conflict_detected (negation)", "┌─ Agent-A", "conflict_resolved"]
    story += ["RELATED", "conflict_detected (flagged)", "concedes", "the hash chains are whole"]
    assert re.search(".*".join(map(re.escape, story)), done.stdout, re.DOTALL)
    assert list(tmp_path.rglob("*")) == [scratch]


def test_watching_opens_the_dashboard_and_stays_up(scratch, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o700)
    with watching(scratch, "--pause", "0", BROWSER=str(browser)) as demo:
        dashboard = re.search(r"(http://[^/]+)\S+", demo.stdout.readline())
        assert any("until Ctrl+C" in line for line in demo.stdout)
        wait_until(lambda: opened.exists() and opened.read_text() == f"{dashboard[0]}\n")
        assert "API latency" in thoughtbox("status", "--url", dashboard[1]).stdout
        demo.send_signal(signal.SIGINT)
        assert (demo.wait(PATIENCE_S), demo.stderr.read()) == (130, "")


@pytest.mark.parametrize("is_up", [False, True])
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_scratch_server_ends_with_the_demo(scratch, ending, is_up):
    with watching(scratch) as demo:
        children = psutil.Process(demo.pid).children
        wait_until(
            lambda: any(
                "thoughtbox_cli.commands.demo.scratch_server" in each.cmdline() for each in children()
            )
        )
        server = children()[0]
        if is_up:
            demo.stdout.readline()
        demo.send_signal(ending)
        wait_until(lambda: has_ended(server))
        assert (demo.stderr.read(), list(scratch.iterdir())) == ("", [])
