"""Choosing the active session, and listing the sessions that a caller may read: its own, and its workspaces'."""

import functools
import uuid
from collections.abc import AsyncIterator, Callable, Sequence

from thoughtbox_protocol.operations.sessions import (
    GatewayState,
    GetState,
    ListSessions,
    LoadContext,
    LoadedContext,
    Resumed,
    SessionFilters,
    SessionList,
    SessionPage,
    SessionResume,
    SessionSearch,
    StartNew,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Session
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.targets import workspaces_of
from thoughtbox_server.domain.actor import Actor
from thoughtbox_server.domain.paging import PAGE_BYTES, leading_that_fit, limit_of
from thoughtbox_server.domain.rules import Topic
from thoughtbox_server.domain.sessions import session_view
from thoughtbox_server.domain.state import State
from thoughtbox_server.storage.indexes import Active, Listed

# A connection's stage only decides which step is suggested. No call is refused over it.
INIT_COMPLETE, CIPHER_LOADED = 1, 2
_STAGES = (
    ("entry", "Call start_new or load_context, or just call thought."),
    ("init_complete", "Call cipher to learn the notation, or just call thought."),
    ("cipher_loaded", "Call thought."),
)
_FACETS = ("project", "task", "aspect", "domain")

# Takes a session's title and description as one text, and its tags.
Wanted = Callable[[str, Sequence[str]], bool]


async def get_state(context: Context, args: GetState) -> GatewayState:
    active = await context.node.indexes.active_session(context.actor.principal)
    if active is None:
        return _describe(context, [], None)
    if start := await context.node.writers[active.log_id].inspect(lambda state: state.session):
        return _describe(context, start.tags, start.session_id)
    return _describe(context, active.topic.tags if active.topic else [], None)


async def start_new(context: Context, args: StartNew) -> GatewayState:
    facets = {name: value for name in _FACETS if (value := getattr(args, name))}
    tags = tuple(f"{name}:{value}" for name, value in facets.items())
    is_hidden_from_team = bool(await workspaces_of(context.node, context.actor))
    topic = Topic(" / ".join(facets.values()), tags, is_hidden_from_team)
    await _activate(context, Active(str(uuid.uuid4()), topic))
    return _describe(context, topic.tags, None)


async def load_context(context: Context, args: LoadContext) -> LoadedContext:
    loaded = await context.read(args)
    await _activate(context, Active(context.log_id))
    return loaded


async def session_resume(context: Context, args: SessionResume) -> Resumed:
    resumed = await context.read(args)
    await _activate(context, Active(context.log_id))
    return resumed


async def list_sessions(context: Context, args: ListSessions) -> SessionPage:
    filters = args.filters or SessionFilters()
    needed = {
        f"{name}:{value}" for name in ("project", "task", "aspect") if (value := getattr(filters, name))
    }

    def wanted(text: str, tags: Sequence[str]) -> bool:
        return needed.issubset(tags) and _mentions(filters.search or "", text, tags)

    return await _page(context, wanted, args.cursor, limit_of(args, filters.limit or 20))


async def session_list(context: Context, args: SessionList) -> SessionPage:
    def wanted(text: str, tags: Sequence[str]) -> bool:
        return not args.tags or not set(args.tags).isdisjoint(tags)

    return await _page(context, wanted, args.cursor, limit_of(args, 10), 0 if args.cursor else args.offset)


async def session_search(context: Context, args: SessionSearch) -> SessionPage:
    page = await _page(context, functools.partial(_mentions, args.query), args.cursor, limit_of(args, 10))
    page.query = args.query
    return page


async def _activate(context: Context, active: Active) -> None:
    await context.node.indexes.activate(context.actor.principal, active)
    context.caller.gateway_stage = max(context.caller.gateway_stage, INIT_COMPLETE)


def _describe(context: Context, tags: Sequence[str], session_id: str | None) -> GatewayState:
    stage = context.caller.gateway_stage
    stage_name, next_step = _STAGES[stage]
    facets = {name: value for name, _, value in (tag.partition(":") for tag in tags) if name in _FACETS}
    lines = [
        f"Stage {stage} ({stage_name}).",
        *(f"{name.capitalize()}: {quote(value)}." for name, value in facets.items()),
        f"Active session: {session_id or 'none; your next thought starts one'}.",
        next_step,
    ]
    return GatewayState(
        text=" ".join(lines),
        stage=stage,
        stage_name=stage_name,
        active_session_id=session_id,
        project=facets.get("project"),
        task=facets.get("task"),
        aspect=facets.get("aspect"),
        domain=facets.get("domain"),
    )


def _mentions(words: str, text: str, tags: Sequence[str]) -> bool:
    searched = " ".join([text, *tags]).casefold()
    return all(word in searched for word in words.casefold().split())


async def _page(
    context: Context, wanted: Wanted, cursor: str | None, limit: int, skipped: int = 0
) -> SessionPage:
    found: list[Session] = []
    async for session in _latest_first(context, wanted, cursor):
        skipped -= 1
        if skipped < 0:
            found.append(session)
        if len(found) > limit:
            break
    sessions = leading_that_fit(found[:limit], PAGE_BYTES)
    has_more = len(sessions) < len(found)
    return SessionPage(
        text=f"Sessions found: {len(sessions)}{', and more follow' if has_more else ''}.",
        sessions=sessions,
        count=len(sessions),
        has_more=has_more,
        next_cursor=_cursor(sessions[-1]) if has_more else None,
    )


async def _latest_first(context: Context, wanted: Wanted, cursor: str | None) -> AsyncIterator[Session]:
    """Merge the caller's own sessions with its workspaces' sessions, newest first."""
    node = context.node

    async def shared_since(earliest: str) -> AsyncIterator[Session]:
        while shared and shared[-1].cursor > earliest:
            session = await _read_shared(context, shared.pop().log_id)
            if session and wanted(f"{session.title} {session.description}", session.tags):
                yield session

    shared = [each for each in await _shared_in_order(context) if cursor is None or each.cursor < cursor]
    async for listed, start in node.indexes.sessions(context.actor.principal, cursor):
        async for each in shared_since(listed.cursor):
            yield each
        if wanted(start.title, start.tags) and (
            session := await node.writers[listed.log_id].inspect(functools.partial(_lone_session, listed))
        ):
            yield session
    async for each in shared_since(""):
        yield each


async def _shared_in_order(context: Context) -> list[Listed]:
    """Sorted by their summaries, so that a listing loads only the workspaces on its page."""
    summaries = await context.node.summaries.of_each(await workspaces_of(context.node, context.actor))
    return sorted(Listed(each.created_at, log_id) for log_id, each in summaries.items() if each.workspace)


async def _read_shared(context: Context, log_id: str) -> Session | None:
    return await context.node.writers[log_id].inspect(functools.partial(_shared_session, context.actor))


def _shared_session(actor: Actor, state: State) -> Session | None:
    return (
        session_view(state) if state.workspace and (actor.views or actor.principal in state.members) else None
    )


def _lone_session(listed: Listed, state: State) -> Session | None:
    is_lone = state.session and not state.workspace and state.created_at == listed.created_at
    return session_view(state) if is_lone else None


def _cursor(session: Session) -> str:
    return Listed(session.created_at, session.id).cursor
