"""Filters out the pairs on which an NLI model is known to raise false alarms.

Such a model was trained on pairs that describe one scene, so it takes any swap of a name, a figure or an object
for a contradiction. The prose rules handle claims of the same structure well, so if they found no conflict there,
the model is not asked.
"""

from typing import NamedTuple

from ..claims import asserted
from ..formula import Atom
from ..ledger import ClaimText
from ..prose import read
from ..prose.clauses import Clause
from ..prose.gist import senses
from ..prose.lexicon import word_sets
from ..prose.parsing import parse
from ..prose.reading import words_of
from ..prose.stance import unframe
from ..prose.verbs import BE, is_participle
from ..prose.words import text_at
from ..text import fold

MIN_WORDS = 3

_ABSOLUTES = word_sets("absolutes")["absolutes"]


class Sentence(NamedTuple):
    """`text` is for the model. The rest is what the rules read in it, as the senses of its words."""

    text: str
    scope: str
    ref: str
    senses: frozenset[str]
    subject: tuple[str, ...]
    verb: str
    names: frozenset[str]
    has_figure: bool
    is_absolute: bool


def sentence_of(claim_text: ClaimText) -> Sentence | None:
    """Parse a claim for the judge. None for a formula, a title or label, or a text that asserts nothing."""
    atom = asserted("claim", claim_text.text) if claim_text.text else None
    if (
        not isinstance(atom, Atom)
        or len(words := words_of(atom.text)) < MIN_WORDS
        or not read(atom.text).asserted
    ):
        return None
    clause = parse(unframe(words).words)
    if not _stands_alone(clause):
        return None
    return Sentence(
        text=f"{atom.text} because {claim_text.cause}" if claim_text.cause else atom.text,
        scope=fold(claim_text.scope or ""),
        ref=claim_text.ref,
        senses=frozenset(senses(words)),
        subject=senses(clause.subject),
        verb=_verb_of(clause),
        names=frozenset(word.sense for word in words[1:] if word.is_name and not word.amount),
        has_figure=any(word.amount and word.amount.value for word in words),
        is_absolute=any(word.text in _ABSOLUTES for word in words),
    )


def _stands_alone(clause: Clause) -> bool:
    """After a label, or with "it" for a subject, a sentence leans on a context that the model is not shown."""
    # The rules read "nothing" and "someone" as a share of things. Those point at nothing outside the sentence.
    is_indefinite = clause.quantifier is not None and text_at(clause.subject, 0) == "thing"
    is_vague = clause.has_a_vague_subject and not is_indefinite
    return not (clause.is_fragment or clause.is_note or ":" in clause.texts or is_vague)


def _verb_of(clause: Clause) -> str:
    """In "is stored in Ohio", it is "store"."""
    is_passive = clause.verb is BE and is_participle(clause.rest[0])
    return (clause.rest[0] if is_passive else clause.verb).stem


def share_a_subject(one: Sentence, other: Sentence) -> bool:
    """Whether either speaks of the other's subject, in any place."""
    return any(
        mine.subject and theirs.senses.issuperset(mine.subject)
        for mine, theirs in ((one, other), (other, one))
    )


def are_compatible(one: Sentence, other: Sentence) -> bool:
    """Whether any veto applies, so that the pair is not put to the model."""
    return any(veto(one, other) or veto(other, one) for veto in _VETOES)


def _both_give_figures(one: Sentence, other: Sentence) -> bool:
    """A model cannot convert units, or compare bounds."""
    return one.has_figure and other.has_figure


def _only_narrows(one: Sentence, other: Sentence) -> bool:
    """ "The image is signed", and "is not signed by the release key"."""
    return one.senses <= other.senses


def _built_alike(one: Sentence, other: Sentence) -> bool:
    """ "The app depends on react", and "on zod". Of one subject, "only" or "all" makes that a dispute."""
    if one.verb != other.verb:
        return False
    if one.subject == other.subject:
        return not (one.is_absolute or other.is_absolute)
    # If one's subject has another place in the other, they have the verb in common but not the build.
    return not share_a_subject(one, other)


def _name_other_things(one: Sentence, other: Sentence) -> bool:
    is_absolute = one.is_absolute or other.is_absolute
    return not is_absolute and bool(one.names - other.senses) and bool(other.names - one.senses)


def _are_of_siblings(one: Sentence, other: Sentence) -> bool:
    """ "The read timeout" and "the write timeout". What is said of "all" or "only" reaches its siblings too."""
    if one.is_absolute or other.is_absolute:
        return False
    mine, theirs = set(one.subject), set(other.subject)
    return bool(mine & theirs and mine - other.senses and theirs - one.senses)


_VETOES = (_both_give_figures, _only_narrows, _built_alike, _name_other_things, _are_of_siblings)
