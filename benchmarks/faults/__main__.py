"""Write and watch under faults, then check that nothing was lost, doubled or reordered."""

import argparse
import asyncio
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.faults.cluster import NODES, STORES
from benchmarks.faults.flawed_node import FLAWS
from benchmarks.faults.nemesis import plan
from benchmarks.faults.run import run
from tests.support.forking import fork_server


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--store", choices=STORES, default="redis")
    parser.add_argument("--replicas", default="all", help="under Sentinel, how many a write waits for")
    parser.add_argument("--writes", type=count, default=10_000, help="at least this many are acknowledged")
    parser.add_argument("--faults", type=count, default=14)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default a random one")
    parser.add_argument(
        "--flaw", choices=FLAWS, help="break the back end on purpose, to see the checker object"
    )
    options = parser.parse_args()
    if options.flaw and options.store == "sqlite":
        parser.error("--flaw breaks the Redis back end; choose another --store")

    folder = Path(tempfile.mkdtemp(prefix="thoughtbox-faults-"))
    print(
        f"Running on {options.store} with --seed {options.seed} in {folder}, which is kept if the run fails",
        flush=True,
    )
    faults = plan(options.store, options.faults, NODES, options.seed)
    with fork_server():
        report = asyncio.run(
            run(folder, **vars(options) | {"faults": faults}, announce=lambda fault: print(fault, flush=True))
        )
    print(f"\n{report}")
    if not report.passed:
        sys.exit(1)
    shutil.rmtree(folder)


def count(text):
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a count; give a whole number, 0 or more")
    return int(text)


if __name__ == "__main__":
    main()
