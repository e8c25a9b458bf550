"""Making a write survive a power cut, on each operating system."""

import contextlib
import os
import sys
from pathlib import Path


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # On macOS, fsync stops at the drive's cache. Some file systems refuse this stronger call.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a new file's name durable too. Windows, and some file systems, cannot."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_file(descriptor)
        finally:
            os.close(descriptor)
