"""One statement with opposite words: rose and fell, enabled and disabled, safe and unsafe."""

from collections.abc import Iterator
from typing import NamedTuple

from ..clauses import Clause
from ..gist import FUTURE, PRESENT, gist
from ..inflection import stem_sets
from ..proposition import Rule, TopicPosition
from ..shares import UNKNOWN, Share
from ..verbs import BE, VERBS
from ..words import Words, text_at
from .poles import poles

_AROUND_A_PLAN = stem_sets("senses")["around a plan"]


class _Polarity(NamedTuple):
    side: int
    wording: str
    share: Share


def _excludes(mine: _Polarity, theirs: _Polarity) -> bool:
    if mine.side != theirs.side:
        return mine.share.low + theirs.share.low > 1
    return mine.wording == theirs.wording and mine.share.excludes(theirs.share)


ANTONYM = Rule(
    "antonym",
    "opposite",
    "say opposite things of one subject: check which holds, then retract the other or name its scope.",
    {"first": ("other", "first"), "other": ("first", "other")},
    _excludes,
)


def positions(clause: Clause) -> Iterator[TopicPosition]:
    if clause.share == UNKNOWN or not clause.subject:
        return
    last = None
    for at, scale, side, wording in poles(clause):
        if at != last:  # a word may be on several scales
            lead = clause.lead[:-1] if at < 0 else clause.lead
            words = lead + clause.rest[: max(at, 0)] + _without_extent(clause.rest[at + 1 :])
            times = clause.times
            if _is_a_go_or_no_go(clause, at):
                words, times = _without_the_date(words), PRESENT | FUTURE
            (topic, setting), last = gist(words, times), at
        stand = _Polarity(side, wording, clause.share)
        yield TopicPosition(ANTONYM, f"{topic}: {scale}", "other" if side else "first", stand, setting)


def _without_extent(rest: Words) -> Words:
    """Without the size of a change: "rose by 20%" and "rose from 1 s to 3 s" both rose."""
    for at, word in enumerate(rest):
        if not word.amount:
            continue
        if text_at(rest, at - 1) == "from" and text_at(rest, at + 1) == "to":
            return rest[: at - 1] + rest[at + 3 :]
        if word.amount.unit and (at == 0 or rest[at - 1].text == "by"):
            return rest[: max(at - 1, 0)] + rest[at + 1 :]
    return rest


def _is_a_go_or_no_go(clause: Clause, at: int) -> bool:
    verb = clause.verb if at < 0 else clause.rest[at]
    is_settled = clause.verb is BE and at == 0 and verb.stem in VERBS["calls off"] and clause.mood == ""
    is_planned = bool(clause.times & FUTURE) and (
        verb.stem in VERBS["goes ahead"] or verb.stem in VERBS["calls off"]
    )
    return clause.affirmed and (is_settled or is_planned)


def _without_the_date(words: Words) -> Words:
    """ "Launch it on Thursday" and "postpone the launch to next month" differ whatever the dates."""
    return [
        word
        for word in words
        if word.stem not in _AROUND_A_PLAN
        and not (word.amount and word.amount.dimension in ("date", "day", "time"))
    ]
