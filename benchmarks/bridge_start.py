"""The CPU and memory of `thoughtbox mcp`, from its start to the answer of its first tool call.

`--against` is another installation's `thoughtbox`, such as the last release's. Without it, the baseline is a Python
process that only imports the MCP SDK.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

import psutil

from benchmarks.measure import scratch_server
from tests.support.server import clean_environment

CLIENT = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}
WHOAMI = {"name": "thoughtbox_hub", "arguments": {"operation": "whoami"}}
SESSION = [
    {"id": 1, "method": "initialize", "params": CLIENT},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
    {"id": 3, "method": "tools/call", "params": WHOAMI},
]
SDK_ALONE = [sys.executable, "-uc", "import sys, mcp; print(); sys.stdin.read()"]


def call_a_tool(process):
    for message in SESSION:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
        if "id" in message:
            result = json.loads(process.stdout.readline())["result"]
            assert not result.get("isError"), result


def cost_of(command, server):
    """Milliseconds of CPU, and megabytes resident."""
    env = clean_environment(THOUGHTBOX_URL=server.url, THOUGHTBOX_STATE_DIR=str(server.folder / "state"))
    # An installed package has its bytecode.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, cwd=server.folder, **pipes) as process:
        if command is SDK_ALONE:
            process.stdout.readline()
        else:
            call_a_tool(process)
        running = psutil.Process(process.pid)
        return 1e3 * sum(running.cpu_times()[:2]), running.memory_info().rss / 1e6


def main(against, rounds):
    flags = ["mcp", "--workspace", "bench"]
    baseline = [against.absolute(), *flags] if against else SDK_ALONE
    ours = [Path(sys.executable).with_name("thoughtbox"), *flags]
    with scratch_server() as server:
        # The first round writes bytecode and makes the workspace, so it is left out.
        pairs = [(cost_of(baseline, server), cost_of(ours, server)) for _ in range(rounds + 1)][1:]
    print(f"{'':<12}{'baseline':>9}{'bridge':>9}   ratio")
    for column, label in enumerate(["CPU, ms", "memory, MB"]):
        costs = [(base[column], own[column]) for base, own in pairs]
        ratios = [own / base for base, own in costs]
        base, own = map(statistics.median, zip(*costs, strict=True))
        print(
            f"{label:<12}{base:9.0f}{own:9.0f}   {statistics.median(ratios):.2f}× "
            f"({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    main(**vars(parser.parse_args()))
