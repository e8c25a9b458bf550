"""The true author of a record. Thoughts and messages get theirs as they are read, and others as they are made."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from thoughtbox_protocol.events import Event
from thoughtbox_protocol.records import Thought
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.state import State


def author_of(state: State, call: Call) -> str:
    return state.members.byline(call.actor.principal, call.actor.name)


def signer(state: State) -> Callable[[Iterable[Event]], list[Any]]:
    """Return a function that gives events' records with `author` set. A `Fetch` may call it in `build`."""
    if state.workspace is None:
        # A lone session has one owner, and no handles.
        return lambda found: [event.data for event in found]
    byline = state.members.byline
    return lambda found: [
        replace(each.data, author=byline(each.principal, each.agent_name)) for each in found
    ]


def under_byline(thought: Thought) -> Thought:
    """Return a thought for the renderers, which show its `agent_name`."""
    return replace(thought, agent_name=thought.author) if thought.author else thought
