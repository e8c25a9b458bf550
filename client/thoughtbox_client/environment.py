"""The THOUGHTBOX_ variables."""

import os


def variable(name: str) -> str | None:
    """Without the space around it, such as the carriage return that a saved file of variables leaves."""
    return os.environ.get(f"THOUGHTBOX_{name}", "").strip() or None
