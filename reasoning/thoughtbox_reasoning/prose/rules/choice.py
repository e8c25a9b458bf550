"""One slot filled in two ways: two owners, two defaults, two databases for one purpose."""

from collections.abc import Iterator
from typing import NamedTuple

from ..clauses import Clause
from ..gist import gist
from ..inflection import stem_sets
from ..lexicon import GRAMMAR
from ..nouns import content, names_a_cause, names_an_attribute
from ..proposition import Rule, TopicPosition
from ..verbs import BE, VERBS, is_participle
from ..words import Words, text_at
from .families import FamilyMember, is_name, member_of, member_of_kind
from .nearness import RuleMatch, loosened, near_positions
from .slots import ONLY, UNIQUE, Room, is_superlative, may_name_a_value, phrases, room_for

MAX_VALUE_WORDS = 4


class _Filling(NamedTuple):
    slot: Words
    value: Words
    member: FamilyMember | None = None
    room: Room = "one"


class _Filler(NamedTuple):
    names: tuple[str, ...]
    family: str
    room: Room


def _are_alternatives(mine: _Filler, theirs: _Filler) -> bool:
    if set(mine.names) <= set(theirs.names) or set(theirs.names) <= set(mine.names):
        return False  # "Postgres" and "Postgres 16", or "the growth team" and "growth", are one answer
    if mine.family and theirs.family:
        return mine.family == theirs.family
    rooms = {mine.room, theirs.room}
    return "only this" in rooms or rooms in ({"one"}, {"one", "planned"})


CHOICE = Rule(
    "choice",
    "value",
    "give two values where only one fits: check which is right, then retract the other or name its scope.",
    {"one": ("one", "several"), "several": ("one",)},
    _are_alternatives,
)
NEARLY_CHOICE = loosened(CHOICE, CHOICE.rival_sides)

_SEVERAL = frozenset({"and", "or", "also", "too", "both", "either", "not", "than", "another"})
_AROUND_A_CHOICE = stem_sets("senses")["around a choice"]


def positions(clause: Clause) -> Iterator[TopicPosition]:
    if not clause.affirmed or not clause.rest or clause.has_a_vague_subject:
        return
    if _SEVERAL.isdisjoint(clause.texts) and (
        filling := _in_the_subject(clause) or _as_a_name(clause) or _in_the_predicate(clause)
    ):
        yield from _positions(clause, filling)


def _in_the_subject(clause: Clause) -> _Filling | None:
    """ "Alice owns billing", "db-2 is the primary", "Redis is used for sessions"."""
    subject, rest = clause.subject, clause.rest
    if clause.mood == "can" or clause.quantifier:
        return None
    holds_a_lock = (
        clause.verb.stem == "hold" and clause.article != "a" and rest[-1].text in ("lock", "lease", "mutex")
    )
    if clause.verb.stem in VERBS["one agent"] or holds_a_lock:
        return _Filling([clause.verb, *rest], subject)
    verb, link = (rest[0], text_at(rest, 1)) if clause.verb is BE else (clause.verb, rest[0].text)
    is_picked = link in ("for", "as") and verb.stem in VERBS["picks a tool"] and is_participle(verb)
    if (is_picked or (verb.text == "as" and clause.verb is BE)) and is_name(subject):
        return _Filling(rest, subject)
    is_titled = clause.verb is BE and rest[0].text in UNIQUE and not clause.article  # "is primary on-call"
    is_definite = is_titled or clause.article == "the" or rest[0].text == "our" or "'s" in clause.texts
    if clause.verb is not BE or not is_definite or not (is_name(subject) or names_an_attribute(rest)):
        return None
    first = rest[rest[0].text == "our" and len(rest) > 1]
    has_one_holder = names_an_attribute(rest) or first.text in UNIQUE or is_superlative(first)
    if has_one_holder and not names_a_cause(rest) and not names_an_attribute(subject):
        return _Filling(rest, subject)
    return None


def _as_a_name(clause: Clause) -> _Filling | None:
    """ "We will name the tool `forge`"."""
    *named, name = clause.rest
    if clause.verb.stem in ("name", "titl", "codenam") and named and name.is_name and named[-1].sense:
        return _Filling(named, [name])
    return None


def _in_the_predicate(clause: Clause) -> _Filling | None:
    """Try each phrase after the verb in turn."""
    if not may_name_a_value(clause):
        return None
    for start, phrase in phrases(clause):
        member = member_of(phrase.value)
        if not (room := room_for(clause, phrase, member)):
            continue
        before = [word for word in (clause.verb, *clause.rest[:start]) if word.stem not in _AROUND_A_CHOICE]
        if before and before[-1].text == phrase.link:
            before.pop()
        slot = clause.subject + clause.modal + before + phrase.after
        member = member or (member_of_kind(phrase.value) if room == "one of its kind" else None)
        return _Filling(slot, phrase.value, member, room)
    return None


def _positions(clause: Clause, filling: _Filling) -> Iterator[TopicPosition]:
    slot, value, member, room = filling
    if len(value) > MAX_VALUE_WORDS or value[0].text in GRAMMAR["pronouns"]:
        return
    if any(word.amount for word in value[:2]) and not (value[0].is_name or value[-1].sense.isalpha()):
        return
    member = member or member_of(value)
    if not (names := (member.name,) if member else tuple(sorted(content(value)))):
        return
    kept = [word for word in slot if word.text not in ONLY]
    kind = member.kind if member and room != "one" else ()
    topic, setting = gist([*kept, *kind], clause.times)
    filler, side = (
        _Filler(names, member.family if member else "", room),
        "several" if room == "several" else "one",
    )
    yield TopicPosition(CHOICE, topic, side, filler, setting)
    if member or side == "one":
        # A member of a family says what sort of thing it is, so "the codec is" adds nothing.
        words = [word for word in value if word not in kind]
        stand = RuleMatch(words, filler, side, "name", spare=("measure",) if member else ())
        yield from near_positions(NEARLY_CHOICE, clause, stand)
