"""One effect put down to two unrelated causes."""

from collections.abc import Iterator
from typing import NamedTuple

from ..clauses import Clause
from ..gist import gist
from ..inflection import spellings, stem
from ..lexicon import GRAMMAR, sections, word_sets
from ..nouns import NOUNS, content, is_description
from ..proposition import Rule, TopicPosition
from ..shares import FEW, NONE
from ..verbs import BE, VERBS
from ..words import Word, Words, find, text_at, word_for

_CAUSES = word_sets("causes")
_STRENGTHS = {word: strength for strength in ("sole", "main", "partial") for word in _CAUSES[strength]}
_VAGUE = frozenset(word_for(word).sense for word in _CAUSES["vague"])
_THEMES = {
    word_for(word).sense: row.split()[0] for row in sections("causes")["themes"] for word in row.split()
}
_LINKS = {
    (stem(first), *more): heading
    for heading in ("effect first", "cause first", "share of the cause first")
    for row in sections("causes")[heading]
    for first, *more in map(str.split, row.split("|"))
}
_CUES = spellings({link[0] for link in _LINKS} | NOUNS["causes"]) | {
    word for word in _STRENGTHS if word.endswith("ly")
} - {"only"}
_OWNS_A_CAUSE = ("of", "for", "behind", "in", "why", "that", "to")


class _Attribution(NamedTuple):
    effect: Words
    cause: Words
    strength: str
    """How much of the effect it explains, if no word of the claim says. Empty for a general truth."""


class _Blame(NamedTuple):
    stems: tuple[str, ...]
    is_sole: bool


def _are_unrelated(mine: _Blame, theirs: _Blame) -> bool:
    """Causes that share a word are too often one cause told twice, unless one is said to be the only one."""
    one, other = set(mine.stems), set(theirs.stems)
    return not one & other or ((mine.is_sole or theirs.is_sole) and bool(one - other and other - one))


CAUSE = Rule(
    "cause",
    "value",
    "blame different causes: test one, then retract the other, or say that both contribute.",
    {"sole": ("sole", "main", "partial"), "main": ("sole", "main"), "partial": ("sole",)},
    _are_unrelated,
)
RULED_OUT = Rule(
    "ruled-out cause",
    "opposite",
    "blame a cause and rule it out: test it, then retract one.",
    {"blamed": ("cleared",), "cleared": ("blamed",)},
)


def positions(clause: Clause) -> Iterator[TopicPosition]:
    if _CUES.isdisjoint(clause.texts) or clause.mood not in ("", "was"):
        return
    words = [*clause.subject, *([] if clause.is_note else [clause.verb]), *clause.rest]
    if not (found := _by_link(clause, words) or _by_role(clause)):
        return
    effect, cause = _plain(found.effect), _plain(found.cause)
    if not content(cause) - _VAGUE or cause[0].text in GRAMMAR["pronouns"] - {"that"}:
        return
    stated = _strength([clause.quantifier, *words] if clause.quantifier else words)
    topic = f"{gist(effect)[0]}: {gist(cause)[0]}"
    if clause.share.low:
        strength = stated if stated in ("sole", "partial") else found.strength or stated or "partial"
        yield _blame(effect, cause, strength if clause.affirmed else "partial")
        yield TopicPosition(RULED_OUT, topic, "blamed")
    elif clause.share in (FEW, NONE) and (
        not stated or find(words, {"root"}) < len(words) or clause.share == NONE
    ):
        yield TopicPosition(RULED_OUT, topic, "cleared")  # "not the main cause" does not clear it


def explained_by(clause: Clause, reason: Words) -> TopicPosition | None:
    """After a symptom, "because" gives its cause. After anything else it gives evidence, and that adds up."""
    if not content(reason) - _VAGUE or not clause.affirmed or find(reason, _CAUSES["evidence"]) < len(reason):
        return None
    effect = [*clause.subject, clause.verb, *clause.rest]
    strength = _strength(effect[-1:] + reason)
    if not (strength or reason[0].text == "of" or _is_symptom(clause)):
        return None
    return _blame(_plain(effect), _plain(reason) or reason, strength or "main")


def _strength(words: Words) -> str:
    stated = {_STRENGTHS.get(word.text) for word in words}
    return next((strength for strength in ("partial", "sole", "main") if strength in stated), "")


def _plain(phrase: Words) -> Words:
    return [word for word in phrase if word.text not in _STRENGTHS and not _is_a_share(word)]


def _is_a_share(word: Word) -> bool:
    return word.text in ("1", "50%")  # "one cause", "half of the gap"


