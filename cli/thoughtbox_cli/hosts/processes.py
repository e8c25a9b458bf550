"""Finding the host: the process that started an agent's bridge and its hooks.

Linux is asked through /proc, which saves each hook the import of psutil.
"""

import os
import sys
from pathlib import Path

MAX_LAUNCHERS = 8

_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "busybox", "cmd", "powershell", "pwsh")
_LAUNCHERS = frozenset((*_SHELLS, "env", "timeout", "uv", "uvx", "pipx", "thoughtbox"))


def host_pid() -> int:
    """Our nearest ancestor that is not just a shell or a launcher."""
    pid = os.getppid()
    for _ in range(MAX_LAUNCHERS):
        parent = _parent_if_launcher(pid)
        if parent <= 1:
            break
        pid = parent
    return pid


def is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        import psutil

        # On Windows, signal 0 is Ctrl+C.
        return bool(psutil.pid_exists(pid))
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _parent_if_launcher(pid: int) -> int:
    """0 if the process is no launcher, or cannot be inspected."""
    if sys.platform == "linux":
        try:
            start, _, rest = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
        except OSError:
            return 0
        return int(rest.split()[1]) if start.partition("(")[2] in _LAUNCHERS else 0
    import psutil

    try:
        process = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only starts the real one.
        is_redirector = sys.platform == "win32" and Path(process.exe()) == Path(sys.executable)
        is_launcher = is_redirector or process.name().lower().removesuffix(".exe") in _LAUNCHERS
        return int(process.ppid()) if is_launcher else 0
    except psutil.Error:
        return 0
