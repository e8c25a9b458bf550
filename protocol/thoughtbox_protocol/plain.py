"""Reject input values that some codec, store or client could not represent, and quote values in errors."""

import math
import re

from thoughtbox_protocol.errors import InvalidArgs, TooLarge
from thoughtbox_protocol.limits import MAX_INTEGER, MAX_NESTING

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_QUOTED_CHARS = 60


def quote(text: object) -> str:
    """Show a caller's value in a message: short, on one line, and safe to encode."""
    shown = repr(text[: _QUOTED_CHARS + 1] if isinstance(text, str) else text)
    return shown if len(shown) <= _QUOTED_CHARS + 2 else f"{shown[:_QUOTED_CHARS]}…"


def check_plain(value: object, argument: str, depth: int = 1) -> None:
    """Raise unless JSON can hold the value exactly: text, finite numbers, booleans, null, lists and maps."""
    if depth > MAX_NESTING:
        raise TooLarge(f"{argument} nests more than {MAX_NESTING} deep.", "Flatten it.", argument=argument)
    if type(value) is dict:
        for name, item in value.items():
            check_plain(name, argument, depth)
            check_plain(item, argument, depth + 1)
    elif type(value) is list:
        for item in value:
            check_plain(item, argument, depth + 1)
    elif fault := fault_in(value):
        raise InvalidArgs(
            f"{argument} holds {fault}.", "Remove it, or spell it out as ordinary text.", argument=argument
        )


def fault_in(scalar: object) -> str | None:
    """Describe what makes a scalar unacceptable, or return None."""
    if isinstance(scalar, str):
        if found := _UNSTORABLE.search(scalar):
            kind = "a NUL character" if found[0] == "\0" else "half of a surrogate pair"
            return f"{kind} at offset {found.start()}"
        return None
    if isinstance(scalar, int):
        return f"an integer beyond ±{MAX_INTEGER}" if abs(scalar) > MAX_INTEGER else None
    if isinstance(scalar, float):
        return None if math.isfinite(scalar) else "a number that is not finite"
    return None if scalar is None else "binary data or a msgpack extension"
