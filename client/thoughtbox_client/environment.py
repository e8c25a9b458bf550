"""The THOUGHTBOX_ variables."""

import os
import re

# A host that cannot expand a reference to an unset variable passes the reference itself.
_UNEXPANDED = re.compile(r"\$\{(env:)?\w+\}|\$THOUGHTBOX_\w+")


def variable(name: str) -> str | None:
    """Without the space around it, such as the carriage return that a saved file of variables leaves."""
    value = os.environ.get(f"THOUGHTBOX_{name}", "").strip()
    return value if value and not _UNEXPANDED.fullmatch(value) else None
