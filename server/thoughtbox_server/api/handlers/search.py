"""Searching a workspace."""

import asyncio
import itertools
import re
from collections.abc import Sequence

from thoughtbox_protocol.errors import InvalidArgs
from thoughtbox_protocol.operations.search import HitPage, Search
from thoughtbox_protocol.plain import quote
from thoughtbox_reasoning.retrieval import terms
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.long_poll import LongPoll
from thoughtbox_server.domain.actor import ADMIN_PREFIX
from thoughtbox_server.domain.paging import PAGE_BYTES, limit_of
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.thoughts import find_chain
from thoughtbox_server.search import hits
from thoughtbox_server.search.index import ADMIN, tag
from thoughtbox_server.search.indexes import LiveIndex
from thoughtbox_server.search.ranking import Match, SearchQuery, deduplicated, ranked
from thoughtbox_server.storage.damage import event_of

DEFAULT_HITS = 10
# This many fit in a frame, whatever their snippets and names.
MAX_HITS = 200
# After this the search becomes a long poll, so that it does not block the connection's later requests.
INLINE_TIMEOUT_S = 0.1
# After this it answers from what has been indexed, before the caller's own timeout.
INDEX_TIMEOUT_S = 20.0

# How many hits came before, and the seq of the first page, so that later writes do not shift the pages.
_CURSOR = re.compile(r"([0-9]{1,9})-([0-9]{1,11})")


async def search(context: Context, args: Search) -> HitPage | LongPoll:
    tags = await context.query(args, _filters)
    index = context.node.search_indexes[context.log_id]
    update = index.update(context.position)

    async def answer() -> HitPage:
        await asyncio.wait([update], timeout=INDEX_TIMEOUT_S)
        if update.done():
            update.result()
        else:
            context.warnings.append(
                f"Only the first {index.position.seq:,} of {context.position.seq:,} events were searched: "
                "the index is still being built. Search again soon."
            )
        return await _page(context, args, index, tags)

    await asyncio.wait([update], timeout=INLINE_TIMEOUT_S)
    return await answer() if update.done() else LongPoll(answer)


async def draft_hits(context: Context, index: LiveIndex, matches: Sequence[Match]) -> list[hits.Draft]:
    """Draft hits for the leading matches, as many as have their events within one page."""
    if not matches:
        return []
    seqs = [match.location.seq for match in matches]
    entries = await context.node.stores.logs.fetch(context.log_id, seqs, PAGE_BYTES, within=index.position)
    return await index.run(
        lambda built: [
            hits.draft(built, match, event_of(entry)) for match, entry in zip(matches, entries, strict=False)
        ]
    )


async def _page(context: Context, args: Search, index: LiveIndex, tags: list[str]) -> HitPage:
    start, up_to_seq = _parse_cursor(args.cursor) or (0, min(index.position.seq, context.position.seq))
    query, limit = (
        SearchQuery(terms(args.query), tags, up_to_seq),
        min(limit_of(args, DEFAULT_HITS), MAX_HITS),
    )
    if not query.terms:
        context.warnings.append(
            "The query has no word to look for: symbols and words like 'the' are ignored."
        )
    matches = await index.run(
        lambda built: list(itertools.islice(deduplicated(ranked(built, query)), start, start + limit + 1))
    )
    drafts = await draft_hits(context, index, matches[:limit])
    # Access is checked again, since the caller may have been removed while the index was built.
    found = await context.query(args, lambda state, call, args: hits.complete(state, drafts))
    # An event that has gone from a damaged log is stepped over.
    taken = max(len(drafts), 1)
    return HitPage(hits=found, next_cursor=f"{start + taken}-{up_to_seq}" if len(matches) > taken else None)


def _parse_cursor(cursor: str | None) -> tuple[int, int] | None:
    if cursor is None:
        return None
    if parts := _CURSOR.fullmatch(cursor):
        return int(parts[1]), int(parts[2])
    raise InvalidArgs(
        f"{quote(cursor)} is not a cursor of a search.",
        "Pass the nextCursor of the last page, or leave cursor out.",
        argument="cursor",
    )


def _filters(state: State, call: Call, args: Search) -> list[str]:
    wanted = {
        "kind": args.kind,
        "agent": args.agent and _author(state, args.agent),
        "branch": args.branch_id and find_chain(state, args.branch_id).name,
    }
    return [tag(field, value) for field, value in wanted.items() if value]


def _author(state: State, named: str) -> str:
    """The id to filter by. Former members count too, since what they wrote remains."""
    members, handle = state.members, named.removeprefix("@").lower()
    departed = (each for each in members.left_at_seq if named == each or handle == members.handle_of(each))
    if agent_id := next(departed, None):
        return agent_id
    if handle in (ADMIN, members.signature(ADMIN_PREFIX)) and not members.with_handle(handle):
        return ADMIN
    return members.named(named).agent_id
