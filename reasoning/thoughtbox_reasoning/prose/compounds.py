"""Splits a sentence that says several things into the simple statements that follow from it."""

from typing import NamedTuple

from .inflection import spellings, stem
from .lexicon import GRAMMAR
from .verbs import BE, VERBS, find_verb_group, is_verb
from .words import Word, Words, find, text_at, word_for

MAX_PARTS = 4

_JOINTS = frozenset({";", "—", "but", "and", "so", "because", "whereas", "although", ",", "("})
_CHOOSING = spellings({stem(verb) for verb in ("choose", "pick", "prefer", "select", "adopt")}) | {"use"}
_OBJECT_STARTS = GRAMMAR["determiners"] | {"it", "them"}
_ASIDES = frozenset({",", ";", "—", "("})
_NARROWERS = GRAMMAR["prepositions"] | GRAMMAR["subordinators"] | {"but", "only"}
_LATER = frozenset({"later", "afterwards", "afterward", "second", "after", "next"})
_MARKS = _JOINTS | {"instead", "neither", "over", "without"}


class SentencePart(NamedTuple):
    """One simple statement of a sentence, and whether the sentence denies it."""

    words: Words
    denied: bool = False


def split_parts(words: Words) -> list[SentencePart]:
    """The simple statements of a sentence. A simple sentence gives one."""
    if find(words, _MARKS) == len(words):
        return [SentencePart(words)]
    return (
        _in_turn(words) or _neither(words) or _contrast(words) or _without_doing(words) or _conjuncts(words)
    )


def _in_turn(words: Words) -> list[SentencePart]:
    """ "A comes first and B runs later" says that A comes before B."""
    first = find(words, {"first"}, 2)
    if words[-1].text not in _LATER or text_at(words, first + 1) not in (",", ";", "and"):
        return []
    second = [word for word in words[first + 1 : -1] if word.text not in (",", ";", "and", "only")]
    return [SentencePart([*words[:first], word_for("before"), *second])] if _is_clause(second) else []


def _neither(words: Words) -> list[SentencePart]:
    """ "Neither A nor B caches it", "it is neither A nor B"."""
    neither, nor = find(words, {"neither"}), find(words, {"nor"})
    if not neither + 1 < nor < len(words) - 1:
        return []
    before, first, second = words[:neither], words[neither + 1 : nor], words[nor + 1 :]
    if before:
        return [SentencePart(before + first, denied=True), SentencePart(before + second, denied=True)]
    group = find_verb_group(second)
    return (
        [SentencePart(first + second[group.start :], denied=True), SentencePart(second, denied=True)]
        if group
        else []
    )


def _contrast(words: Words) -> list[SentencePart]:
    """ "It is A, not B", "it is A instead of B", "it is not B but A"."""
    for at in range(2, len(words) - 1):
        text, before, after = words[at].text, words[at - 1].text, words[at + 1].text
        if text == "not" and before in (",", "and", "but", "—"):
            stated = _trimmed(words[: at - 1])
            return [SentencePart(stated), SentencePart(_with_ending(stated, words[at + 1 :]), denied=True)]
        is_choice = text == "over" and find(words[:at], _CHOOSING) < at
        if is_choice or (text == "instead" and after == "of" and at + 2 < len(words)):
            other = at + 1 + (not is_choice)
            stated, purpose = _trimmed(words[:at]), words[find(words, {"for", "as"}, other + 1) :]
            return [
                SentencePart(stated + purpose),
                SentencePart(_with_ending(stated, words[other:]), denied=True),
            ]
        if text == "but" and (negation := find(words, {"not"})) < at and not _is_clause(words[at + 1 :]):
            stated = _trimmed(words[:at])
            if text_at(words, negation + 1) not in ("only", "just"):
                affirmed = stated[:negation] + stated[negation + 1 :]
                return [SentencePart(stated), SentencePart(_with_ending(affirmed, words[at + 1 :]))]
    return []


def _without_doing(words: Words) -> list[SentencePart]:
    """ "It ran without touching the archive" says that it did not touch the archive."""
    at = find(words, {"without"})
    if at + 2 >= len(words) or words[at + 1].ending != "ing" or not (group := find_verb_group(words[:at])):
        return []
    if group.negative or group.verb is BE or group.mood:
        return []
    verb = word_for("did" if group.verb.ending == "ed" else "does")
    return [SentencePart(words), SentencePart([*words[: group.start], verb, *words[at + 1 :]], denied=True)]


def _with_ending(words: Words, ending: Words) -> Words:
    """The sentence with another phrase in the place of its last."""
    group = find_verb_group(words)
    start = group.end if group else len(words)
    if (
        group
        and group.verb is not BE
        and ending[0].ending == "ing"
        and is_verb(ending[0])
        and len(ending) == 1
    ):
        return words[: start - 1] + ending + words[start:]  # "build it instead of buying"
    for at in range(start, len(words)):
        if words[at].text == ending[0].text and words[at].term:
            return words[:at] + ending
    preposition = find(words[: start + 2], GRAMMAR["prepositions"], start)
    return words[: preposition + 1 if preposition < len(words[: start + 2]) else start] + ending


def _conjuncts(words: Words) -> list[SentencePart]:
    parts: list[SentencePart] = []
    subject: Words = []
    start = 0
    for at, word in enumerate(words[:-1]):
        if word.text not in _JOINTS or len(parts) == MAX_PARTS - 1 or at <= start:
            continue
        left, right = subject + _trimmed(words[start:at]), words[at + 1 :]
        group = find_verb_group(left)
        if not group or not group.start:
            continue
        is_aside = word.text == "because" or (word.text in _ASIDES and _is_aside(word, right))
        shares_subject = word.text in ("and", "but") and _starts_with_a_verb(right)
        if not (is_aside or shares_subject or (word.text not in ",(" and _is_clause(right))):
            continue
        if find(left, GRAMMAR["subordinators"], 1) < len(left):
            break  # "it fails when A is down and B is up"
        parts.append(SentencePart(left))
        if is_aside:
            return [*parts, SentencePart([])]
        start, subject = at + 1, left[: group.start] if shares_subject else []
    return [*parts, SentencePart(subject + words[start:])]


def _is_aside(mark: Word, words: Words) -> bool:
    """Whether what follows only supports or explains the statement, and does not narrow it."""
    first = words[0]
    if first.text in GRAMMAR["asides"]:
        return True
    is_remark = first.ending in ("ed", "ing") and not first.is_name and len(words) > 1
    return is_remark or (mark.text in (";", "—") and not _is_clause(words) and first.text not in _NARROWERS)


def _starts_with_a_verb(words: Words) -> bool:
    if len(words) < 2:
        return False
    has_object = words[0].stem in VERBS["common"] and words[1].text in _OBJECT_STARTS
    return has_object or words[0].text in GRAMMAR["auxiliaries"] or words[0].text == "never"


def _is_clause(words: Words) -> bool:
    group = find_verb_group(words)
    if not group or not group.start:
        return False
    has_auxiliary = words[group.start].text in GRAMMAR["auxiliaries"]
    return has_auxiliary or words[0].text in GRAMMAR["determiners"] or words[0].text in GRAMMAR["pronouns"]


def _trimmed(words: Words) -> Words:
    return words[:-1] if len(words) > 1 and words[-1].text == "," else words
