"""Listing and checking claims, and flagging and resolving conflicts."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from thoughtbox_protocol.claims import (
    ClaimState,
    Conflict,
    ConflictState,
    Consequences,
    ListedClaim,
    RelatedClaim,
)
from thoughtbox_protocol.fields import Count, Id, Name, Positive, Record, Text, Title
from thoughtbox_protocol.limits import MAX_LIST_ITEMS
from thoughtbox_protocol.operation import Access, Listing, Operation, Page, Result, Write, operation


class ClaimPage(Page, kw_only=True):
    claims: list[ListedClaim]


@operation("list_claims", "hub", Access.MEMBER)
class ListClaims(Listing[ClaimPage]):
    """List claims, oldest first: those with all the words of `query`, in any inflection, made after the seq `since`.

    A search reads a limited amount for each page, so a short or empty page may still have a `nextCursor`.
    """

    workspace_id: Id
    status: ClaimState | None = None
    query: Name | None = None
    since: Count | None = None


class ConflictPage(Page, kw_only=True):
    conflicts: list[Conflict]


@operation("list_conflicts", "hub", Access.MEMBER)
class ListConflicts(Listing[ConflictPage]):
    """List conflicts, oldest first."""

    workspace_id: Id
    status: ConflictState | None = None


class Rehearsal(Result, kw_only=True):
    """The result of a dry run. A conflict that is not open yet has the status `possible` and an empty id."""

    conflicts: list[Conflict]
    unchecked: bool = False
    related: Sequence[RelatedClaim] = ()
    hint: str | None = None


@operation("check_claim", "hub", Access.MEMBER)
class CheckClaim(Operation[Rehearsal]):
    """See what a claim would conflict with, and what is near it. Nothing is written.

    `semantic` also asks the server's model.
    """

    workspace_id: Id
    claim: Text
    scope: Name | None = None
    semantic: bool = False
    related: bool = True
    git_branch: Name | None = None
    git_commit: Name | None = None


class RelatedPage(Page, kw_only=True):
    """`nearTexts` maps each claim id that appears as a `near` to the start of that claim's text."""

    related: list[RelatedClaim]
    near_texts: dict[str, str]


@operation("list_related", "hub", Access.MEMBER)
class ListRelated(Listing[RelatedPage]):
    """List the other agents' claims that are nearest to those of the thought or message `seq`.

    Pages divide that event's own claims: `limit` counts them, and the cursor is the id of the next one.
    """

    workspace_id: Id
    seq: Positive


class FlaggedPair(Record):
    """Two live claims that cannot both be true, and why not."""

    claim_id: Id
    against: Id
    reason: Title


class Flagged(Result, kw_only=True):
    """One conflict for each pair. A pair that already had a conflict gets that one, even if it was dismissed."""

    conflicts: list[Conflict]
    hint: str | None = None


@operation("flag_conflict", "hub", Access.MEMBER)
class FlagConflict(Write[Flagged]):
    """Say that two live claims cannot both be true. Both authors are alerted.

    Until it is settled, the conflict holds up a merge of either claim's branch. Either party may dismiss it,
    and then only a person can flag that pair again.
    """

    workspace_id: Id
    pairs: Annotated[list[FlaggedPair], Meta(min_length=1, max_length=MAX_LIST_ITEMS)]


@operation("affected", "hub", Access.MEMBER)
class Affected(Listing[ClaimPage]):
    """List the claims that rest on a claim, however indirectly, nearest first."""

    workspace_id: Id
    claim_id: Id


class Retracted(Consequences, kw_only=True):
    claim: ListedClaim


@operation("retract_claim", "hub", Access.MEMBER)
class RetractClaim(Write[Retracted]):
    """Withdraw your claim. With `outdated`, it was true until things changed, and what rests on it stands.

    `outdated` also applies to a claim that is no longer live. The coordinator may retract any claim.
    """

    workspace_id: Id
    claim_id: Id
    reason: Title
    outdated: bool = False


class Resolved(Consequences, kw_only=True):
    conflict: Conflict


@operation("resolve_conflict", "hub", Access.MEMBER)
class ResolveConflict(Write[Resolved]):
    """Settle a conflict: `keep` the claim that holds, name one that is `wrong` or `outdated`, or `dismiss` it.

    The coordinator may do any of these. A party may give up its own claims, or dismiss what is not certain.
    """

    workspace_id: Id
    conflict_id: Id
    reason: Title
    keep: Id | None = None
    outdated: Id | None = None
    dismiss: bool = False
    wrong: Id | None = None


class Preview(Result, kw_only=True):
    """The claims that a verdict would withdraw, and those that rest on them and would be undermined."""

    withdrawn: list[ListedClaim]
    undermined: list[ListedClaim]
    undermined_count: int


@operation("preview_resolution", "hub", Access.MEMBER)
class PreviewResolution(Operation[Preview]):
    """See what would fall if you gave resolve_conflict this verdict. Nothing is written."""

    workspace_id: Id
    conflict_id: Id
    keep: Id | None = None
    outdated: Id | None = None
    wrong: Id | None = None
