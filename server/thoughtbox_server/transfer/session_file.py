"""Turning a session's JSON, ours or the TypeScript Thoughtbox's, into an export of a workspace.

Each thought is decided again by the rule for a live one, so it is held to the same limits, and its claims
are checked. Ours keep their hashes. The workspace has no member, so whoever joins first coordinates it.
"""

import contextlib
import json
import re
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import msgspec

from thoughtbox_protocol import events
from thoughtbox_protocol.arguments import read_arguments
from thoughtbox_protocol.errors import ThoughtboxError
from thoughtbox_protocol.fields import LOG_ID, Record
from thoughtbox_protocol.limits import MAX_NAME_CHARS
from thoughtbox_protocol.operations.access import LeaveWorkspace
from thoughtbox_protocol.operations.thoughts import AddThought
from thoughtbox_protocol.operations.workspaces import CreateWorkspace
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.tokens import new_token
from thoughtbox_reasoning import compute_hash
from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.actor import GUEST_PREFIX, SYSTEM, SYSTEM_ID, Actor
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.domain.rules import Call, Decision
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.thoughts import MAIN, Chain
from thoughtbox_server.domain.thoughts import add_thought
from thoughtbox_server.domain.timestamps import milliseconds
from thoughtbox_server.domain.workspaces import create_workspace, leave_workspace
from thoughtbox_server.engine.batch import Batch, new_mark, random_id
from thoughtbox_server.transfer.framing import EXPORT, BadFile, Fields, Unreadable, Writer

# The only fields taken from the file, so that it cannot set a call's options, such as its key or credentials.
_IMPORTED_FIELDS = (
    *("thought", "thoughtNumber", "totalThoughts", "nextThoughtNeeded", "needsMoreThoughts", "scope"),
    *("branchId", "branchFromThought", "branchFromBranch", "isRevision", "revisesThought"),
    *("agentId", "agentName"),
)
# Fields dropped without a note: they are recomputed, or were only options of the call.
_IGNORED_FIELDS = (
    *("timestamp", "sessionId", "contentHash", "parentHash", "mergedHash", "claims", "author"),
    *("includeGuide", "verbose", "sessionTitle", "sessionTags"),
)
_MAX_FIELDS_NAMED = 20
_SPACE = re.compile(r"\s*")


class _Session(Record):
    id: str
    title: str | None = None
    description: str | None = None
    tags: list[str] | None = None
    created_at: datetime | None = None
    thought_count: int | None = None


class _Node(Record):
    data: Fields
    id: str | None = None
    next: list[str] | None = None
    branch_id: str | None = None
    # Where it was read, if the session is a folder.
    file: str | None = None


class _Page(Record):
    version: str | float
    session: _Session
    nodes: list[_Node]


