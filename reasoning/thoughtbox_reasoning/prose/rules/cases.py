"""A general statement (all, none, only some) against a statement about one case."""

from collections.abc import Iterator
from typing import NamedTuple

from ..clauses import Clause
from ..gist import gist, senses
from ..lexicon import GRAMMAR
from ..nouns import NOUNS, is_plural
from ..proposition import Rule, TopicPosition
from ..senses import GENERIC
from ..shares import ALL, NONE
from ..verbs import BE, VERBS
from ..words import Words, find, word_for
from .poles import negated_root, poles

_OUTSIDERS = frozenset({"non", "not", word_for("outside").sense, "without", "other"})
_AFTER_THE_KIND = GRAMMAR["prepositions"] | GRAMMAR["relatives"]


class _Subject(NamedTuple):
    claim: str
    """ "general", "only" or "case"."""
    senses: tuple[str, ...]
    shape: str
    """ "group" for admins, "identifier" for `/health`, "name" for Alice, otherwise nothing."""


def _covers(general: _Subject, case: _Subject) -> bool:
    """A bare name is taken to be of the kind in question, for it has the same said of it at length."""
    return set(general.senses) <= set(case.senses) or (
        case.shape == "identifier" and len(general.senses) == 1
    )


def _leaves_out(only: _Subject, other: _Subject) -> bool:
    if only.shape == "group" and other.shape in ("name", "identifier"):  # Alice may well be one of the admins
        return False
    mine, theirs = set(only.senses) - GENERIC, set(other.senses) - GENERIC
    if theirs & _OUTSIDERS and mine <= theirs:
        return True
    return not mine <= theirs and not (theirs and theirs <= mine and other.shape != "group")


def _excludes(mine: _Subject, theirs: _Subject) -> bool:
    if "only" in (mine.claim, theirs.claim):
        return all(_leaves_out(a, b) for a, b in ((mine, theirs), (theirs, mine)) if a.claim == "only")
    return any(_covers(a, b) for a, b in ((mine, theirs), (theirs, mine)) if a.claim == "general")


COUNTEREXAMPLE = Rule(
    "counterexample",
    "opposite",
    "are a general claim and a case against it: check that case, then narrow or retract one.",
    {
        "all do": ("one does not", "only these"),
        "none do": ("one does",),
        "only these": ("one does", "all do", "only these"),
        "one does": ("none do", "only these"),
        "one does not": ("all do",),
    },
    _excludes,
)


def positions(clause: Clause) -> Iterator[TopicPosition]:
    subject, holds = clause.subject, clause.share.low > 0
    if not subject or subject[0].text in GRAMMAR["pronouns"]:
        return
    is_general = clause.quantifier is not None and clause.share in (ALL, NONE)
    if not holds and clause.share.high == 1:
        return
    if holds and not is_general and clause.rest and clause.rest[-1].amount:  # for the rule on amounts
        return
    predicate, scale, agrees = _predicate(clause)
    holds = holds == agrees
    topic, setting = gist(predicate, clause.times)
    if not topic and not scale:
        return
    if subject[0].text == "only":
        who, side = _who("only", subject[1:]), "only these" if holds else ""
    elif is_general:
        who, side = _who("general", _kind_of_all(subject)), "all do" if holds else "none do"
    else:
        who, side = _who("case", subject), "one does" if holds else "one does not"
    if " " not in topic and not (topic and scale):  # "is healthy" is said of all sorts of things
        topic = f"{_kind(subject) if who.senses else ''} / {topic}"
    if side:
        yield TopicPosition(COUNTEREXAMPLE, f"{topic}: {scale}", side, who, setting)


def _predicate(clause: Clause) -> tuple[Words, str, bool]:
    """Here, to fail is not to pass, and unsigned is not signed. Also gives the scale, and the side of it."""
    lead, rest = clause.lead[len(clause.subject) + 1 :], clause.rest
    if clause.verb is BE or not rest or clause.verb.stem in VERBS["outcomes"]:
        at, scale, side, _ = next(poles(clause), (1, "", 0, ""))
        if at <= 0 and side < 2:
            return (lead[:-1] + rest if at < 0 else lead + rest[1:]), scale, side == 0
    if clause.verb is BE and rest and (root := negated_root(rest[0].text)):
        return [*lead, word_for(root), *rest[1:]], "", False
    return lead + rest, "", True


def _kind_of_all(subject: Words) -> Words:
    if subject[0].text == "thing" and all(word.stem in NOUNS["everywhere"] for word in subject[2:]):
        return []
    return subject[1:] if subject[0].amount and len(subject) > 1 else subject  # "all 12 shards"


def _who(claim: str, subject: Words) -> _Subject:
    if claim == "general" or (subject and is_plural(subject[-1])):
        return _Subject(claim, senses(subject), "group")
    if len(subject) != 1:
        return _Subject(claim, senses(subject), "")
    return _Subject(claim, senses(subject), "name" if subject[0].text.isalpha() else "identifier")


def _kind(subject: Words) -> str:
    """A node for "node-7", "node 7" and "the primary node in Oslo"."""
    phrase = subject[: find(subject, _AFTER_THE_KIND, 1)]
    noun = phrase[-2] if len(phrase) > 1 and phrase[-1].amount else phrase[-1]
    if not noun.is_name:
        return noun.sense
    prefix, joint, _ = noun.text.strip("`").replace("_", "-").partition("-")
    return word_for(prefix).sense if joint else noun.sense
