"""The process that `LocalServer` starts: `thoughtbox serve`, with a pid file for `thoughtbox stop`."""

import sys

from thoughtbox_cli.commands.serve import run_with_flags
from thoughtbox_cli.hosts.local_server import LocalServer

if __name__ == "__main__":
    host, port = sys.argv[1:]
    with LocalServer(host, int(port)).running():
        raise SystemExit(run_with_flags("--host", host, "--port", port))
