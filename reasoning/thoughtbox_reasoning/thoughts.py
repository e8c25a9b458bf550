"""A thought as the library sees it, and who it is attributed to."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

MAIN = "main"
ANONYMOUS = "Anonymous"


@dataclass(frozen=True, slots=True)
class Thought:
    """One step of reasoning. Mappings and other objects with these fields are accepted in its place."""

    thought: str
    thought_number: int
    branch_id: str | None = None
    branch_from_thought: int | None = None
    agent_id: str | None = None
    agent_name: str | None = None
    content_hash: str | None = None
    parent_hash: str | None = None
    merged_hash: str | None = None
    timestamp: str | None = None
    is_revision: bool = False
    revises_thought: int | None = None
    session_id: str | None = None
    scope: str | None = None
    branch_from_branch: str | None = None

    @property
    def author(self) -> str:
        return author_label(self.agent_name, self.agent_id)

    @property
    def chain(self) -> str:
        return self.branch_id or MAIN


def author_label(agent_name: str | None, agent_id: str | None) -> str:
    return agent_name or agent_id or ANONYMOUS


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


_SPELLINGS = [(field.name, _camel_case(field.name)) for field in fields(Thought)]


def as_thought(record: object) -> Thought:
    """Read a thought from a mapping (camelCase or snake_case keys) or from an object's attributes."""
    if isinstance(record, Thought):
        return record
    found: dict[str, Any] = {}
    for name, camel in _SPELLINGS:
        value = (
            record.get(name, record.get(camel))
            if isinstance(record, Mapping)
            else getattr(record, name, None)
        )
        if value is not None:
            found[name] = value.isoformat() if isinstance(value, datetime) else value
    if not isinstance(found.get("thought"), str) or not isinstance(found.get("thought_number"), int):
        raise TypeError(
            "A thought needs `thought` (a string) and `thought_number` or `thoughtNumber` (an integer); "
            f"this {type(record).__name__} lacks one of them."
        )
    if isinstance(record, Mapping) and found.get("is_revision") is False:
        # As on the server. Models fill in every argument, whether or not they mean it.
        found.pop("revises_thought", None)
    return Thought(**found)
