"""Finds the main verb of a clause, and reads the auxiliaries and negations around it."""

from typing import NamedTuple

from .inflection import stem_sets
from .lexicon import GRAMMAR
from .nouns import is_adjective, names_a_cause, names_an_attribute
from .words import Word, Words, find, text_at, word_for

MAX_NOUNS_IN_A_ROW = 3

BE = Word("is", "be", "")
"""The copula, which keys leave out: "replica healthy" is "the replica is healthy"."""

VERBS = stem_sets("verbs")
_KNOWN = frozenset().union(*VERBS.values()) - VERBS["only as participles"]
_SURE_VERBS = (VERBS["outcomes"] | VERBS["never nouns"]) - VERBS["often nouns"]
_HAVE = word_for("have")
_GROUP_STARTS = GRAMMAR["auxiliaries"] | GRAMMAR["frequencies"] | {"not"}
_BEFORE_A_NOUN = (
    GRAMMAR["determiners"] | GRAMMAR["prepositions"] | GRAMMAR["quantifiers"] | {"and", "or", "'s"}
)
_BEFORE_A_NOUN -= {"this", "that", "nothing", "nobody", "everything", "everyone", "something", "someone"}
_AFTER_A_VERB = GRAMMAR["determiners"] | GRAMMAR["prepositions"] - {"of"} | {"no", "as", ""}
_AFTER_A_STATE = GRAMMAR["prepositions"] | {"than", "as", "when", ""}
_OBJECT_STARTS = frozenset({"the", "a", "an", "no", "its", "their", "our", "all", "every"})
_CLAUSE_STARTS = GRAMMAR["occasions"] | {"the", "a", "an"}
_SINGULAR = frozenset({"is", "was", "has", "does"})
_PAST = frozenset({"was", "were", "did", "had"})


class VerbGroup(NamedTuple):
    """A main verb with its auxiliaries, negation and adverbs. `start` and `end` are word offsets."""

    start: int
    end: int
    verb: Word
    mood: str = ""
    """A modal, "was" for the past of the copula, or nothing. Other verbs carry their own tense."""
    negative: bool = False
    frequency: str = ""
    frequency_denied: bool = False
    """"not always", as against "sometimes not"."""
    adverb: Word | None = None
    """One that stood between an auxiliary and the verb."""
    is_perfect: bool = False


def find_verb_group(words: Words) -> VerbGroup | None:
    start = _find_start(words)
    if start is None:
        return None
    if words[start].text in (":", "=", "'s"):
        return _read_group([*words[:start], BE, *words[start + 1 :]], start)
    if words[start].amount or words[start].text in "<>≤≥":
        return VerbGroup(start, start, BE)
    return _read_group(words, start)


def _find_start(words: Words) -> int | None:
    """An auxiliary is sure to start the group. Without one, the first word that fits does."""
    texts = [word.text for word in words]
    colon = texts.index(":") if ":" in texts else 0
    if colon and colon + 1 < len(words) and words[colon + 1].amount and _GROUP_STARTS.isdisjoint(texts):
        return colon  # "rows written by the job: 400"
    if colon and (names_an_attribute(words[:colon]) or names_a_cause(words[:colon])):
        return colon
    if "reason" in texts[:4] and (copula := _copula_after_a_reason(texts)):
        return copula
    boundary = (
        len(words) if GRAMMAR["subordinators"].isdisjoint(texts) else find(words, GRAMMAR["subordinators"], 1)
    )
    auxiliary = find(words, _GROUP_STARTS)
    if auxiliary < boundary and text_at(words, auxiliary - 1) != "to":
        return _verb_before_a_clause(words, auxiliary) or auxiliary
    if (guess := _guess_verb(words, boundary)) is not None:
        return guess
    if auxiliary < len(words):
        # "Rows that are not cached are slow": the first verb belongs to the subject.
        inner = _read_group(words, auxiliary).end if auxiliary <= boundary + 1 else auxiliary
        later = find(words, GRAMMAR["auxiliaries"], inner)
        return later if later < len(words) and text_at(words, boundary) in GRAMMAR["relatives"] else None
    return _find_unwritten_copula(words) or _find_unknown_verb(words, boundary)


