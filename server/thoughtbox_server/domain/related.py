"""Showing a writer the teammates' claims that are most similar to its own. Nothing here is stored."""

from collections.abc import Iterable
from itertools import groupby, takewhile

from thoughtbox_protocol.claims import Checked, RelatedClaim
from thoughtbox_protocol.errors import InvalidArgs
from thoughtbox_protocol.operations.claims import ListRelated, RelatedPage
from thoughtbox_protocol.plain import quote
from thoughtbox_reasoning import ledger
from thoughtbox_reasoning.text import clip
from thoughtbox_server.domain.paging import LIST_BYTES, leading_that_fit, limit_of, take_page
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State

# A git branch and commit.
Commit = tuple[str | None, str | None]

MAX_TEXT_CHARS = 500
MAX_REASON_CHARS = 200
MAX_NEAR_CHARS = 80

RELATED_HINT = (
    "Compare each claim in related with your own. If both cannot be true, call flag_conflict "
    "{pairs: [{claimId: its near, against: its claimId, reason}]}, even if you are sure of yours: its author "
    "does not know. If both can be true, do nothing."
)
UNRECORDED_HINT = (
    "If a claim in related and yours cannot both be true, record yours, and then call flag_conflict."
)


def add_related(state: State, result: Checked, *, wanted: bool) -> None:
    """Fill in a write's `related`. This runs after the result is saved for retries, so the list is not stored."""
    result.related = []
    if not (wanted and result.claims):
        return
    found = state.claims.ledger.related_to(claim.claim_id for claim in result.claims)
    if found:
        result.related = leading_that_fit(related_views(state, found), LIST_BYTES)
        result.hint = f"{RELATED_HINT} {result.hint}" if result.hint else RELATED_HINT
    if len(result.related) < len(found):
        seq, cursor = result.claims[0].seq, found[len(result.related)].near.claim_id
        result.warnings.append(f'related was cut; call list_related {{seq: {seq}, cursor: "{cursor}"}}.')


def list_related(state: State, call: Call, args: ListRelated) -> RelatedPage:
    claim_ledger = state.claims.ledger
    onwards = (claim for _, claim in claim_ledger.numbered_claims(after_seq=args.seq - 1))
    ids = [claim.claim_id for claim in takewhile(lambda claim: claim.source.seq == args.seq, onwards)]
    if args.cursor not in (None, *ids):
        raise InvalidArgs(
            f"{quote(args.cursor)} is not a claim of that event.",
            "Pass the nextCursor of the last page, or leave cursor out.",
            argument="cursor",
        )
    start = ids.index(args.cursor) if args.cursor else 0
    by_near = groupby(related_views(state, claim_ledger.related_to(ids)), lambda each: each.near)
    groups = ((ids.index(near), list(group)) for near, group in by_near)
    page, following = take_page((each for each in groups if each[0] >= start), limit_of(args))
    return RelatedPage(
        related=[each for group in page for each in group],
        near_texts={
            group[0].near: clip(claim_ledger.claim(group[0].near).text, MAX_NEAR_CHARS) for group in page
        },
        next_cursor=following and ids[int(following)],
    )


def related_views(
    state: State, found: Iterable[ledger.Related], unrecorded_at: Commit = (None, None)
) -> Iterable[RelatedClaim]:
    for claim, near, _ in found:
        ours = (near.source.git_branch, near.source.git_commit) if near.claim_id else unrecorded_at
        theirs = (claim.source.git_branch, claim.source.git_commit)
        git_branch, git_commit = (None, None) if theirs == ours else theirs
        yield RelatedClaim(
            claim_id=claim.claim_id,
            kind=claim.kind,
            text=clip(state.claims.ledger.assertion(claim), MAX_TEXT_CHARS),
            reason=claim.reason and clip(claim.reason, MAX_REASON_CHARS),
            by=state.members.signature(claim.source.principal),
            near=near.claim_id or clip(near.text, MAX_REASON_CHARS),
            git_branch=git_branch,
            git_commit=git_commit,
        )
