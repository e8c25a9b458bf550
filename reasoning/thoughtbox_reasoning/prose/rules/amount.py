"""One measure with two figures, versions or dates that cannot both be right."""

from collections.abc import Iterator
from dataclasses import replace

from ..amounts import Amount, figure, version
from ..clauses import Clause
from ..gist import PAST, PRESENT, gist
from ..inflection import stem_sets
from ..lexicon import GRAMMAR
from ..nouns import NOUNS, is_plural, names_an_attribute
from ..proposition import Rule, TopicPosition
from ..shares import ALL
from ..verbs import BE, VERBS
from ..words import Word, Words, find, text_at, word_for
from .nearness import RuleMatch, loosened, near_positions

_SIDES = {
    "=": "figure",
    "~": "figure",
    "..": "figure",
    "<": "limit",
    "≤": "limit",
    ">": "floor",
    "≥": "floor",
}
_TAKE_A_BARE_NUMBER = VERBS["measures"] | VERBS["equals"] | VERBS["versioned"] | {BE.stem, "have"}
_AROUND_A_FIGURE = stem_sets("senses")["around a figure"]
_AROUND_A_DURATION = _AROUND_A_FIGURE | stem_sets("senses")["around a duration"]
_AFTER_A_FIGURE = stem_sets("senses")["after a figure"]
_CALENDAR = ("date", "day")
_RULING = VERBS["sets a limit"]
_NAMED_BOUNDS = {"≤": word_for("maximum"), "≥": word_for("minimum")}
_SEVERAL = figure("2").related("≥")
_SCOPES_OF_A_DENIAL = GRAMMAR["subordinators"] - {"until"}
_MANY = ("several", "multiple", "many")
_HOURS = {
    "hourly": 1,
    "daily": 24,
    "nightly": 24,
    "weekly": 168,
    "monthly": 720,
    "yearly": 8760,
    "annually": 8760,
}
_CADENCES = {word: figure("1", hours * 3600, "time", word) for word, hours in _HOURS.items()}

AMOUNT = Rule(
    "amount",
    "value",
    "give different figures for one thing: check the source, then retract the wrong one or name its scope.",
    {
        "figure": ("figure", "limit", "floor", "rule"),
        "rule": ("figure",),
        "limit": ("figure", "floor", "case"),
        "floor": ("figure", "limit", "case"),
        "case": ("limit", "floor"),  # "one request took 3 s" breaks a bound, but not a typical figure
    },
    Amount.excludes,
)
NEARLY_AMOUNT = loosened(AMOUNT, {"stated": ("stated", "mentioned"), "mentioned": ("stated",)})


def positions(clause: Clause) -> Iterator[TopicPosition]:
    if clause.has_a_vague_subject:
        return
    quantifier, rest = clause.quantifier, clause.rest
    if quantifier and (count := _count(quantifier, clause)):
        # "One test fails" leaves room for others, and so does "3 tests don't fail".
        if clause.positive and clause.prefix != "1" and not clause.prefix.endswith("not"):
            yield _position(clause, [clause.verb], rest, count, _SIDES[count.relation])
            yield from _nearly(clause, quantifier, count, "stated")
        if quantifier.amount and clause.prefix != "1":
            return
    end = find(rest, GRAMMAR["subordinators"] if clause.positive else _SCOPES_OF_A_DENIAL)
    for at, word in enumerate(rest):
        if word.amount and at < end and _is_the_value(clause, at, word.amount):
            if amount := _as_stated(clause, at, word.amount):
                yield from _stated(clause, at, amount)
            return
    yield from _mentioned(clause)


def _count(quantifier: Word, clause: Clause) -> Amount | None:
    if quantifier.text == "all" and clause.subject[0].amount:  # "all 6 brokers" are 6 of the 6
        return clause.subject[0].amount
    return _SEVERAL if quantifier.text in _MANY else quantifier.amount


def _stated(clause: Clause, at: int, amount: Amount) -> Iterator[TopicPosition]:
    before, after = [clause.verb, *clause.rest[:at]], clause.rest[at + 1 :]
    if clause.share.low and not clause.affirmed:
        yield _position(clause, before, after, amount, "case")
        return
    yield _position(clause, before, after, amount, _SIDES[amount.relation])
    yield from _nearly(clause, clause.rest[at], amount, "stated")
    if amount.relation in _NAMED_BOUNDS and (clause.mood in ("must", "can") or clause.verb.stem in _RULING):
        # "Takes up to 5 files" says that the limit is 5 files.
        named = [word for word in before if word.stem not in _RULING] + [_NAMED_BOUNDS[amount.relation]]
        limit = amount._replace(low=amount.value, high=amount.value, relation="=")
        yield _position(replace(clause, mood=""), named, after, limit, "rule")


def _mentioned(clause: Clause) -> Iterator[TopicPosition]:
    """The position of a figure that may be incidental. It clashes only with one that is its claim's point."""
    if not clause.affirmed or clause.mood == "can":
        return
    words = [*clause.subject, BE, *clause.rest]
    for at in reversed(range(len(words))):
        if amount := words[at].amount or _CADENCES.get(words[at].text):
            if not (amount.is_count and at and _is_numbered(words[at - 1])):
                yield from _nearly(clause, words[at], amount, "mentioned")
            return


def _is_numbered(noun: Word) -> bool:
    """Whether a number after the word is a label, as in "worker 3"."""
    is_a_measure = noun.stem in NOUNS["measures"] or noun.stem in NOUNS["numbered values"]
    return bool(noun.sense) and not is_a_measure and noun.text not in GRAMMAR["prepositions"]


