"""A server process of our own, on a free port, that cannot outlive us."""

import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thoughtbox_cli.commands.serve import run_with_flags
from thoughtbox_cli.failure import Failure


@contextmanager
def scratch_server(folder: Path) -> Iterator[str]:
    """Yield its URL. It ignores the user's THOUGHTBOX_ variables, so it can't touch their data.

    It ends, and removes `folder`, when its input closes: with the block, or when we are killed.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("THOUGHTBOX_")}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(folder)],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl+C is for us, so that our clients leave before their server does
    ) as process:
        assert process.stdout is not None
        try:
            url = re.search(rb"http://\S+", process.stdout.readline())
            if url is None:
                raise Failure("the scratch server did not start; its reason is above.")
            yield url[0].decode()
        finally:
            process.communicate()


def _serve_until_input_closes(folder: str) -> int:
    def stop_at_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    # The demo's server shares its terminal, where each registration would interrupt the story.
    logging.getLogger("thoughtbox_server.identity").setLevel(logging.WARNING)
    # Until the server takes the signal over, it must still lead through the clean-up below.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        threading.Thread(target=stop_at_end_of_input, daemon=True).start()
        return run_with_flags("--port", "0", "--data", folder)
    except KeyboardInterrupt:
        return 0
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    raise SystemExit(_serve_until_input_closes(sys.argv[1]))
