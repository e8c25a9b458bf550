"""The bridge's view of its checkout, and the thread that looks for clashes after the agent has acted."""

import contextlib
import logging
import os
import threading
import time
from pathlib import Path

from thoughtbox_cli.clashes.comparing import Comparer
from thoughtbox_cli.clashes.git import GitError, Repository, git_folders, head_of
from thoughtbox_cli.hosts.agent import ACTED, note_acted
from thoughtbox_cli.hosts.agent_state import IDENTITY, AgentState
from thoughtbox_cli.hosts.hunks import hunk_for
from thoughtbox_cli.hosts.posting import Fields, NoAnswer, post
from thoughtbox_protocol.limits import MAX_NAME_CHARS

POLL_S = 0.2

logger = logging.getLogger("thoughtbox_client")


class WatchedCheckout:
    """A `Checkout` for the bridge. No method waits for git."""

    def __init__(self, root: Path, state: AgentState) -> None:
        self._root = root
        self._state = state
        self._is_off = False
        self._last_failure = ""

    def start(self) -> None:
        if (git_folders(self._root)[0] / "HEAD").exists():
            self.note_acted()
            threading.Thread(target=self._watch, name="clashes", daemon=True).start()

    def note_acted(self) -> None:
        note_acted(self._state)

    def head(self) -> tuple[str | None, str | None]:
        branch, commit = (None, None) if self._is_off else head_of(self._root)
        # A name that the server would refuse must not fail the agent's call.
        return (branch[:MAX_NAME_CHARS] if branch and branch.isprintable() else None), commit

    def relative(self, path: str) -> str:
        if Path(path).is_absolute():
            # The root has its links resolved, and the agent may know it by another name.
            for each in (os.path.normpath, os.path.realpath):
                with contextlib.suppress(ValueError, OSError):
                    return Path(each(path)).relative_to(self._root).as_posix()
        return path

    def hunk_for(self, notice: Fields, reader: str) -> str | None:
        return hunk_for(notice, reader)

    def _watch(self) -> None:
        comparer = None
        # Before the first call, which would otherwise carry the branch and commit.
        with contextlib.suppress(GitError):
            self._is_off = Repository(self._root).is_switched_off()
        while True:
            began = time.monotonic()
            if (self._state.folder / ACTED).exists() and (identity := self._state.read(IDENTITY)):
                try:
                    self._state.erase(ACTED)
                    self._is_off = Repository(self._root).is_switched_off()
                    if identity["home"] and not self._is_off:
                        comparer = comparer or Comparer(self._root)
                        _report(comparer, identity)
                except (GitError, NoAnswer, OSError) as failure:
                    if str(failure) != self._last_failure:
                        self._last_failure = str(failure)
                        logger.warning("Could not look for clashes: %s", failure)
            # In a repository where git is slow, rest for as long as it worked.
            time.sleep(max(POLL_S, time.monotonic() - began))


def _report(comparer: Comparer, identity: Fields) -> None:
    with comparer.compare(identity["home"], identity["agentId"]) as report:
        if report:
            post(identity["urls"], identity["token"], "report_changes", **report)
