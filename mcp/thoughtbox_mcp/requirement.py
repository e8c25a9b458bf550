"""Whether the installed MCP SDK is one that we can use. Another package's install may have replaced it."""

import re
from importlib.metadata import PackageNotFoundError, version

OLDEST = (2, 4)


def mcp_fault() -> str | None:
    """One line with the cause and the fix, or None. It does not import the SDK, which is slow."""
    try:
        installed = version("mcp")
    except PackageNotFoundError:
        installed = "none"
    if tuple(map(int, re.findall(r"\d+", installed)[:2])) >= OLDEST:
        return None
    oldest = ".".join(map(str, OLDEST))
    return (
        f"MCP needs the package mcp {oldest} or later, and this environment has {installed}. "
        f"Run pip install 'mcp>={oldest}', or give Thoughtbox an environment of its own."
    )
