"""Finds the phrases after a verb that may fill a slot, and how many values each slot has room for."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..clauses import Clause
from ..inflection import stem
from ..lexicon import GRAMMAR, lines
from ..nouns import ATTRIBUTES, NOUNS, head, is_description, names_a_cause, names_an_attribute
from ..verbs import BE, VERBS, is_participle
from ..words import Word, Words, find, text_at
from .families import SPELLINGS, FamilyMember, is_name, member_of_kind

Room = Literal["only this", "one", "one of its kind", "planned", "several"]

_ONE_VALUE = {
    (stem(verb), " ".join(link))
    for row in lines("one_value")
    for verb, *link in map(str.split, row.split("|"))
}
_LINKS = GRAMMAR["prepositions"] | GRAMMAR["subordinators"] | {"(", "as", "="}
_PLACES = frozenset({"in", "as", "with", "on", "under", "to", "via", "using", "over"})
_CALENDAR = ("weekday", "month", "quarter")
ONLY = frozenset({"only", "sole", "solely", "exclusively", "single"})
UNIQUE = ONLY | {
    "default",
    "primary",
    "main",
    "best",
    "worst",
    "top",
    "winning",
    "chosen",
    "first",
    "last",
    "most",
    "least",
}
_VERBS_WITH_A_SLOT = VERBS["picks"] | {verb for verb, _ in _ONE_VALUE}
_NOUNS_WITH_A_SLOT = ATTRIBUTES | NOUNS["faults"] | UNIQUE


class Phrase(NamedTuple):
    """The parts of "sessions are | stored | in | Redis | for the web app"."""

    verb: Word
    link: str
    value: Words
    after: Words
    is_first: bool
    is_only: bool


def may_name_a_value(clause: Clause) -> bool:
    """Most claims name none, and this finds that out sooner."""
    if clause.rest[-1].amount and not any(word.is_name for word in clause.rest):
        return False
    if clause.verb is not BE:
        has_slot = clause.verb.stem in _VERBS_WITH_A_SLOT
    else:
        has_slot = clause.rest[0].stem in _VERBS_WITH_A_SLOT or not _NOUNS_WITH_A_SLOT.isdisjoint(
            clause.texts
        )
        has_slot = has_slot or is_superlative(clause.subject[0])
    if has_slot or not ONLY.isdisjoint(clause.texts) or not SPELLINGS.isdisjoint(clause.texts):
        return True
    return clause.rest[-1].is_name or "as" in clause.texts


def phrases(clause: Clause) -> Iterator[tuple[int, Phrase]]:
    verb, rest, start = clause.verb, clause.rest, 0
    if verb is BE and len(rest) > 1 and is_participle(rest[0]):
        verb, start = rest[0], 1  # "is written in", "is set to"
    is_first, is_only = True, clause.subject[-1].text in ONLY
    while start < len(rest):
        link = rest[start].text if rest[start].text in _LINKS else ""
        if link in GRAMMAR["subordinators"] or link in GRAMMAR["occasions"]:
            return
        start += bool(link)
        end = find(rest, _LINKS, start + 1)
        value = [word for word in rest[start:end] if word.term and word.text not in ONLY]
        is_only = is_only or find(rest, ONLY, start) < end
        if value:
            yield start, Phrase(verb, link, value, rest[end:], is_first, is_only)
            is_first = False
        verb, start = rest[end - 1] if rest[end - 1].text == "set" else verb, end  # "has TLS set to strict"


def room_for(clause: Clause, phrase: Phrase, member: FamilyMember | None) -> Room | None:
    """How many values the slot before a phrase has room for, or nothing if it is no slot."""
    verb, link, value = phrase[:3]
    if phrase.is_only and (member or not phrase.after) and not clause.is_note:
        return "only this"
    if clause.mood != "can":
        if (verb.stem, link) in _ONE_VALUE or (
            verb is BE and phrase.is_first and _is_identity(clause, phrase, member)
        ):
            return "one"
        if _is_given_a_role(phrase) or link == "=":
            return "one"
        if verb.stem in VERBS["picks"] and (room := _room_for_a_pick(clause, phrase, member)):
            return room
        if member and _takes_one(clause, phrase, member):
            return "one of its kind"
        if _is_planned(clause, phrase):
            return "planned"
    return "several" if member or (not phrase.after and is_name(value)) else None


def _is_planned(clause: Clause, phrase: Phrase) -> bool:
    """ "Checkout will use Adyen" is a rival of what was chosen for checkout."""
    is_a_plan = clause.mood == "will" and clause.subject[-1].text != "we" and not phrase.after
    return is_a_plan and (phrase.verb is BE or phrase.verb.stem in VERBS["picks"]) and is_name(phrase.value)


def _is_given_a_role(phrase: Phrase) -> bool:
    """As in "has `id` as its primary key", but not "as a baseline"."""
    role = phrase.after[1:]
    if text_at(phrase.after, 0) != "as" or text_at(role, 0) in ("a", "an", "1"):
        return False
    return is_name(phrase.value) and names_an_attribute(role)


def _room_for_a_pick(clause: Clause, phrase: Phrase, member: FamilyMember | None) -> Room | None:
    verb, link, value, after = phrase[:4]
    purpose = text_at(after, 0) if phrase.is_first and text_at(after, 1) not in ("a", "an") else ""
    has_purpose = purpose in ("for", "as") or (purpose == "to" and verb.stem in VERBS["picks a tool"])
    is_named = bool(member) or is_name(value)
    is_decision = clause.mood == "will" and clause.subject[-1].text == "we"
    if has_purpose and (
        is_named or verb.stem in VERBS["decides"] or is_decision or names_an_attribute(after[1:])
    ):
        return "one"
    is_placed = verb.stem in VERBS["places"] and is_participle(verb) and link in ("in", "as", "with", "on")
    if is_named and (is_placed or (is_decision and link in _PLACES and not phrase.is_first)):
        return "one"
    is_pick = is_decision or has_purpose or verb.stem in VERBS["decides"]
    return "one of its kind" if is_pick and (member or member_of_kind(value)) else None


def _takes_one(clause: Clause, phrase: Phrase, member: FamilyMember) -> bool:
    """Sessions are stored in one place, but a service writes to many, and an app runs on many systems."""
    verb, link = phrase.verb, phrase.link
    if member.family in _CALENDAR:
        words = (verb, *clause.rest[:2])
        if any(
            word.stem in VERBS["happens once"] or word.text in ("last", "first", "next") for word in words
        ):
            return True
    if verb is BE or link == "for":
        return phrase.is_first and link != "for"
    if verb.stem not in VERBS["picks"]:
        return member.is_sole and verb.stem not in VERBS["many values"] and verb.stem not in VERBS["outcomes"]
    if verb.stem == "run" and member.family in (*_CALENDAR, "system", "language", "device", "browser"):
        return False
    return member.is_sole or verb.stem in VERBS["one destination"] or (link in _PLACES and link != "to")


def _is_identity(clause: Clause, phrase: Phrase, member: FamilyMember | None) -> bool:
    """Whether the words after "is" say which one the subject is."""
    noun, value = head(clause.subject), phrase.value
    if noun is None or noun.ending == "s" or names_a_cause(clause.subject):
        return False
    if phrase.link:
        return (
            phrase.link == "in"
            and noun.text in NOUNS["faults"]
            and value[-1].stem not in NOUNS["environments"]
        )
    if member or is_name(value):
        is_definite = not clause.is_note and (len(clause.subject) > 1 or not noun.is_name or "_" in noun.text)
        return clause.article not in ("a", "an") and (is_definite or names_an_attribute(clause.subject))
    if clause.article in ("a", "an") or is_description(value) or value[0].ending == "ing":
        return False
    first = clause.subject[0]
    is_unique = (is_superlative(first) or first.text in UNIQUE) and (
        len(clause.subject) > 1 or first.text == "default"
    )
    if names_an_attribute(clause.subject):
        return (
            is_unique
            or clause.article == "the"
            or noun.stem in NOUNS["roles"]
            or len(value) == 1 < len(clause.subject)
        )
    return is_unique and first.text not in ("primary", "main", "first", "last")


def is_superlative(word: Word) -> bool:
    return word.text.endswith("est") and word.text not in NOUNS["not superlatives"]
