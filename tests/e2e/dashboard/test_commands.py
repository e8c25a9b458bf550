"""The benchmark and the screenshot run. No time is judged."""

import subprocess
import sys

import pytest

from tests.support.programs import find_program


@pytest.fixture
def run(pytestconfig):
    find_program("chromium", apt="chromium")

    def run_module(*arguments):
        command = [sys.executable, "-m", *arguments]
        ended = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    return run_module


def test_the_benchmark_reports_the_opening_and_each_view(run):
    report = run("benchmarks.dashboard", "--short=20", "--long=300", "--rounds=1", "--seconds=0.3")

    assert "limit 2×" in report
    assert [line.split()[0] for line in report.splitlines()[2:]] == [
        "overview",
        "thoughts",
        "activity",
        "problems",
    ]


def test_the_screenshot_is_made(run, tmp_path):
    run("tools.screenshot", f"--path={tmp_path / 'shot.png'}")

    assert (tmp_path / "shot.png").read_bytes().startswith(b"\x89PNG")
