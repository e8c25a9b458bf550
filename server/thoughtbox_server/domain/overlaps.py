"""Finding the unfinished problems that touch the same files or folders as a given one."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator

from thoughtbox_protocol.records import Overlap, Problem
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.problems import HAS_PATHS

MAX_OVERLAPS = 20
MAX_PATHS_PER_OVERLAP = 20

_EVERYTHING = "."
_FROM_FIRST_WILDCARD = re.compile(r"(?:^|/)[^/*?]*[*?].*", re.S)


def normalize_paths(paths: Iterable[str]) -> list[str]:
    """Normalize paths and drop duplicates. A glob pattern becomes the folder that it searches."""
    plain = (_FROM_FIRST_WILDCARD.sub("", path.strip().replace("\\", "/")) for path in paths)
    return list(dict.fromkeys(map(posixpath.normpath, plain)))


def overlaps_of(state: State, problem: Problem) -> list[Overlap]:
    return list(itertools.islice(_overlaps(state, problem), MAX_OVERLAPS)) if _paths_of(problem) else []


def _overlaps(state: State, problem: Problem) -> Iterator[Overlap]:
    ours = _paths_of(problem)
    above = {folder for path in ours for folder in _ancestors(path)}
    prefixes = ("",) if _EVERYTHING in ours else tuple(ours)
    for other in state.problems.catalog.tagged(HAS_PATHS):
        theirs = _paths_of(other)
        # A quick test first: most problems share nothing, and this avoids splitting their paths.
        if above.isdisjoint(theirs) and not any(path.startswith(prefixes) for path in theirs):
            continue
        shared = dict.fromkeys([*_inside(ours, set(theirs)), *_inside(theirs, set(ours))])
        if shared and other.id != problem.id:
            paths = list(shared)[:MAX_PATHS_PER_OVERLAP]
            yield Overlap(problem_ids=[problem.id, other.id], paths=paths, assigned_to=other.assigned_to)


def _paths_of(problem: Problem) -> list[str]:
    """The paths that its owner said it would change, and those that it has."""
    return (problem.paths or []) + (problem.changed_paths or [])


def _inside(paths: list[str], folders: set[str]) -> Iterator[str]:
    """The paths that are, or are under, one of `folders`."""
    return (path for path in paths if not folders.isdisjoint(_ancestors(path)))


def _ancestors(path: str) -> list[str]:
    """Return the path and every folder above it."""
    return [_EVERYTHING, *itertools.accumulate(path.split("/"), lambda above, name: f"{above}/{name}")]
