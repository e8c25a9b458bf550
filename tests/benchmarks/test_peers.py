"""Each row beside the peers runs, at a tiny size, and its counting can fail. No time is judged."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from benchmarks.peers.__main__ import ROWS
from benchmarks.peers.figures import Figure
from benchmarks.peers.links import Link, RunFailed, WebSocket
from benchmarks.peers.load import MARKER, Tally
from benchmarks.peers.rows.resume import Follower, Place, all_reach


@pytest.mark.timeout(900)
def test_every_row_gives_figures_a_table_and_a_chart(pytestconfig, tmp_path):
    table, chart = tmp_path / "peers.md", tmp_path / "peers.svg"
    command = [
        sys.executable,
        "-m",
        "benchmarks.peers",
        "--size",
        "tiny",
        "--markdown",
        table,
        "--svg",
        chart,
    ]

    ended = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert (ended.returncode, ended.stderr) == (0, "")
    printed = dict(each.split("\n", 1) for each in ended.stdout.split("== ")[1:])
    without_figures = {row for row in ROWS if printed[row].startswith("(")}
    assert without_figures == (
        {"nodes", "resume"} if "Left out Thoughtbox on Redis" in ended.stdout else set()
    )
    judged = [line for line in table.read_text().splitlines() if line.endswith(("reached |", "short |"))]
    assert len(ElementTree.parse(chart).findall("{*}circle")) == len(judged) > 0


@pytest.mark.parametrize(
    ("received", "complaint"),
    [((2, 1), "1 of 4 deliveries never came"), ((3, 1), "had 1 to 3"), ((2, 3), "had 2 to 3")],
)
async def test_a_lost_or_repeated_delivery_fails_the_run(received, complaint):
    tally = Tally([Link(), Link()])
    for link, count in zip(tally.links, received, strict=True):
        link.data_received(MARKER * count)

    with pytest.raises(RunFailed, match=complaint):
        await tally.reach_each(2, patience=0.01)


async def test_a_gap_fails_a_resume():
    follower = Follower("workspace", "token", Place(1, "a"))
    follower.hear(b'{"events": [{"seq": 3, "mark": "c"}]}')

    with pytest.raises(RunFailed, match="event 3 came after 1"):
        await all_reach([follower], Place(3, "c"))


@pytest.mark.parametrize("piece", [1, 7, 100_000])
def test_deliveries_are_counted_wherever_the_bytes_are_cut(piece):
    link = WebSocket()
    tally = Tally([link])
    frames = [
        b"\x81\x04" + MARKER[:4],
        b"\x81\x7e\x01\x00" + (MARKER[4:] + MARKER).ljust(256),
        b"\x81\x7f" + (70_000).to_bytes(8) + MARKER.rjust(70_000),
    ]
    stream = b"HTTP/1.1 101 \r\n\r\n" + b"".join(frames)
    for start in range(0, len(stream), piece):
        link.data_received(stream[start : start + piece])

    assert tally.counts == [3]


@pytest.mark.parametrize(
    ("ours", "bounds", "more_is_better", "verdict"),
    [
        (4, (1.5, 3), True, "aim reached"),
        (2, (1.5, 3), True, "reached"),
        (1, (1.5, 3), True, "short"),
        (1, (5, 2), False, "aim reached"),
        (6, (5, 2), False, "short"),
    ],
)
def test_a_ratio_is_judged_in_its_own_direction(ours, bounds, more_is_better, verdict):
    assert Figure("work", "unit", [ours], "peer", [1], *bounds, more_is_better).verdict == verdict
