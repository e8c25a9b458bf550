"""Where the server and the user's state are. The SDK knows too, but takes too long to import for a hook."""

import os
import sys
from pathlib import Path

DEFAULT_PORT = 1731


def variable(name: str) -> str | None:
    return os.environ.get(f"THOUGHTBOX_{name}", "").strip() or None


def server_urls() -> list[str]:
    """Each node's HTTP address, with no slash at the end."""
    given = variable("URL") or f"http://127.0.0.1:{DEFAULT_PORT}"
    urls = (each.strip().rstrip("/").removesuffix("/ws") for each in given.split(","))
    return [f"http{url[2:]}" if url.startswith("ws") else url for url in urls]


def state_dir() -> Path:
    if chosen := variable("STATE_DIR"):
        return Path(chosen)
    if sys.platform != "linux":
        import platformdirs

        return platformdirs.user_state_path("thoughtbox")
    return Path(os.environ.get("XDG_STATE_HOME", "").strip() or Path.home() / ".local/state") / "thoughtbox"


def private_folder(name: str) -> Path:
    folder = state_dir() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
