"""`thoughtbox stop`."""

import argparse

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.hosts.local_server import LocalServer


def run(arguments: argparse.Namespace) -> None:
    server = LocalServer.from_environment()
    if server is None:
        raise Failure("THOUGHTBOX_URL does not name a local server. Stop that one where it runs.")
    if server.stop():
        print(f"Stopped the server on port {server.port}. A running agent's next call starts it again.")
    elif server.is_listening():
        raise Failure(f"no agent started what listens on port {server.port}. Stop it where it was started.")
    else:
        print(f"No server is running on port {server.port}.")
