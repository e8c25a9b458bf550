"""Exporting a session as Markdown, cipher notation or JSON."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from thoughtbox_protocol.events import Event
from thoughtbox_protocol.limits import MAX_PAGE_ITEMS
from thoughtbox_protocol.operations.sessions import Export, SessionExport
from thoughtbox_protocol.records import Session, Thought
from thoughtbox_reasoning.markdown import markdown_text
from thoughtbox_reasoning.render import FallenClaims, fallen_notes
from thoughtbox_server.domain.authors import signer
from thoughtbox_server.domain.cache import until_next_event
from thoughtbox_server.domain.fallen import fallen_claims
from thoughtbox_server.domain.paging import Window
from thoughtbox_server.domain.rules import Call, Fetch
from thoughtbox_server.domain.sessions import session_view
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import MAIN, Step, thought_ref

JSON_VERSION = "1.0"
MAX_CHARS_WITH_CLAIMS = 20_000
# So that a thought with any number of branches fits a reply. Each branch still names it, as `prev`.
MAX_FORKS_LISTED = 200

_CIPHER_STEP = re.compile(r"S\d+\|[A-Z]\|[^|\n]*\|")


def session_export(state: State, call: Call, args: SessionExport) -> Fetch[Export]:
    session, total, now = session_view(state), len(state.thoughts.in_order), call.now
    window = Window.of(args, default_limit=MAX_PAGE_ITEMS)
    steps = window.cut(state.thoughts.in_order)
    links = _links(state, steps) if args.format == "json" else []
    fallen, signed = fallen_claims(state), signer(state)

    def build(found: Sequence[Event]) -> Export:
        thoughts = signed(found)
        if args.format == "json":
            content = _json(session, thoughts, links, fallen, now)
        else:
            write = _markdown if args.format == "markdown" else _cipher
            content = write(session if args.include_metadata else None, thoughts, fallen)
        next_cursor = window.next_cursor(len(found), total)
        return Export(session_id=session.id, format=args.format, content=content, next_cursor=next_cursor)

    return Fetch([step.seq for step in steps], build)


def _links(state: State, steps: Sequence[Step]) -> list[dict[str, Any]]:
    """Return each thought's links to the thoughts before and after it, for the JSON format."""

    def node(step: Step) -> str:
        return thought_ref(state.log_id, step.chain, step.number)

    forks, links = _forks(state), []
    for step in steps:
        chain = state.thoughts.chains[step.chain]
        before = chain.steps[step.index - 1] if step.index else chain.fork
        after = [*chain.steps[step.index + 1 : step.index + 2], *forks.get(step.seq, [])[:MAX_FORKS_LISTED]]
        links.append(
            {
                "id": node(step),
                "prev": node(before) if before else None,
                "next": [node(each) for each in after],
                "branchOrigin": node(chain.fork) if chain.fork else None,
            }
        )
    return links


@until_next_event
def _forks(state: State) -> dict[int, list[Step]]:
    """Map the seq of each thought that was forked to the first steps of its branches."""
    forks: defaultdict[int, list[Step]] = defaultdict(list)
    for branch in state.thoughts.branches:
        if branch.fork:
            forks[branch.fork.seq].append(branch.steps[0])
    return forks


def _json(
    session: Session, thoughts: list[Thought], links: list[dict[str, Any]], fallen: FallenClaims, now: str
) -> str:
    nodes = [
        {
            **link,
            # The claims repeat the text, and with them one thought might not fit a reply.
            "data": replace(each, claims=[]) if len(each.thought) > MAX_CHARS_WITH_CLAIMS else each,
            "revisesNode": each.revises_thought
            and thought_ref(session.id, each.branch_id, each.revises_thought),
            "branchId": each.branch_id,
            **_fallen_field(each, fallen),
        }
        for each, link in zip(thoughts, links, strict=False)
    ]
    return msgspec.json.encode(
        {"version": JSON_VERSION, "session": session, "nodes": nodes, "exportedAt": now}
    ).decode()


def _fallen_field(thought: Thought, fallen: FallenClaims) -> dict[str, Any]:
    claims = fallen.get((thought.branch_id or MAIN, thought.thought_number))
    return {"fallenClaims": {each.claim_id: each.status for each in claims}} if claims else {}


def _notes(thought: Thought, fallen: FallenClaims) -> list[str]:
    return fallen_notes(fallen, thought.branch_id or MAIN, thought.thought_number)


def _markdown(session: Session | None, thoughts: list[Thought], fallen: FallenClaims) -> str:
    blocks = []
    if session:
        facts = [
            f"Session: {session.id}",
            f"Created: {session.created_at}",
            f"Tags: {', '.join(session.tags) or 'none'}",
        ]
        blocks += [
            f"# {markdown_text(session.title)}",
            "\n".join(f"- {markdown_text(fact)}" for fact in facts),
        ]
    for thought in thoughts:
        # A fence longer than any in the text, so that no thought can pose as a heading or as another thought.
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", thought.thought))])
        blocks += [f"## {markdown_text(_heading(thought))}", f"{fence}text\n{thought.thought}\n{fence}"]
        blocks += map(markdown_text, _notes(thought, fallen))
    return "\n\n".join(blocks) + "\n"


def _cipher(session: Session | None, thoughts: list[Thought], fallen: FallenClaims) -> str:
    lines = [f"# {_one_line(session.title)} ({session.id})"] if session else []
    chain = None
    for thought in thoughts:
        if thought.branch_id != chain:
            chain = thought.branch_id
            fork = f" from S{thought.branch_from_thought}" if chain else ""
            lines.append(f"# {_one_line(chain or 'main')}{fork}")
        revised = thought.revises_thought
        columns = f"S{thought.thought_number}|{f'R|^[S{revised}]' if revised else 'O|—'}|"
        text = _one_line(thought.thought)
        lines.append(text if _CIPHER_STEP.match(text) else columns + text)
        lines += (f"# {note}" for note in _notes(thought, fallen))
    return "\n".join(lines) + "\n"


def _heading(thought: Thought) -> str:
    branch = f"on {thought.branch_id} from {thought.branch_from_thought}" if thought.branch_id else None
    revision = f"revises {thought.revises_thought}" if thought.revises_thought else None
    author = thought.author or thought.agent_name or thought.agent_id
    return " · ".join(filter(None, (f"Thought {thought.thought_number}", branch, revision, author)))


def _one_line(text: str) -> str:
    return " ".join(text.split())
