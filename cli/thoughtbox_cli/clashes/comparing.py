"""One comparison of an agent's checkout with its teammates', through a folder that the repository's bridges share."""

import contextlib
import json
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from filelock import FileLock

from thoughtbox_cli.clashes.git import GitError, PrivateRepository, git_folders
from thoughtbox_cli.clashes.merging import FileClash, Side, trial_merge
from thoughtbox_cli.clashes.snapshots import Snapshot, take_snapshot
from thoughtbox_cli.environment import private_folder
from thoughtbox_cli.hosts.checkouts import unique_name
from thoughtbox_cli.hosts.hunks import cut_short, hunk_file
from thoughtbox_cli.hosts.posting import Fields
from thoughtbox_protocol.limits import MAX_LIST_ITEMS, MAX_TITLE_CHARS

# A teammate that acts takes its own snapshot. An older one is taken again, in case a person has changed the files.
SNAPSHOT_KEPT_S = 30
# A teammate that has finished still has work to merge, so it is compared for this long after it last acted.
TEAMMATE_KEPT_S = 24 * 3600
OWN_COMMITS_KEPT_S = 7 * 24 * 3600


class _Member(msgspec.Struct):
    workspace_id: str
    agent_id: str
    checkout: str
    first_acted: float
    last_acted: float = 0
    snapshot: Snapshot | None = None
    snapshot_taken: float = 0


class Comparer:
    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout
        self._folder = private_folder("clashes") / unique_name(git_folders(checkout)[1])
        self._folder.mkdir(exist_ok=True)
        self._merges: dict[str, tuple[tuple[Snapshot, Snapshot], list[FileClash]]] = {}
        self._has_pruned = False

    @contextlib.contextmanager
    def compare(self, workspace_id: str, agent_id: str) -> Iterator[Fields | None]:
        """The arguments of `report_changes`. Send them within the block, so that none overtakes a newer report."""
        with FileLock(self._folder / "lock"):
            members = self._read_members()
            team = {each.agent_id: each for each in members if each.workspace_id == workspace_id}
            if (me := team.pop(agent_id, None)) is None:
                members.append(me := _Member(workspace_id, agent_id, "", first_acted=time.time()))
            me.checkout, me.last_acted, me.snapshot_taken = str(self._checkout), time.time(), 0
            try:
                report = self._report(me, list(team.values()))
            finally:
                # Not msgspec's encoder, which refuses a file's name that is not UTF-8.
                (self._folder / "members").write_text(json.dumps(msgspec.to_builtins(members)))
            yield report

    def _read_members(self) -> list[_Member]:
        try:
            members = msgspec.convert(json.loads((self._folder / "members").read_bytes()), list[_Member])
        except (FileNotFoundError, ValueError):
            return []
        return [each for each in members if time.time() - each.last_acted < OWN_COMMITS_KEPT_S]

    def _report(self, me: _Member, teammates: list[_Member]) -> Fields | None:
        private = PrivateRepository(self._folder / "git", self._checkout)
        self._prune_once(private)
        if not (ours := self._snapshot_of(me, private)):
            return None
        compared, clashes = [], []
        for teammate in teammates:
            # An old git, or a teammate's broken checkout, leaves the pair to the overlap of their paths.
            with contextlib.suppress(GitError, OSError):
                if (files := self._clashing_files(private, ours, teammate)) is None:
                    continue
                _keep_hunks(me, teammate.agent_id, files)
                compared.append(teammate.agent_id)
                if files:
                    clashes.append({"agentId": teammate.agent_id, "files": [_on_the_wire(f) for f in files]})
        paths = [_printable(each) for each in ours.paths[:MAX_LIST_ITEMS]]
        return {"workspaceId": me.workspace_id, "paths": paths, "compared": compared, "clashes": clashes}

    def _clashing_files(
        self, private: PrivateRepository, ours: Snapshot, teammate: _Member
    ) -> list[FileClash] | None:
        checkout = Path(teammate.checkout)
        has_left = time.time() - teammate.last_acted > TEAMMATE_KEPT_S or not (checkout / ".git").exists()
        if has_left or checkout == self._checkout:
            return []
        if not (theirs := self._snapshot_of(teammate)):
            return None
        known = self._merges.get(teammate.agent_id)
        if known is None or known[0] != (ours, theirs):
            known = self._merges[teammate.agent_id] = (ours, theirs), trial_merge(private, ours, theirs)
        return known[1]

    def _snapshot_of(self, member: _Member, private: PrivateRepository | None = None) -> Snapshot | None:
        if abs(time.time() - member.snapshot_taken) > SNAPSHOT_KEPT_S:
            checkout, since = Path(member.checkout), time.time() - OWN_COMMITS_KEPT_S
            if (checkout / ".git").is_dir():
                # A worktree is made for a task, but the main checkout's earlier commits are the user's.
                since = max(since, int(member.first_acted))
            member.snapshot, member.snapshot_taken = None, time.time()
            member.snapshot = take_snapshot(
                private or PrivateRepository(self._folder / "git", checkout), since
            )
        return member.snapshot

    def _prune_once(self, private: PrivateRepository) -> None:
        if self._has_pruned:
            return
        self._has_pruned = True
        # Git renews the time of an object whenever a snapshot needs it again.
        for each in (*private.folder.glob("objects/??/*"), *private_folder("hunks").iterdir()):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - each.stat().st_mtime > TEAMMATE_KEPT_S:
                    each.unlink()


def _keep_hunks(me: _Member, teammate_id: str, files: list[FileClash]) -> None:
    for reader, author, sides in (
        (me.agent_id, teammate_id, [(each.path, each.theirs) for each in files]),
        (teammate_id, me.agent_id, [(each.path, each.ours) for each in files]),
    ):
        file = hunk_file(me.workspace_id, reader, author)
        if parts := [part for path, side in sides for part in _parts(path, side)]:
            (draft := file.with_suffix(".new")).write_bytes(cut_short(parts).encode())
            draft.replace(file)
        else:
            file.unlink(missing_ok=True)


def _parts(path: str, side: Side) -> list[str]:
    return [
        f"{path}:{span.numbers()[0]}\n{text if span.end > span.start else '(no lines here)'}"
        for span, text in zip(side.spans, side.texts, strict=True)
    ]


def _on_the_wire(file: FileClash) -> Fields:
    return {
        "path": _printable(file.path),
        "lines": [each.numbers() for each in file.ours.spans],
        "theirLines": [each.numbers() for each in file.theirs.spans],
    }


def _printable(path: str) -> str:
    """A file's name need not be UTF-8 nor short, and one such must not spoil the report."""
    return path.encode(errors="replace").decode()[-MAX_TITLE_CHARS:]
