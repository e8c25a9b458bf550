"""A trial merge of two snapshots: the files that conflict, and the lines in each side's copy."""

import re
from collections import defaultdict
from typing import NamedTuple

from thoughtbox_cli.clashes.git import GitError, PrivateRepository, split
from thoughtbox_cli.clashes.snapshots import Snapshot

MAX_FILES = 20
MAX_REGIONS = 5

_HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_SUBMODULE = "160000"


class Span(NamedTuple):
    """Lines as a slice: counted from 0, without `end`. An empty one is the place where lines were removed."""

    start: int
    end: int

    def touches(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def numbers(self) -> tuple[int, int]:
        """The first and the last line, as an editor counts them."""
        return (self.start + 1, self.end) if self.end > self.start else (max(self.start, 1),) * 2


class Hunk(NamedTuple):
    old: Span
    new: Span


class Side(NamedTuple):
    """One side's part in a file's conflict, with the text of each span. Neither is given for a whole file."""

    spans: list[Span]
    texts: list[str]


class FileClash(NamedTuple):
    path: str
    ours: Side
    theirs: Side


def trial_merge(private: PrivateRepository, ours: Snapshot, theirs: Snapshot) -> list[FileClash]:
    if not (shared := set(ours.paths) & set(theirs.paths)):
        return []
    merged = private.run(
        "merge-tree", "--write-tree", "--no-messages", "-z", ours.commit, theirs.commit, ok=(0, 1)
    )
    if not merged:
        # It exits with 1 for a conflict, but also when it cannot find a commit.
        raise GitError("the trial merge gave no result")
    stages: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in split(merged)[1:]:
        details, _, path = entry.partition("\t")
        mode, blob, stage = details.split()
        if mode != _SUBMODULE:
            stages[path][stage] = blob
    clashes = []
    for path, blobs in stages.items():
        is_own = path in shared or _was_renamed(private, blobs, shared, ours, theirs)
        if is_own and (clash := _file_clash(private, path, blobs, ours, theirs)):
            clashes.append(clash)
        if len(clashes) == MAX_FILES:
            break
    return clashes


def colliding(ours: list[Hunk], theirs: list[Hunk]) -> list[tuple[Span, Span]]:
    """Where two diffs of one file change the same or adjacent lines, as a span of each side's new file."""
    groups: list[tuple[Span, tuple[list[Hunk], list[Hunk]]]] = []
    for hunk, side in sorted((hunk, side) for side, hunks in enumerate((ours, theirs)) for hunk in hunks):
        old, members = groups.pop() if groups and groups[-1][0].touches(hunk.old) else (hunk.old, ([], []))
        members[side].append(hunk)
        groups.append((Span(old.start, max(old.end, hunk.old.end)), members))
    return [(_in_new(old, one), _in_new(old, other)) for old, (one, other) in groups if one and other]


def _in_new(old: Span, hunks: list[Hunk]) -> Span:
    first, last = hunks[0], hunks[-1]
    return Span(first.new.start - (first.old.start - old.start), last.new.end + (old.end - last.old.end))


def _was_renamed(
    private: PrivateRepository, blobs: dict[str, str], shared: set[str], ours: Snapshot, theirs: Snapshot
) -> bool:
    """Git lists a conflict under the file's new name, while the other side changed it under the old one."""
    for stage, snapshot in (("2", ours), ("3", theirs)):
        if stage in blobs:
            names = "".join(f"{snapshot.commit}:{path}\n" for path in shared)
            if blobs[stage] in private.run("cat-file", "--batch-check=%(objectname)", stdin=names).split():
                return True
    return False


def _file_clash(
    private: PrivateRepository, path: str, blobs: dict[str, str], ours: Snapshot, theirs: Snapshot
) -> FileClash | None:
    base, our_blob, their_blob = map(blobs.get, "123")
    regions: list[tuple[Span, Span]] = []
    if base and our_blob and their_blob:
        regions = colliding(_diff(private, base, our_blob), _diff(private, base, their_blob))
    elif our_blob and their_blob:
        regions = list(_diff(private, our_blob, their_blob))
    if not (regions and our_blob and their_blob):
        return FileClash(path, Side([], []), Side([], []))
    # The rest are where the two bases differ.
    for side, snapshot in enumerate((ours, theirs)):
        if path in snapshot.paths:
            own = _diff(private, snapshot.base, snapshot.commit, "--", path)
            regions = [each for each in regions if any(each[side].touches(hunk.new) for hunk in own)]
    our_lines, their_lines = (
        private.run("cat-file", "blob", each).split("\n") for each in (our_blob, their_blob)
    )
    regions = [(a, b) for a, b in regions if our_lines[slice(*a)] != their_lines[slice(*b)]][:MAX_REGIONS]
    if not regions:
        return None
    return FileClash(
        path, _side([a for a, _ in regions], our_lines), _side([b for _, b in regions], their_lines)
    )


def _side(spans: list[Span], lines: list[str]) -> Side:
    return Side(spans, ["\n".join(lines[slice(*each)]) for each in spans])


def _diff(private: PrivateRepository, *what: str) -> list[Hunk]:
    # The algorithm is the one that git's merge uses.
    headers = _HUNK_HEADER.findall(private.run("diff", "--unified=0", "--histogram", *what))
    return [Hunk(_span(*each[:2]), _span(*each[2:])) for each in headers]


def _span(first: str, count: str) -> Span:
    length = int(count or 1)
    start = int(first) - 1 if length else int(first)
    return Span(start, start + length)
