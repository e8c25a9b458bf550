"""Tells which of a set of alternatives a phrase names."""

from typing import NamedTuple

from ..lexicon import GRAMMAR, sections
from ..words import Word, Words


class FamilyMember(NamedTuple):
    family: str
    name: str
    is_sole: bool = False
    """Whether a subject uses one member at most, whatever the purpose."""
    kind: tuple[Word, ...] = ()
    """A word that came with the name, and belongs to the slot: "logs" in "JSON logs"."""


_MEMBERS = {
    spelling: FamilyMember(family.removeprefix("one "), member.split("=")[0], family.startswith("one "))
    for family, rows in sections("families").items()
    for member in " ".join(rows).split()
    for name in member.split("=")
    for spelling in (name, f"`{name}`")
}
SPELLINGS = frozenset(_MEMBERS)


def member_of(phrase: Words) -> FamilyMember | None:
    """From the listed families. Two more words may come with the name, as in "JSON logs"."""
    members = {_MEMBERS[word.text] for word in phrase if word.text in _MEMBERS}
    if len(members) != 1:
        return None
    others = [
        word for word in phrase if word.text not in _MEMBERS and not word.amount and word.text != "next"
    ]
    member = members.pop()
    if any(word.amount for word in phrase[:-1]) or any(
        word.text in GRAMMAR["prepositions"] for word in others
    ):
        return None
    if len(others) == 1 and (others[0].is_name or member.family == "distribution"):
        return member
    return member._replace(kind=tuple(others)) if len(others) <= 2 else None


def member_of_kind(phrase: Words) -> FamilyMember | None:
    """From a family that the phrase itself names: "cursor pagination", "option B"."""
    if len(phrase) != 2:
        return None
    first, second = phrase
    if (second.is_name or second.amount) and not first.is_name:
        return FamilyMember(first.term, second.term, kind=(first,))
    return None if first.is_name or second.is_name else FamilyMember(second.term, first.term, kind=(second,))


def is_name(phrase: Words) -> bool:
    return all(word.is_name for word in phrase) or (len(phrase) == 2 and bool(phrase[1].amount))
