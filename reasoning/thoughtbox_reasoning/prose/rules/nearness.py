"""Matches claims whose topics differ in a word or two, where those words narrow neither claim.

Such claims share no topic, so each is indexed under its anchors: the first of its content words in a fixed order
(prefix filtering). Two claims that differ in one content word have an anchor in common.
"""

from collections.abc import Hashable, Mapping
from typing import Literal, NamedTuple

from ..clauses import Clause
from ..gist import setting_of
from ..inflection import stem_sets
from ..lexicon import GRAMMAR, word_sets
from ..nouns import NOUNS, is_adjective
from ..proposition import Rule, TopicPosition
from ..senses import GENERIC, KINDS
from ..verbs import BE, VERBS
from ..words import Word, Words, word_for

MAX_SENSES = 9
MAX_DIFFERING = 5
ROOT_CHARS = 4

Role = Literal["filler", "verb", "measure", "noun", "narrowing"]

_FILLERS = stem_sets("nearness")["fillers"]
_NARROWING = frozenset(word_for(word).sense for word in word_sets("nearness")["narrowing"])
_SCOPE_STARTS = GRAMMAR["occasions"] | {
    "in",
    "on",
    "for",
    "at",
    "without",
    "under",
    "per",
    "with",
    "from",
    "to",
}
_PARTIAL = VERBS["shifts"] | VERBS["outcomes"] | VERBS["many values"]
_FUNCTION_WORDS = (
    GRAMMAR["prepositions"] | GRAMMAR["subordinators"] | GRAMMAR["modals"] | GRAMMAR["quantifiers"]
)
_ASPECTS = GENERIC - KINDS
_LABELS = NOUNS["numbered values"] | {"number"}
_DURATION = "duration"


class Wording(NamedTuple):
    value: Hashable
    roles: tuple[tuple[str, Role], ...]
    """Each sense that is no filler, and what it does in the claim."""
    senses: tuple[str, ...]
    verb: str


class RuleMatch(NamedTuple):
    """What a rule has found in a clause."""

    words: Words
    """Those that give the value."""
    value: Hashable
    side: str
    kind: str
    """Values of different kinds are never compared."""
    spare: tuple[Role, ...]
    """The roles of the words that a rival may lack."""


def loosened(rule: Rule, rival_sides: Mapping[str, tuple[str, ...]]) -> Rule:
    """The same rule, for claims that are only nearly alike in their wording."""

    def excludes(mine: Wording, theirs: Wording) -> bool:
        return _are_near(mine, theirs) and rule.excludes(mine.value, theirs.value)

    return Rule(rule.name, rule.type, rule.advice, rival_sides, excludes, _shared_topic)


def near_positions(rule: Rule, clause: Clause, stand: RuleMatch) -> list[TopicPosition]:
    count = [clause.quantifier] if clause.quantifier and clause.quantifier.amount else []
    words = [word for word in count + clause.lead + clause.rest if word not in stand.words]
    roles = _roles(clause, words, stand.words[-1])
    weighty = sorted([sense for sense, role in roles.items() if role in ("noun", "narrowing")])
    if not weighty or len(roles) > MAX_SENSES:
        return []
    # A rival must have the same identifiers, so one of them is anchor enough.
    identifiers = [sense for sense in weighty if not sense.isalpha()]
    anchors = identifiers[:1] or dict.fromkeys([sense[:ROOT_CHARS] for sense in weighty[:2]])
    weighed: list[tuple[str, Role]] = [
        (sense, role if role in stand.spare else "narrowing")
        for sense, role in roles.items()
        if role != "filler"
    ]
    wording = Wording(stand.value, tuple(weighed), tuple(roles), _verb_of(clause).stem)
    setting = setting_of([word for word in words if word.sense not in _ASPECTS], clause.times)
    return [
        TopicPosition(rule, f"{anchor} ({stand.kind})", stand.side, wording, setting) for anchor in anchors
    ]


def _verb_of(clause: Clause) -> Word:
    rest = clause.rest
    return rest[0] if clause.verb is BE and rest and rest[0].ending == "ed" else clause.verb


def _roles(clause: Clause, words: Words, value: Word) -> dict[str, Role]:
    rest, verb = clause.rest, _verb_of(clause)
    following = rest[rest.index(value) + 1 :] if value in rest else []
    roles: dict[str, Role] = {}
    is_scope = False
    for word in words:
        if word.text in _SCOPE_STARTS or not word.text:
            is_scope = bool(word.text)
        if not word.sense or not word.text:
            continue
        role = _role(word, is_verb=word is verb, is_first=word is words[0])
        if role == "noun" and following and word is following[0] and value.amount and word.ending == "s":
            role = "measure"  # what is counted
        elif role == "noun" and is_scope:
            role = "narrowing"
        for sense in word.sense.split():
            roles[sense] = "filler" if sense in _FILLERS else role
    if clause.verb.stem in VERBS["elapses"] and value.amount and value.amount.dimension == "time":
        roles[_DURATION] = "measure"  # how long a backup takes is not how long it is kept
    return roles


def _role(word: Word, is_verb: bool, is_first: bool) -> Role:
    if word.sense in GENERIC or word.stem in _FILLERS:
        return "filler"
    if is_verb:
        return "narrowing" if word.stem in _PARTIAL else "verb"
    if word.stem in NOUNS["measures"] or word.stem in NOUNS["sorts"]:
        return "measure"
    is_name = word.is_name and not (is_first and word.text.isalpha())
    is_narrowing = is_name or word.amount or word.sense in _NARROWING or is_adjective(word)
    return "narrowing" if is_narrowing or word.text in _FUNCTION_WORDS else "noun"


def _are_near(mine: Wording, theirs: Wording) -> bool:
    differing = set(mine.senses).symmetric_difference(theirs.senses)
    if len(differing) > MAX_DIFFERING:
        return False
    # "The database number" and "the server port" each name their own label.
    if all(differing.intersection(each.senses) & _LABELS for each in (mine, theirs)):
        return False
    one, other = _unshared(mine, differing), _unshared(theirs, differing)
    both = one + other
    if "narrowing" in both or (set(one) - {"noun"} and set(other) - {"noun"}):  # each measures its own thing
        return False
    # In a sentence of the same build, a noun more is there to narrow it: "the read timeout".
    return "noun" not in both or (
        both.count("noun") == 1 and mine.verb != theirs.verb and len(set(mine.senses) - differing) > 1
    )


def _unshared(wording: Wording, differing: set[str]) -> list[Role]:
    others = [sense for sense in differing if sense not in wording.senses]
    return [
        role
        for sense, role in wording.roles
        if sense in differing and not any(_are_akin(sense, other) for other in others)
    ]


def _are_akin(one: str, other: str) -> bool:
    """As "vocab" and "vocabulary" are, or "fuzz" and "fuzzer"."""
    short, long = sorted((one, other), key=len)
    return len(short) >= ROOT_CHARS and long.isalpha() and long.startswith(short)


def _shared_topic(mine: Wording, theirs: Wording) -> str:
    return " ".join(sorted(set(mine.senses).intersection(theirs.senses)))
