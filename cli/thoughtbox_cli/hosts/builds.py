"""Telling one installed Thoughtbox from another, so that a server from before an upgrade is noticed."""

import hashlib
import re
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

_SERVER_PACKAGES = ("thoughtbox_server", "thoughtbox_mcp", "thoughtbox_protocol", "thoughtbox_reasoning")


class Build(NamedTuple):
    """`digest` covers the server's files, since an install from git changes them and not the version."""

    version: str
    digest: str

    @classmethod
    def installed(cls) -> "Build":
        digest = hashlib.sha256()
        for package in _SERVER_PACKAGES:
            for file in sorted(Path(str(files(package))).rglob("*")):
                if file.is_file() and "__pycache__" not in file.parts:
                    digest.update(file.read_bytes())
        return cls(version("thoughtbox"), digest.hexdigest())

    def replaces(self, other: "Build") -> bool:
        """Never a later version, which may have stored what this one cannot read."""
        return self != other and not is_older(self.version, other.version)


def is_older(one: str, other: str) -> bool:
    return _numbers(one) < _numbers(other)


def _numbers(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", text)[:3]]


# The release that recorded no build, and named no version in hello.
FIRST_RELEASE = Build("0.1.0", "")
