"""The THOUGHTBOX_ variables, and the paths and URLs that they set.

This repeats a little of the SDK, which is too slow to import in a hook.
"""

import os
import re
import sys
from pathlib import Path

DEFAULT_PORT = 1731

# A host that cannot expand a reference to an unset variable passes the reference itself.
_UNEXPANDED = re.compile(r"\$\{(env:)?\w+\}|\$THOUGHTBOX_\w+")


def variable(name: str) -> str | None:
    return unless_unset(os.environ.get(f"THOUGHTBOX_{name}", "").strip())


def unless_unset(value: str | None) -> str | None:
    """None for an empty value, and for one such as `${env:NAME}` that a host left unexpanded."""
    return value if value and not _UNEXPANDED.fullmatch(value) else None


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
