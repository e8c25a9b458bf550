"""The server's own logging: plain text on a terminal, and otherwise one JSON object per line."""

import json
import logging
import sys
import traceback
from typing import Any

from thoughtbox_server.domain.timestamps import timestamp


def set_up_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainText() if sys.stderr.isatty() else _Json())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("thoughtbox_server").setLevel(logging.INFO)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class _PlainText(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        return (
            "{time} {level} {logger}: {message}".format_map(fields) + f"\n{fields.get('error', '')}".rstrip()
        )


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = {
        "time": timestamp(int(record.created * 1000)),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage(),
    }
    if error := record.exc_info and record.exc_info[1]:
        # The traceback and type, but not the exception's message, which may quote a thought or a secret.
        frames = "".join(traceback.format_tb(error.__traceback__))
        fields["error"] = f"Traceback (most recent call last):\n{frames}{type(error).__name__}"
    return fields