class SessionFile:
    """A parsed session file, which `as_export` converts."""

    def __init__(self, text: str) -> None:
        pages = list(_pages_in(text))
        if len({page.session.id for page in pages}) != 1:
            raise Unreadable("The file must hold exactly one session.")
        self._session = session = pages[0].session
        self._nodes = [node for page in pages for node in page.nodes]
        self._began_ms = milliseconds(session.created_at) if session.created_at else now_ms()
        # The TypeScript Thoughtbox's thoughts list no claims, and any hashes that they have are of another kind.
        self.has_hashes = any(node.data.keys() >= {"parentHash", "claims"} for node in self._nodes)
        derived = uuid.uuid5(uuid.NAMESPACE_OID, ascii(session.id))
        self._state = State(session.id if LOG_ID.fullmatch(session.id) else str(derived))
        self._writer = Writer(EXPORT)

    def as_export(self, note: Callable[[str], None], *, private: bool = False) -> Iterator[str]:
        """`note` is told of each thing that had to be changed."""
        yield self._writer.header(workspaceId=self._state.log_id)
        try:
            yield from self._carry_out(SYSTEM, self._began_ms, lambda call: self._begin(call, private))
        except ThoughtboxError as error:
            raise BadFile(f"The session cannot be a workspace: {error.message}") from None
        for number, node in self._in_written_order():
            try:
                yield from self._replay_thought(node, f"node {number}: ", note)
            except ThoughtboxError as error:
                raise BadFile(error.message, node=number) from None
            except BadFile as fault:
                fault.place["node"] = number
                raise
        if self.has_hashes:
            self._require_whole()
        if left_out := self._fields_left_out():
            named = ", ".join(map(quote, left_out[:_MAX_FIELDS_NAMED]))
            note(f"A thought here has no place for {named}. Keep the file if you need what they hold.")
        yield self._writer.trailer()

    def _begin(self, call: Call, private: bool) -> Decision[None]:
        state, session = self._state, self._session
        title = (session.title or "").strip() or "Imported session"
        given = {"name": title[:MAX_NAME_CHARS], "description": session.description or "", "private": private}
        args, _ = read_arguments(CreateWorkspace, given)
        topic, _ = read_arguments(
            AddThought, {"thought": "-", "sessionTitle": title, "sessionTags": session.tags}
        )
        tags = topic.session_tags or []
        yield events.SessionStarted(
            events.SessionStart(session_id=state.log_id, owner_id=SYSTEM_ID, title=title, tags=tags)
        )
        call.new_invite_hash = hash_secret(new_token())
        yield from create_workspace(state, call, args)
        yield from leave_workspace(state, call, LeaveWorkspace(state.log_id))

    def _in_written_order(self) -> list[tuple[int | str, _Node]]:
        numbered = [(node.file or number, node) for number, node in enumerate(self._nodes, 1)]
        if not self.has_hashes and all(node.data.get("timestamp") for node in self._nodes):
            # A bad time is reported later, with its node's number.
            with contextlib.suppress(BadFile):
                return sorted(numbered, key=lambda each: self._time_of(each[1]))
        return numbered

    def _replay_thought(self, node: _Node, place: str, note: Callable[[str], None]) -> Iterator[str]:
        fields = {name: node.data.get(name) for name in _IMPORTED_FIELDS}
        args, _ = read_arguments(AddThought, fields | {"branchId": fields["branchId"] or node.branch_id})
        for change in self._repair(args):
            note(place + change)

        def decide(call: Call) -> Decision[None]:
            for event in add_thought(self._state, call, args):
                if self.has_hashes and isinstance(event, events.ThoughtAdded):
                    _keep_hash(event, node.data)
                yield event
            if args.thought_number not in (None, self._state.thoughts.in_order[-1].number):
                note(f"{place}Its number is taken, so it is {self._state.thoughts.in_order[-1].number}.")

        actor = Actor(args.agent_id or GUEST_PREFIX, GUEST_PREFIX, args.agent_id, args.agent_name)
        return self._carry_out(actor, self._time_of(node), decide)

    def _repair(self, args: AddThought) -> Iterator[str]:
        """Repair a fork or a revision that points at nothing, as the TypeScript Thoughtbox allows. Yields what
        changed.
        """
        chains = self._state.thoughts.chains
        is_new_branch = (args.branch_id or MAIN) not in chains
        if is_new_branch and not args.branch_from_branch and (origins := self._possible_origins(args)):
            args.branch_from_branch = origins[0].name
            if len(origins) > 1:
                yield (
                    f"Several branches have a thought {args.branch_from_thought}, so {quote(args.branch_id)} "
                    f"forks from the latest, on {quote(origins[0].name)}."
                )
        chain, parent = chains.get(args.branch_id or MAIN), chains.get(args.branch_from_branch or MAIN)
        if chain is None and not (
            args.branch_from_thought == 0 or (parent and args.branch_from_thought in parent.by_number)
        ):
            yield f"The branch {quote(args.branch_id)} forks from no earlier thought, so it starts afresh."
            args.branch_from_thought = 0
        is_revision = args.is_revision or (args.is_revision is None and args.revises_thought)
        if is_revision and args.revises_thought not in (chain.by_number if chain else ()):
            yield "It revises no earlier thought of its chain, so it is kept as a plain thought."
            args.is_revision = args.revises_thought = None

    def _possible_origins(self, args: AddThought) -> list[Chain]:
        """The branches that a fork may be from, latest first: the TypeScript Thoughtbox records only a number."""
        number, thoughts = args.branch_from_thought, self._state.thoughts
        if not number or number in thoughts.main.by_number:
            return []
        holders = [chain for chain in thoughts.chains.values() if number in chain.by_number]
        if ancestors := [chain for chain in holders if (args.branch_id or "").startswith(f"{chain.name}/")]:
            return [max(ancestors, key=lambda chain: len(chain.name))]
        return sorted(holders, key=lambda chain: chain.by_number[number].seq, reverse=True)

    def _time_of(self, node: _Node) -> int:
        written = node.data.get("timestamp")
        try:
            return milliseconds(msgspec.convert(written, datetime)) if written else self._began_ms
        except ValueError:
            raise BadFile(f"{quote(written)} is not a time such as 2026-01-01T10:00:00.000Z.") from None

    def _carry_out(self, actor: Actor, at_ms: int, decide: Callable[[Call], Decision[None]]) -> Iterator[str]:
        batch, call = Batch(self._state, {}, {}, new_mark()), Call(actor, at_ms, random_id, lease_s=0)
        try:
            batch.carry_out(decide(call), call)
        except OverflowError:
            raise BadFile("A time is out of range.") from None
        return (self._writer.line(msgspec.json.decode(entry.body)) for entry in batch.entries)

    def _fields_left_out(self) -> list[str]:
        filled = {name for node in self._nodes for name, value in node.data.items() if value is not None}
        return sorted(filled.difference(_IMPORTED_FIELDS, _IGNORED_FIELDS))

    def _require_whole(self) -> None:
        present = {node.id for node in self._nodes}
        is_short = len(self._state.thoughts.main.steps) < (self._session.thought_count or 0)
        if is_short or not all(present.issuperset(node.next or ()) for node in self._nodes):
            raise BadFile(
                "Thoughts are missing. Save every page of session_export, as `thoughtbox call` does."
            )


