"""The result of reading a claim: its key and polarity, and its position under each rule."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .gist import Setting

ClashType = Literal["opposite", "value"]


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """One way for two claims on the same topic to exclude each other."""

    name: str
    type: ClashType
    advice: str
    """Ends the sentence that starts with the two claims."""
    rival_sides: Mapping[str, tuple[str, ...]]
    """For each side that a claim can take, the sides on which its rivals may be."""
    excludes: Callable[[Any, Any], bool] = lambda _mine, _theirs: True
    """Whether the values of two claims on rival sides cannot both hold."""
    shared_topic: Callable[[Any, Any], str] | None = None
    """What two such values are about, if the topic that they met on is wider than that."""


class TopicPosition(NamedTuple):
    """Where a claim stands on one topic, as one rule sees it."""

    rule: Rule
    topic: str
    side: str
    value: Hashable = None
    setting: Setting = Setting()


@dataclass(frozen=True, slots=True)
class Proposition:
    """A statement and whether it is affirmed or denied."""

    key: str
    """The statement without its polarity. It may change between releases: store the text instead."""
    positive: bool
    asserted: bool = True
    """False for a hedge, question, condition, plan or report, and for a claim about "I"."""
    positions: tuple[TopicPosition, ...] = field(default=(), repr=False)
    text: str = field(default="", compare=False)
    """The wording that explanations quote."""
    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        # Thousands may share a key and differ only in their reasons, which the last position holds.
        object.__setattr__(self, "_hash", hash((self.key, self.positive, self.positions[-1:])))

    def __hash__(self) -> int:
        return self._hash
