"""A user's file, read so that it can be written back as it was saved: encoding, mark, line ends and mode."""

import json
import os
import re
import shutil
from pathlib import Path

from thoughtbox_cli.failure import Failure


class ConfigFile:
    """`text` has "\\n" for the file's line ending, and is empty if there is no file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            data = path.read_bytes() if path.exists() else b""
            self.encoding = json.detect_encoding(data)  # serves for TOML too, which also starts with ASCII
            # Bytes of some older encoding pass through untouched, since all that we add is ASCII.
            text = data.decode(self.encoding, "surrogateescape")
        except OSError as error:
            raise Failure(f"cannot read {path}: {error.strerror}.") from None
        except UnicodeError:
            text = "\0"
        if "\0" in text:
            raise Failure(f"{path} is not text in an encoding that it declares. Save it as UTF-8.")
        endings = set(re.findall(r"\r\n|\r|\n", text))
        self._line_end = endings.pop() if len(endings) == 1 else "\n"
        self.text = text.replace(self._line_end, "\n")

    def write(self, text: str) -> None:
        """With no text, the file goes."""
        try:
            if text or self.path.is_symlink():
                self._replace(text.replace("\n", self._line_end).encode(self.encoding, "surrogateescape"))
            else:
                self.path.unlink()
        except OSError as error:
            raise Failure(f"cannot write {self.path}: {error.strerror}.") from None

    def _replace(self, data: bytes) -> None:
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{target.name}.{os.getpid()}")
        try:
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
