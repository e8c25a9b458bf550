"""Changes in agents' worktrees, which the bridge reports. The server never sees code."""

from typing import Annotated

from msgspec import Meta

from thoughtbox_protocol.fields import Id, Names, Path, Record
from thoughtbox_protocol.limits import MAX_LIST_ITEMS
from thoughtbox_protocol.operation import Access, Listing, Page, Result, Write, operation
from thoughtbox_protocol.records import Clash, ClashingFile


class FailedMerge(Record):
    """The caller's work would not merge with that of the teammate `agentId`. Each file's `lines` are the caller's."""

    agent_id: Id
    files: Annotated[list[ClashingFile], Meta(max_length=MAX_LIST_ITEMS)]


class Reported(Result, kw_only=True):
    """`clashes` are the caller's open ones."""

    clashes: list[Clash]


@operation("report_changes", "hub", Access.MEMBER, background=True)
class ReportChanges(Write[Reported]):
    """Report the files that you changed, and the outcome of trial merges with your teammates' worktrees.

    A clash opens once for a pair, and ends when the teammate is in `compared` and not in `clashes`. `paths` become
    the `changedPaths` of your problems in progress, and raise overlaps with teammates who were not compared.
    """

    workspace_id: Id
    paths: Annotated[list[Path], Meta(max_length=MAX_LIST_ITEMS)]
    compared: Names | None = None
    clashes: Annotated[list[FailedMerge], Meta(max_length=MAX_LIST_ITEMS)] | None = None


class ClashPage(Page, kw_only=True):
    clashes: list[Clash]


@operation("list_clashes", "hub", Access.MEMBER)
class ListClashes(Listing[ClashPage]):
    """List the pairs of agents whose code would not merge now, oldest first."""

    workspace_id: Id
