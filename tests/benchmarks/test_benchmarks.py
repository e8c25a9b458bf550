"""Each benchmark runs, at a tiny size. No time is judged."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.timeout(600)


@pytest.mark.parametrize(
    ("command", "ratios"),
    [
        ("write_cost --history 50 --writes 40 --rounds 1", 3),
        ("read_cost --short 20 --long 40 --reads 20 --rounds 1", 4),
        ("search_cost --short 20 --long 40 --searches 5 --rounds 1", 7),
        ("claim_cost --only own_subject --live 100 --writes 20 --rounds 1", 4),
        ("growth --scale 0.002 --rounds 1", 1),
        ("loading --claims 20 --problems 2 --steps 3 --holes 2 --rounds 1", 8),
        ("hook_cost --runs 1 --rounds 1", 2),
        ("clashes --files 10 --worktrees 2 --rounds 1 --idle 1", 2),
    ],
)
def test_it_prints_its_ratios(command, ratios, pytestconfig):
    arguments = [sys.executable, "-m", *f"benchmarks.{command}".split()]
    ended = subprocess.run(arguments, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert (ended.returncode, ended.stdout.count("limit")) == (0, ratios), ended.stderr


def test_the_bridge_is_measured(pytestconfig):
    arguments = [sys.executable, "-m", "benchmarks.bridge_start", "--rounds", "1"]
    ended = subprocess.run(arguments, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert (ended.returncode, ended.stdout.count("×")) == (0, 2), ended.stderr
