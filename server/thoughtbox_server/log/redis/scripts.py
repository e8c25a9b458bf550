"""The Lua scripts. Each declares its flags, so that Redis refuses it whole rather than halfway."""

import functools
import hashlib
import re
from importlib.resources import files

_INCLUDE = re.compile(r"^-- include (\w+)\.lua$", re.MULTILINE)


@functools.cache
def source_of(name: str) -> str:
    """Redis has no `require`, so a line `-- include NAME.lua` stands for that file."""
    text = files(__package__).joinpath("lua", f"{name}.lua").read_text("utf-8")
    return _INCLUDE.sub(lambda line: source_of(line[1]), text)


@functools.cache
def digest_of(name: str) -> str:
    return hashlib.sha1(source_of(name).encode(), usedforsecurity=False).hexdigest()