def _keep_hash(event: events.ThoughtAdded, recorded: Fields) -> None:
    thought, merged = event.data, recorded.get("mergedHash")
    if isinstance(merged, str):
        thought.merged_hash = merged
        thought.content_hash = compute_hash(
            thought.thought, thought.thought_number, thought.agent_id, thought.parent_hash, merged
        )
    if (thought.content_hash, thought.parent_hash) != (
        recorded.get("contentHash"),
        recorded.get("parentHash"),
    ):
        raise BadFile(
            "The thought, or the chain before it, does not match its hash.",
            thoughtNumber=thought.thought_number,
            **{"branchId": thought.branch_id} if thought.branch_id else {},
        )


def _pages_in(text: str, *, is_content: bool = False) -> Iterator[_Page]:
    """A long session comes as pages, one after another; and a saved result holds them in its `content`."""
    for value in _values_in(text):
        if not is_content and isinstance(value, dict) and isinstance(value.get("content"), str):
            yield from _pages_in(value["content"], is_content=True)
            continue
        if (
            isinstance(value, dict)
            and "nodes" not in value
            and value.keys() & {"thoughtFiles", "thought", "prev"}
        ):
            raise Unreadable(
                "This is one file of a session's folder. Name the folder that has its manifest.json."
            )
        try:
            page = msgspec.convert(value, _Page, strict=False)
        except ValueError as error:
            raise _unknown(str(error)) from None
        if str(page.version).partition(".")[0] != "1":
            raise Unreadable(f"The session has version {quote(page.version)}, and this release reads 1.")
        yield page


def _values_in(text: str) -> Iterator[Any]:
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = json.JSONDecoder().raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            raise _unknown(f"it is not whole JSON: {error}") from None
        yield value


def _unknown(why: str) -> Unreadable:
    return Unreadable(
        f"This is neither an export, which has one JSON object on each line, nor a session's JSON ({why[:200]})."
    )