def _blame(effect: Words, cause: Words, strength: str) -> TopicPosition:
    topic, setting = gist([word for word in effect if word.sense not in _VAGUE])
    if cause[0].text == "in":  # where the cause is, which goes with any account of what it is
        topic += " where"
    stems = tuple(sorted({_THEMES.get(word, word) for word in content(cause) - _VAGUE}))
    return TopicPosition(CAUSE, topic, strength, _Blame(stems, strength == "sole"), setting)


def _is_symptom(clause: Clause) -> bool:
    if clause.verb is BE:
        return any(word.text in _CAUSES["symptoms"] for word in clause.rest[:2])
    return clause.verb.stem in VERBS["symptoms"]


def _is_trouble(effect: Words) -> bool:
    """A leak has one main source, while traffic comes from all over."""
    return any(word.stem in NOUNS["troubles"] for word in effect)


def _by_link(clause: Clause, words: Words) -> _Attribution | None:
    """As in "the outage comes from DNS" and "DNS led to the outage"."""
    if (at := find(words, {"from"})) < len(words) - 1 and text_at(words, at - 1) in _STRENGTHS:
        effect = [word for word in words[:at] if (word.stem, "from") not in _LINKS]
        return _Attribution(effect, words[at + 1 :], "main")  # "is entirely from"
    rest = clause.rest
    is_all_of_it = clause.verb is BE and len(rest) > 2 and rest[0].text in _CAUSES["sole"]
    if is_all_of_it and rest[-1].stem in NOUNS["by-products"]:  # "is purely a sampling artefact"
        return _Attribution(clause.subject, rest[1:-1], "main")
    words = _plain(words)
    for at in range(1, len(words) - 1):
        word = words[at]
        end = at + 2 if (word.stem, words[at + 1].text) in _LINKS else at + 1
        heading = _LINKS.get((word.stem, *[each.text for each in words[at + 1 : end]]))
        if not heading or end == len(words):
            continue
        if heading == "effect first":
            is_diagnosis = word.text in ("caused", "due", "down") or _is_trouble(words[:at])
            return _Attribution(words[:at], words[end:], "main" if is_diagnosis else "")
        if (
            word is clause.verb
            or word.ending == "ed"
            or (words[at - 1] is BE and word.stem not in NOUNS["causes"])
        ):
            # "Large payloads cause timeouts" is a general truth, and leaves room for other causes.
            is_definite = clause.was_passive or clause.article == "the"
            is_diagnosis = word.text in ("caused", "causing") or (is_definite and _is_trouble(words[end:]))
            strength = "partial" if heading != "cause first" else "main" if is_diagnosis else ""
            return _Attribution(words[end:], words[:at], strength)
    return None


def _by_role(clause: Clause) -> _Attribution | None:
    """As in "the root cause of the outage is DNS", "the pool is the bottleneck" and "it has one cause: DNS"."""
    subject, rest = clause.subject, clause.rest
    if not subject or not rest:
        return None
    if clause.verb.text == "have":
        at = next(
            (at + 1 for at, word in enumerate(rest[:3]) if word.stem in NOUNS["plain causes"]), len(rest)
        )
        return _Attribution(subject, rest[at:], "sole" if rest[0].text == "1" else "main")
    if clause.verb is not BE:
        return None
    if found := _named_cause(rest, subject, has_article=True):
        is_one_of_several = clause.article in ("a", "an") or rest[0].text in ("1", "among")
        return found._replace(strength="partial") if is_one_of_several else found
    found = _named_cause(subject, rest, bool(clause.article))
    return found._replace(strength="partial") if found and clause.quantifier else found


def _named_cause(role: Words, cause: Words, has_article: bool) -> _Attribution | None:
    at = next((at for at, word in enumerate(role) if word.stem in NOUNS["causes"]), None)
    if at is None or (find(role, GRAMMAR["prepositions"]) < at and role[0].text != "1"):
        return None
    noun, after = role[at], role[at + 1 :]
    if text_at(after, 0) not in _OWNS_A_CAUSE and (
        noun.text in ("source", "origin", "driver") or (after and noun.text != "reason")  # "the cause field"
    ):
        return None
    if not has_article and cause[0].text not in ("that", "in") and is_description(cause):
        return None
    kind = [] if noun.stem in NOUNS["plain causes"] else [word_for(noun.text)]
    effect = kind + role[:at] + [word for word in after if word.text != "why"]
    return _Attribution(
        effect, cause, "partial" if noun.ending or noun.text in _CAUSES["partial"] else "main"
    )
