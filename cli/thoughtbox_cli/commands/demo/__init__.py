"""`thoughtbox demo`."""

import argparse
import contextlib
from typing import Any

WATCH_PAUSE_S = 2.0
MAX_PAUSE_S = 60


def add_to(commands: Any) -> None:
    about = "watch a scripted team debug an incident, on a scratch server"
    parser = commands.add_parser("demo", help=about, description=f"{about.capitalize()}.")
    parser.set_defaults(run=run)
    parser.add_argument(
        "--watch", action="store_true", help="play slowly, with the dashboard open, and stay up until Ctrl+C"
    )
    parser.add_argument(
        "--pause",
        type=_seconds,
        metavar="SECONDS",
        help=f"the time between steps (default {WATCH_PAUSE_S:g} with --watch, else 0)",
    )


def run(arguments: argparse.Namespace) -> None:
    import asyncio
    import signal
    import tempfile
    from pathlib import Path

    from thoughtbox_cli.commands.demo.incident import play
    from thoughtbox_cli.commands.demo.scratch_server import scratch_server

    # To be terminated is to be interrupted: either way the team leaves, and then its server stops.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    usual_pause_s = WATCH_PAUSE_S if arguments.watch else 0
    pause_s = usual_pause_s if arguments.pause is None else arguments.pause
    with (
        tempfile.TemporaryDirectory(prefix="thoughtbox-demo-") as scratch,
        scratch_server(Path(scratch)) as url,
    ):
        asyncio.run(play(url, Path(scratch), pause_s=pause_s, is_watched=arguments.watch))


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= MAX_PAUSE_S:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a pause; give seconds, from 0 to {MAX_PAUSE_S}")
