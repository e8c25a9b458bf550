"""One statement that is said to hold and not to hold: always against sometimes not, never against twice."""

from collections.abc import Iterator

from ..clauses import Clause
from ..gist import gist
from ..lexicon import GRAMMAR
from ..proposition import Rule, TopicPosition
from ..shares import ALL, FEW, MOST, NONE, SHARES, SOME, UNKNOWN, Share
from ..verbs import BE, VERBS
from ..words import Words, find, text_at, word_for
from .poles import negated_root

EXTENT = Rule(
    "extent",
    "opposite",
    "disagree on whether this holds, or in how many cases: look for a counterexample, then retract one.",
    {"holds": ("holds", "fails"), "fails": ("holds", "fails", "holds once"), "holds once": ("fails",)},
    Share.excludes,
)

_CIRCUMSTANCES = GRAMMAR["prepositions"] - {"of", "to", "from", "into", "without"} | {"when", "while"}


def positions(clause: Clause) -> Iterator[TopicPosition]:
    if clause.share == UNKNOWN:
        return
    share, rest = clause.share, _uncounted(clause)
    if share == FEW and (clause.verb.stem == "exist" or clause.denies_its_object):
        share = NONE
    yield _position(clause, rest, share)
    if share == NONE and (at := find(rest, {"any"}, 2)) < len(rest) and rest[at - 1].text in _CIRCUMSTANCES:
        yield _position(clause, rest[: at - 1], share)  # "no crash in any codec" is no crash
    if not share.low or clause.has_a_measure:
        return
    if plain := _without_prefix(clause) or _with_what_it_lacks(clause):
        yield _position(clause, plain, share.of_the_rest())
    if clause.verb.stem in VERBS["refrains"] and rest and rest[0].ending == "ing":  # "skips verifying it"
        topic, setting = gist([*clause.lead[:-1], *rest], clause.times)
        yield TopicPosition(EXTENT, topic, "fails", share.of_the_rest(), setting)
    if clause.verb is BE and rest[0].text in ("absent", "missing"):  # from what does not have it
        is_partial = text_at(rest, 2) == "some"
        lacking = ALL.denied() if is_partial else share.of_the_rest()
        yield _position(clause, rest[2 + is_partial :], lacking)
    if share == ALL and "except" in clause.texts - {word.text for word in rest}:
        subject = clause.subject[: find(clause.subject, {"except"})]
        topic, setting = gist(subject + clause.lead[len(clause.subject) :] + rest, clause.times)
        yield TopicPosition(EXTENT, topic, "fails", ALL.denied(), setting)
    elif end := _start_of_circumstance(clause, rest):
        # What happened on Monday did happen, which "never" denies.
        topic, setting = gist(clause.lead + rest[:end], clause.times)
        yield TopicPosition(EXTENT, topic, "holds once", SOME, setting)


def _position(clause: Clause, rest: Words, share: Share) -> TopicPosition:
    topic, setting = gist(clause.lead + rest, clause.times)
    return TopicPosition(EXTENT, topic, "holds" if share.low else "fails", share, setting)


def _uncounted(clause: Clause) -> Words:
    """What has 3 replicas has replicas."""
    rest = clause.rest
    if len(rest) > 1 and clause.share == MOST and clause.verb is not BE:
        amount = rest[0].amount
        if (amount and not amount.dimension and amount.low > 0) or SHARES.get(rest[0].text, NONE).low > 0:
            return rest[1 + (rest[1].text in ("of", "times")) :]
        if rest[-1].text == "times" and (amount := rest[-2].amount) and amount.low > 0:
            return rest[:-2]
    return rest


def _without_prefix(clause: Clause) -> Words | None:
    """What is unsigned is not signed. It does not follow that what is not unfair is fair."""
    rest = clause.rest
    for at, word in enumerate(rest):
        if word.text in GRAMMAR["subordinators"]:
            break
        root = negated_root(word.text)
        if root and (at + 1 == len(rest) or not rest[at + 1].sense or (clause.verb is BE and not at)):
            return [*rest[:at], word_for(root), *rest[at + 1 :]]
    return None


def _with_what_it_lacks(clause: Clause) -> Words | None:
    """What ran without a flag did not run with it. What works without one may work with it too."""
    if "without" not in clause.texts:
        return None
    rest, at = clause.rest, find(clause.rest, {"without"})
    if at == len(rest) or clause.mood == "can" or clause.verb.stem in VERBS["outcomes"]:
        return None
    is_state = clause.verb is BE and at > 0 and rest[0].ending != "ed"
    return None if is_state else rest[:at] + rest[at + 1 :]


def _start_of_circumstance(clause: Clause, rest: Words) -> int:
    """A state is left alone: what is slow on Windows is not for that reason called slow."""
    is_state = clause.verb is BE and rest and rest[0].ending != "ed"
    at = len(rest) if is_state else find(rest, _CIRCUMSTANCES, 1)
    return at if at < len(rest) else 0