def _copula_after_a_reason(texts: list[str]) -> int:
    """The second in "the reason it is slow is the index", but the first in "the reason is that it is cold"."""
    reason = texts.index("reason")
    first, second, *_ = [at for at in range(reason, len(texts)) if texts[at] in ("is", "was", ":")] + [0, 0]
    return second if second and first > reason + 1 and texts[first + 1] != "that" else first


def _verb_before_a_clause(words: Words, auxiliary: int) -> int | None:
    """In "the test checks the cache is warm", the auxiliary is not the main verb's."""
    for at in range(1, auxiliary - 2):
        word, following = words[at], words[at + 1].text
        if following not in _CLAUSE_STARTS or word.ending == "ed" or word.stem not in _KNOWN:
            continue
        if not _could_be_verb(words, at):
            continue
        # "The unit tests after the deploy are slow", but "the job runs after the lock is taken".
        may_be_subject = word.stem in VERBS["often nouns"] and words[auxiliary].text not in _SINGULAR
        if following in ("the", "a", "an") or (following in GRAMMAR["occasions"] and not may_be_subject):
            return at
    return None


def _guess_verb(words: Words, boundary: int) -> int | None:
    for at in range(1, boundary):
        if words[at].text == "=" or (_could_be_verb(words, at) and not _is_part_of_subject(words, at)):
            return at
    return None


def _could_be_verb(words: Words, at: int) -> bool:
    word, before = words[at], words[at - 1]
    if (
        word.is_name
        or not word.term
        or (before.text in _BEFORE_A_NOUN and not (before.is_name and before.text == "a"))
    ):
        return False
    if text_at(words, at + 1) == "than":  # "scores lower than"
        return False
    if at == 1 and before.amount and word.ending == "s":  # "64 leases"
        return False
    if word.stem not in _KNOWN:  # only its object gives it away
        has_figure = word.ending in ("s", "ed") and at + 1 < len(words) and words[at + 1].amount is not None
        return has_figure or (word.ending in ("s", "ed") and text_at(words, at + 1) in _OBJECT_STARTS)
    if word.ending or word.stem in VERBS["tenseless"]:
        return word.ending != "ing"
    if before.ending == "s" or before.text in GRAMMAR["plural pronouns"] or before.text[-1].isdigit():
        return True
    phrase = find(words[:at], GRAMMAR["prepositions"], 2)  # "the tests in the suite pass"
    is_plural = any(earlier.ending == "s" for earlier in words[:at])
    return phrase < at and is_plural and word.stem in _SURE_VERBS


def _is_part_of_subject(words: Words, at: int) -> bool:
    """As "tests" is in "the unit tests pass", and "hit" in "the cache hit rate fell"."""
    word = words[at]
    if text_at(words, at + 1) == "of":
        return word.stem not in VERBS["takes of"]
    if word.stem in VERBS["never nouns"] or (
        word.ending == "ed" and at + 1 < len(words) and words[at + 1].amount
    ):
        return False
    is_noun_too = word.stem in VERBS["often nouns"] and word.ending != "ed"
    for later in range(at + 1, min(find(words, _AFTER_A_VERB, at), at + 1 + MAX_NOUNS_IN_A_ROW)):
        if _could_be_verb(words, later):
            ends_phrase = text_at(words, later + 1) in _AFTER_A_VERB
            if words[later].stem in VERBS["often nouns"] and words[later].ending != "ed":
                return is_noun_too and later == at + 1
            return ends_phrase or (is_noun_too and not _is_attributive(words, later))
    following = text_at(words, at + 1)
    is_qualified = is_noun_too and following in ("in", "on", "for")  # "the unit tests in CI pass"
    return is_qualified and any(
        _could_be_verb(words, later) and words[later].stem not in VERBS["often nouns"]
        for later in range(at + 3, min(len(words), at + 3 + MAX_NOUNS_IN_A_ROW))
    )


def _is_attributive(words: Words, at: int) -> bool:
    """As "failed" is in "retries failed uploads"."""
    return words[at].ending == "ed" and at + 1 < len(words) and words[at + 1].ending == "s"