def _nearly(clause: Clause, word: Word, amount: Amount, side: str) -> list[TopicPosition]:
    stand = RuleMatch([word], amount, side, amount.dimension or "number", spare=("verb", "measure", "noun"))
    return near_positions(NEARLY_AMOUNT, clause, stand)


def _position(clause: Clause, before: Words, after: Words, amount: Amount, side: str) -> TopicPosition:
    """The dimension says what is measured, so "takes", "reaches" and "in total" add nothing."""
    idle = _AROUND_A_DURATION if amount.dimension == "time" else _AROUND_A_FIGURE
    before = [word for word in before if word.stem not in idle and (clause.positive or word.text != "until")]
    after = [word for word in after if word.stem not in _AFTER_A_FIGURE]
    # What always holds, held then too.
    is_lasting = side in ("limit", "floor") and clause.share == ALL and clause.times & PRESENT
    times = clause.times | PAST if is_lasting else clause.times
    topic, setting = gist(clause.subject + clause.modal + before + after, times)
    return TopicPosition(AMOUNT, f"{topic} ({amount.dimension or 'number'})", side, amount, setting)


def _is_the_value(clause: Clause, at: int, amount: Amount) -> bool:
    """Tell the figure that a claim gives from one that names a thing (shard 4) or a scope (at 100 rps)."""
    verb, lead = clause.verb.stem, [word for word in clause.rest[:at] if word.text != "only"]
    if clause.verb is BE and lead and (lead[0].ending == "ed" or lead[0].stem in VERBS["measures"]):
        verb, lead = lead[0].stem, lead[1:]
    elif clause.verb is BE and len(lead) > 1 and lead[0].text in ("first", "last") and lead[1].ending == "ed":
        verb, lead = lead[1].stem, lead[2:]
    counts = not amount.dimension and any(map(is_plural, clause.rest[at + 1 : at + 4]))
    has_many = verb in VERBS["many values"] and (verb, text_at(lead, 0)) != ("evaluat", "to")
    if amount.relation == "=" and (clause.mood == "can" or has_many):
        is_a_pace = amount.dimension.endswith("/s") if not lead else lead[-1].text == "every"
        return (is_a_pace or (counts and not lead)) and clause.mood != "can"
    if (
        not clause.verb.sense
        and len(lead) == 2
        and lead[0].text in ("in", "out", "back")
        and not lead[1].sense
    ):
        lead = []  # "weighs in at", "came out to"
    link = lead[-1].text if lead else ""
    if link == "=" or (link == "until" and not clause.positive):
        return True
    if amount.dimension in _CALENDAR or (link == "in" and not amount.unit and not counts):
        return verb in VERBS["happens once"] or (verb == BE.stem and len(lead) <= 1)
    if not lead:  # a handler can catch 404 and 500, but it returns one of them
        return (
            not amount.is_count
            or amount.relation != "="
            or counts
            or verb in _TAKE_A_BARE_NUMBER
            or not clause.verb.sense
        )
    if verb in VERBS["outcomes"]:
        return link == "after" or lead[-1].stem in NOUNS["numbered values"] - {"version", "port"}
    if link == "with" and clause.mood == "was":  # one trial of several
        return False
    if link in GRAMMAR["prepositions"] or link == "every":
        return _follows_its_link(verb, lead, amount, counts)
    if find(lead, GRAMMAR["prepositions"], 1) < len(lead) and verb not in VERBS["measures"] and not counts:
        return False
    if lead[-1].stem in NOUNS["numbered values"]:
        return True
    if amount.unit or amount.relation != "=" or counts:
        return True
    if verb == BE.stem:
        is_place = len(lead) == 2 and lead[0].text in ("in", "on", "at") and not clause.quantifier
        is_identity = len(lead) == 1 and (lead[0].is_name or names_an_attribute(clause.subject))
        return is_place or is_identity  # "is in bay 3", "is Python 3.12", "the leader is node 2"
    return verb in VERBS["versioned"] and (lead[-1].is_name or not amount.is_count)


def _follows_its_link(verb: str, lead: Words, amount: Amount, counts: bool) -> bool:
    """Whether the preposition before a figure belongs to the verb: "expires after", "is split into"."""
    link = lead[-1].text
    if lead[0].text in ("at", "with", "under") and len(lead) > 1 and verb not in VERBS["measures"]:
        return False  # "it diverges at a rate of 0.1"
    if link in ("of", "to", "by", "every"):
        return verb != BE.stem or len(lead) <= 2 or link != "to"
    if len(lead) == 1 and (link == "at" or (counts and link in ("for", "into", "across"))):
        return True
    if (
        link in ("at", "on", "with", "under")
        and verb not in VERBS["measures"]
        and verb not in VERBS["results"]
    ):
        return False
    is_figure = amount.dimension or amount.unit or counts or not amount.is_count
    return bool(is_figure) and (verb != BE.stem or link in ("for", "after"))


def _as_stated(clause: Clause, at: int, amount: Amount) -> Amount | None:
    digits = clause.rest[at].text.lstrip("<>≤≥~")
    if not amount.dimension and not amount.unit and digits.replace(".", "", 1).isdecimal():
        is_product = (
            at > 0 and clause.rest[at - 1].is_name and clause.verb.stem in VERBS["versioned"] | {BE.stem}
        )
        words = (*clause.subject, clause.verb, *clause.rest[:at])
        if is_product or any(word.stem in NOUNS["versions"] for word in words):
            amount = version(digits) if amount.relation == "=" else version(digits).related(amount.relation)
    if clause.share.low:
        return amount
    if text_at(clause.rest, at - 1) == "until":  # "not until noon" is noon or later
        return amount.related("≥")
    return amount.negated() if clause.share.high < 0.5 else None
