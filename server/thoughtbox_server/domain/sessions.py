"""Queries on a whole session: reading it, resuming it, and analysing its structure.

The analyses use counts that the state keeps up to date, and read no thoughts.
"""

from collections.abc import Sequence

from thoughtbox_protocol.events import Event
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_protocol.operations.sessions import (
    BranchShape,
    CognitiveLoad,
    DeepAnalysis,
    DeepAnalysisResult,
    GetStructure,
    LoadContext,
    LoadedContext,
    MainChain,
    Patterns,
    Resumed,
    SessionAnalysis,
    SessionAnalyze,
    SessionFacts,
    SessionGet,
    SessionQuality,
    SessionResume,
    SessionShape,
    Span,
    Structure,
    WholeSession,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.records import Session, Thought
from thoughtbox_server.domain.authors import signer
from thoughtbox_server.domain.cache import until_next_event
from thoughtbox_server.domain.paging import Window
from thoughtbox_server.domain.rules import Call, Fetch
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import MAIN, Chain
from thoughtbox_server.domain.thoughts import DEFAULT_LAST
from thoughtbox_server.domain.timestamps import milliseconds

MAX_DESCRIPTION_CHARS = 1000

MINUTE_MS = 60_000
MAX_BRANCHES_PER_PAGE = 400


def load_context(state: State, call: Call, args: LoadContext) -> Fetch[LoadedContext]:
    session, signed = session_view(state), signer(state)

    def build(newest_first: Sequence[Event]) -> LoadedContext:
        thoughts = signed(reversed(newest_first))
        return LoadedContext(text=_now_active(session), session=session, thoughts=thoughts)

    return Fetch([step.seq for step in reversed(state.thoughts.main.steps[-DEFAULT_LAST:])], build)


def session_resume(state: State, call: Call, args: SessionResume) -> Fetch[Resumed]:
    session, signed = session_view(state), signer(state)

    def build(found: Sequence[Event]) -> Resumed:
        return Resumed(
            success=True,
            session_id=session.id,
            session=session,
            thought_count=session.thought_count,
            last_thought=signed(found)[0] if found else None,
            message=_now_active(session),
        )

    return Fetch([step.seq for step in state.thoughts.main.steps[-1:]], build)


def session_get(state: State, call: Call, args: SessionGet) -> Fetch[WholeSession]:
    session, total = session_view(state), len(state.thoughts.in_order)
    window, signed = Window.of(args, default_limit=MAX_PAGE_ITEMS), signer(state)

    def build(found: Sequence[Event]) -> WholeSession:
        main: list[Thought] = []
        branches: dict[str, list[Thought]] = {}
        for thought in signed(found):
            (branches.setdefault(thought.branch_id, []) if thought.branch_id else main).append(thought)
        next_cursor = window.next_cursor(len(found), total)
        return WholeSession(session=session, thoughts=main, branches=branches, next_cursor=next_cursor)

    return Fetch([step.seq for step in window.cut(state.thoughts.in_order)], build)


def get_structure(state: State, call: Call, args: GetStructure) -> Structure:
    thoughts, window = state.thoughts, _window(args)
    numbers = thoughts.main.sorted_numbers
    return Structure(
        session_id=state.log_id,
        total_thoughts=len(thoughts.in_order),
        main_chain=MainChain(
            length=len(numbers), head=numbers[0] if numbers else None, tail=numbers[-1] if numbers else None
        ),
        branches={branch.name: _shape(branch) for branch in window.cut(thoughts.branches)},
        branch_count=len(thoughts.branches),
        revisions=list(window.cut(thoughts.revisions)),
        revision_count=len(thoughts.revisions),
        next_cursor=window.next_cursor(window.limit, max(len(thoughts.branches), len(thoughts.revisions))),
    )


def deep_analysis(state: State, call: Call, args: DeepAnalysis) -> DeepAnalysisResult:
    thoughts, session, total = state.thoughts, session_view(state), len(state.thoughts.in_order)
    result = DeepAnalysisResult(session_id=session.id, analysis_type=args.analysis_type, timestamp=call.now)
    if args.analysis_type in ("patterns", "full"):
        result.patterns = Patterns(
            total_thoughts=total,
            revision_count=len(thoughts.revisions),
            branch_count=len(thoughts.branches),
            average_thought_length=round(thoughts.total_chars / max(total, 1)),
        )
    if args.analysis_type in ("cognitive_load", "full"):
        result.cognitive_load = CognitiveLoad(
            complexity_score=min(100, 5 * total + 10 * len(session.tags)),
            depth_indicator=_highest_number(state),
            breadth_indicator=bool(thoughts.main.steps) + len(thoughts.branches),
        )
    if args.analysis_type in ("decision_points", "full"):
        window = _window(args)
        result.decision_points = list(window.cut(thoughts.decision_points))
        result.next_cursor = window.next_cursor(window.limit, len(thoughts.decision_points))
    if args.options and args.options.include_timeline:
        estimate = f"{round(_duration_ms(state) / MINUTE_MS)} minutes"
        result.timeline = Span(
            created_at=session.created_at, updated_at=session.updated_at, duration_estimate=estimate
        )
    return result


def session_analyze(state: State, call: Call, args: SessionAnalyze) -> SessionAnalysis:
    thoughts, session, duration_ms = state.thoughts, session_view(state), _duration_ms(state)
    total = len(thoughts.in_order)
    return SessionAnalysis(
        session_id=session.id,
        metadata=SessionFacts(
            title=session.title,
            tags=session.tags,
            thought_count=total,
            branch_count=len(thoughts.branches),
            revision_count=len(thoughts.revisions),
            duration=duration_ms,
            created_at=session.created_at,
            last_updated_at=session.updated_at,
        ),
        structure=SessionShape(
            linearity_score=round(1 - len(thoughts.decision_points) / max(total, 1), 2),
            revision_rate=round(len(thoughts.revisions) / max(total, 1), 2),
            max_depth=_max_depth(state),
            thought_density=round(total * MINUTE_MS / max(duration_ms, MINUTE_MS), 2),
        ),
        quality=SessionQuality(
            # There is no operation that asks for a critique; the field is kept for clients that read it.
            critique_requests=0,
            has_convergence=bool(thoughts.branches) and thoughts.in_order[-1].chain == MAIN,
            is_complete=thoughts.is_complete,
        ),
    )


def session_view(state: State) -> Session:
    assert state.session is not None
    return Session(
        id=state.log_id,
        title=state.session.title,
        description=state.workspace.description[:MAX_DESCRIPTION_CHARS] if state.workspace else None,
        tags=state.session.tags,
        thought_count=len(state.thoughts.main.steps),
        branch_count=len(state.thoughts.branches),
        created_at=state.created_at,
        updated_at=state.updated_at,
        # A read writes nothing, so the last access on record is the last write.
        last_accessed_at=state.updated_at,
    )


def _now_active(session: Session) -> str:
    return (
        f"The session {quote(session.title)} is active, with {session.thought_count} thoughts on its main chain "
        f"and {session.branch_count} branches. Call thought to go on."
    )


def _window(args: GetStructure | DeepAnalysis) -> Window:
    window = Window.of(args)
    return window._replace(limit=min(window.limit, MAX_BRANCHES_PER_PAGE))


def _shape(branch: Chain) -> BranchShape:
    numbers = branch.sorted_numbers
    return BranchShape(
        forks=branch.fork_number,
        parent=branch.parent_branch,
        range=(numbers[0], numbers[-1]),
        length=len(numbers),
    )


@until_next_event
def _highest_number(state: State) -> int:
    chains = (state.thoughts.main, *state.thoughts.branches)
    return max((chain.sorted_numbers[-1] for chain in chains if chain.steps), default=0)


def _max_depth(state: State) -> int:
    """The main chain is 1 deep, a branch of it 2, a branch of that 3."""
    depths = {MAIN: 1}
    for branch in state.thoughts.branches:
        depths[branch.name] = depths[branch.parent_branch or MAIN] + 1
    return max(depths.values())


def _duration_ms(state: State) -> int:
    return max(milliseconds(state.updated_at) - milliseconds(state.created_at), 0)