def _find_unwritten_copula(words: Words) -> int | None:
    """As in "lag < 1 s", "timeout: 30 s", "the cache's warm" and "label optional on new VMs"."""
    for at in range(1, len(words)):
        word = words[at]
        if word.text in (":", "'s", "<", ">", "≤", "≥") and at + 1 < len(words):
            return at
        if word.amount and (word.amount.relation != "=" or word.amount.unit):
            return at if words[at - 1].text not in _BEFORE_A_NOUN else None
        is_state = is_adjective(word) and text_at(words, at + 1) in _AFTER_A_STATE
        if is_state and words[at - 1].text not in _BEFORE_A_NOUN:
            return at
    return None


def _find_unknown_verb(words: Words, boundary: int) -> int | None:
    """With nothing else to go by, it is the first word in -s or -ed after "the" and a singular noun."""
    if words[0].text in GRAMMAR["determiners"]:
        for at in range(2, min(boundary, len(words) - 1)):
            word, before = words[at], words[at - 1]
            is_inflected = word.ending == "ed" or (word.ending == "s" and before.ending != "s")
            if is_inflected and not word.is_name and before.text not in _BEFORE_A_NOUN:
                return at
    return None


def _read_group(words: Words, start: int) -> VerbGroup:
    auxiliaries: list[str] = []
    frequency, negative, frequency_denied = "", False, False
    end = start
    while end < len(words) and (text := words[end].text) in _GROUP_STARTS:
        if text == "not" and text_at(words, end + 1) in ("only", "just"):
            break
        if text == "not":
            negative = not negative
        elif text in GRAMMAR["auxiliaries"]:
            auxiliaries.append(text)
        elif frequency:
            break
        else:
            frequency, frequency_denied, negative = text, negative, False
        end += 1
    adverb = None
    if (
        auxiliaries
        and GRAMMAR["be"].isdisjoint(auxiliaries)
        and end + 1 < len(words)
        and _is_adverb(words[end])
    ):
        adverb, end = words[end], end + 1
    verb, mood, is_written = _main_verb(auxiliaries, words[end] if end < len(words) else None)
    return VerbGroup(
        start,
        end + is_written,
        verb,
        mood,
        negative,
        frequency,
        frequency_denied,
        adverb,
        bool(auxiliaries) and auxiliaries[0] in ("has", "have") and verb.stem != _HAVE.stem,
    )


def _is_adverb(word: Word) -> bool:
    return word.text.endswith("ly") and word.stem not in _KNOWN and word.text not in GRAMMAR["not adverbs"]


def _main_verb(auxiliaries: list[str], word: Word | None) -> tuple[Word, str, bool]:
    """The verb, the mood, and whether `word` is that verb."""
    first, last = (auxiliaries[0], auxiliaries[-1]) if auxiliaries else ("", "")
    modal = first if first in GRAMMAR["modals"] else ""
    is_past = first in _PAST
    if last in GRAMMAR["have"] and (word is None or word.ending != "ed"):
        return inflected(_HAVE, is_past), modal, False
    if word and word.ending == "ing" and word.stem in _KNOWN and (last in GRAMMAR["be"] or not last):
        return inflected(word, is_past), modal, True
    if word and word.text == "no" and last in ("do", "does", "did"):  # "does no pinning"
        return inflected(_HAVE, is_past), modal, False
    if word is None or last in GRAMMAR["be"] or (not last and word.stem not in _KNOWN and not word.ending):
        return BE, modal or ("was" if is_past else ""), False
    return inflected(word, is_past or word.ending == "ed"), modal, True


def inflected(verb: Word, is_past: bool) -> Word:
    if is_past and verb.stem not in VERBS["tenseless"]:
        return Word(verb.text, verb.stem, f"{verb.stem}+ed", "ed", sense=verb.sense)
    return Word(verb.text, verb.stem, verb.stem, sense=verb.sense)


def is_participle(word: Word) -> bool:
    return not word.is_name and (word.ending == "ed" or word.stem in VERBS["tenseless"])


def is_verb(word: Word) -> bool:
    """Whether it is a listed verb, wherever it stands."""
    return word.stem in _KNOWN and not word.is_name
