"""The teammate's side of a clash. The server never has code, so it is kept here for the bridge and the hooks."""

import hashlib
import json
from pathlib import Path
from typing import Any

from thoughtbox_cli.environment import private_folder

# Five notices with a hunk each must leave room in a tool's result.
MAX_HUNK_BYTES = 600
MIN_PART_BYTES = 200


def hunk_file(workspace_id: str, reader: str, author: str) -> Path:
    key = json.dumps([workspace_id, reader, author])
    return private_folder("hunks") / hashlib.sha256(key.encode()).hexdigest()[:32]


def hunk_for(notice: dict[str, Any], reader: str) -> str | None:
    """None for a notice of another kind, or if the clash is not this reader's on this machine."""
    for author in (notice.get("clash") or {}).get("agentIds", ()):
        if author != reader:
            try:
                return hunk_file(notice["workspaceId"], reader, author).read_text("utf-8", "replace")
            except OSError:
                return None
    return None


def cut_short(parts: list[str]) -> str:
    """The start of each of the first few parts, so that one long part does not hide the others."""
    shown = parts[: MAX_HUNK_BYTES // MIN_PART_BYTES]
    room, cut = MAX_HUNK_BYTES, []
    for number, part in enumerate(shown):
        share = room // (len(shown) - number)
        text = part[:share].encode(errors="replace").decode()
        while _quoted_bytes(text) > share:
            text = text[:-1]
        room -= _quoted_bytes(text)
        cut.append(text if len(text) == len(part) else f"{text}…")
    return "\n".join(cut + (["…"] if len(parts) > len(shown) else []))


def _quoted_bytes(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode())
