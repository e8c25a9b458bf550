"""What agents' bridges report of their worktrees: the files that they changed, and merges that would fail."""

from msgspec.structs import replace

from thoughtbox_protocol import events
from thoughtbox_protocol.errors import Forbidden
from thoughtbox_protocol.operations.clashes import ClashPage, ListClashes, ReportChanges, Reported
from thoughtbox_protocol.records import Clash, ClashingFile
from thoughtbox_server.domain.overlaps import overlaps_of
from thoughtbox_server.domain.paging import LIST_BYTES, Window, leading_that_fit, take_page
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.clashes import OPEN

# A clash rides on notices, several to a result, so it keeps only its first files and lines.
MAX_FILES = 20
MAX_RANGES_PER_FILE = 10
MAX_FILES_BYTES = 1000


def report_changes(state: State, call: Call, args: ReportChanges) -> Decision[Reported]:
    me = call.actor.principal
    if me not in state.members:
        raise Forbidden("Only a member has changes to report.", "Call register, then join_workspace.")
    # A teammate may have left since the bridge looked, and that must not spoil the rest of the report.
    failed = {
        each.agent_id: _bounded(each.files)
        for each in args.clashes or ()
        if each.agent_id != me and each.agent_id in state.members
    }
    compared = {*(args.compared or ()), *failed}
    standing = {other_party(each, me): each for each in state.clashes.open_of(me)}
    for teammate, files in failed.items():
        yield from _open_or_update(state, call, standing.get(teammate), teammate, files)
    for teammate, clash in standing.items():
        if teammate in compared and teammate not in failed:
            yield events.ClashEnded(replace(clash, status="ended"))
    yield from _record_paths(state, call, sorted(set(args.paths)), compared)
    return Reported(clashes=leading_that_fit(state.clashes.open_of(me), LIST_BYTES))


def list_clashes(state: State, call: Call, args: ListClashes) -> ClashPage:
    start, limit = Window.of(args)
    clashes, next_cursor = take_page(state.clashes.catalog.numbered(OPEN, start), limit)
    return ClashPage(clashes=clashes, next_cursor=next_cursor)


def end_clashes_of(state: State, agent_id: str) -> Decision[None]:
    for clash in list(state.clashes.open_of(agent_id)):
        yield events.ClashEnded(replace(clash, status="ended"))


def other_party(clash: Clash, agent_id: str) -> str:
    return clash.agent_ids[clash.agent_ids[0] == agent_id]


def describe(clash: Clash, reader_id: str) -> tuple[str, str]:
    """Return the teammate's handle, and the files with the lines of the reader's own copy."""
    is_first = clash.agent_ids[0] == reader_id
    places = []
    for file in clash.files:
        ranges = file.lines if is_first else file.their_lines
        lines = ",".join(str(first) if last <= first else f"{first}-{last}" for first, last in ranges)
        places.append(f"{file.path}:{lines}" if lines else file.path)
    return clash.handles[is_first], "; ".join(places)


def _bounded(files: list[ClashingFile]) -> list[ClashingFile]:
    cut = (
        replace(
            each, lines=each.lines[:MAX_RANGES_PER_FILE], their_lines=each.their_lines[:MAX_RANGES_PER_FILE]
        )
        for each in sorted(files, key=lambda each: each.path)[:MAX_FILES]
    )
    return leading_that_fit(cut, MAX_FILES_BYTES)


def _open_or_update(
    state: State, call: Call, standing: Clash | None, teammate: str, files: list[ClashingFile]
) -> Decision[None]:
    pair = [call.actor.principal, teammate]
    handles = [state.members[each].handle for each in pair]
    if standing is None:
        yield events.ClashDetected(
            Clash(
                clash_id=call.new_id(),
                agent_ids=pair,
                handles=handles,
                files=files,
                status="open",
                detected_at=call.now,
            )
        )
    # Lines move with every edit, so only a change of files is worth an event.
    elif [each.path for each in files] != [each.path for each in standing.files]:
        yield events.ClashUpdated(replace(standing, agent_ids=pair, handles=handles, files=files))


def _record_paths(state: State, call: Call, paths: list[str], compared: set[str]) -> Decision[None]:
    for before in list(state.problems.in_progress(call.actor.principal)):
        if (before.changed_paths or []) == paths:
            continue
        known = {each.problem_ids[1] for each in overlaps_of(state, before)}
        problem = replace(before, changed_paths=paths or None, updated_at=call.now)
        yield events.ProblemUpdated(problem)
        # Where a trial merge was made, it has said more than a shared file can.
        for overlap in overlaps_of(state, problem):
            if overlap.problem_ids[1] not in known and overlap.assigned_to not in {
                *compared,
                problem.assigned_to,
            }:
                yield events.OverlapDetected(replace(overlap, observed=True))
