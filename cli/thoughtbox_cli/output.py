"""Writing a file that appears whole or not at all, and that only its owner can read."""

import contextlib
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from thoughtbox_cli.failure import Failure
from thoughtbox_cli.terminal import safe_json
from thoughtbox_client.disk import sync_file, sync_folder

STANDARD_OUTPUT = "-"


def destination(path: str) -> str:
    return "standard output" if path == STANDARD_OUTPUT else path


@contextlib.contextmanager
def json_output(path: str) -> Iterator[Callable[[str], object]]:
    """Yields a function that writes JSON text, in UTF-8 and safe to show on a terminal."""
    try:
        with _opened(path) as file:
            yield lambda text: file.write(safe_json(text).encode())
            file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Failure(f"cannot write to {destination(path)}: {error.strerror}.", code="unwritable") from None


def _opened(path: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path == STANDARD_OUTPUT:
        return contextlib.nullcontext(sys.stdout.buffer)
    target = Path(path).expanduser()
    # A pipe or a device must not be replaced by a file.
    return target.open("wb") if target.exists() and not target.is_file() else _replacing(target.resolve())


@contextlib.contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".thoughtbox-", suffix=".partial")
    draft = Path(name)
    try:
        with _removed_if_terminated(draft), os.fdopen(descriptor, "wb") as file:
            yield file
            sync_file(descriptor)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(target.parent)


@contextlib.contextmanager
def _removed_if_terminated(draft: Path) -> Iterator[None]:
    """SIGTERM and SIGHUP end a process without running its `finally` blocks."""

    def remove_and_die(number: int, frame: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with contextlib.ExitStack() as handlers:
        for each in signal.Signals:
            # One that is ignored, as under nohup, stays so.
            is_fatal = each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL
            if is_fatal and threading.current_thread() is threading.main_thread():
                handlers.callback(signal.signal, each, signal.signal(each, remove_and_die))
        yield
