"""Reading the folder in which the TypeScript Thoughtbox stores a session: a manifest, and a file for each thought."""

import json
import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.files import read_lines

MANIFEST = "manifest.json"

T = TypeVar("T")


class _Manifest(msgspec.Struct, rename="camel"):
    id: str
    version: str
    thought_files: list[str]
    branch_files: dict[str, list[str]] = {}
    metadata: dict[str, Any] = {}


def as_session_json(folder: Path) -> str:
    """The session, in the form in which it would be exported."""
    if not os.path.exists(folder / MANIFEST):  # noqa: PTH110 - Path's raises if it may not look
        raise Failure(
            f"{folder} is a folder with no {MANIFEST}. Name a file, or the folder of one session.",
            code="unreadable",
        )
    manifest = _read(folder / MANIFEST, _Manifest)
    nodes = [_node(folder, Path(name), None) for name in manifest.thought_files]
    for branch, names in manifest.branch_files.items():
        nodes += [_node(folder, Path("branches", branch, name), branch) for name in names]
    session = manifest.metadata | {"id": manifest.id}
    return json.dumps({"version": manifest.version, "session": session, "nodes": nodes})


def _node(folder: Path, file: Path, branch: str | None) -> dict[str, Any]:
    if file.is_absolute() or ".." in file.parts or "\0" in str(file):
        raise Failure(f"{folder / MANIFEST} lists {file}, which is not in its folder.", code="unreadable")
    stored = _read(folder / file, dict[str, Any])
    # Early releases stored the thought alone, with no node around it.
    return {"data": stored.get("data", stored), "branchId": branch, "file": file.as_posix()}


def _read(file: Path, kind: type[T]) -> T:
    try:
        return msgspec.convert(json.loads("".join(read_lines(str(file)))), kind)
    except (ValueError, RecursionError) as error:
        raise Failure(f"{file} is not a whole file of a session: {error}.", code="unreadable") from None
