"""Folds each number, with its unit and its bound, into one word that carries an amount."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import cast

from .amounts import MAX_CACHED_FIGURES, Amount, Relation, figure, point, version
from .calendar import CALENDAR_WORDS, read_calendar
from .lexicon import GRAMMAR, lines, sections
from .words import Word, Words, text_at

MAX_BOUND_WORDS = 4

_NUMBER = re.compile(r"([$€£]?)([-+]?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})?(?:e-?\d\d?)?)-?(\D*)")
_VERSION = re.compile(r"v\d{1,9}(\.\d{1,9})*(\.x)?|\d{1,9}(\.\d{1,9}){2}|\d{1,9}(\.\d{1,9})?\.x")
_RANGE = re.compile(r"([\d.]+)-([\d.]+\D*)")
_LETTERS = re.compile(r"[^\W\d]+")
_DURATION_PART = re.compile(r"(\d{1,9})(ms|[dhms])")
_NUMBER_WORDS = {name: digits for digits, *names in map(str.split, lines("number_words")) for name in names}
_UNITS = {
    name: (dimension, float(Fraction(scale)), names[0])
    for dimension, rows in sections("units").items()
    for scale, *names in map(str.split, rows)
    for name in names
}
_BOUNDS = {
    tuple(phrase.split()): cast(Relation, relation)
    for relation, rows in sections("bounds").items()
    for phrase in "|".join(rows).split("|")
}
_BOUND_ENDS = {phrase[-1] for phrase in _BOUNDS}
_TRAILING_BOUNDS: dict[str, Relation] = {
    **dict.fromkeys(
        ["more", "higher", "greater", "above", "later", "newer", "longer", "larger", "bigger", "over", "up"],
        "≥",
    ),
    **dict.fromkeys(
        ["less", "fewer", "lower", "below", "earlier", "older", "shorter", "smaller", "under"], "≤"
    ),
}
_CLOSING_BOUNDS: dict[tuple[str, ...], Relation] = {
    **dict.fromkeys([("at", "most"), ("max",), ("maximum",), ("tops",)], "≤"),
    **dict.fromkeys([("at", "least"), ("minimum",)], "≥"),
}
_PERIODS = ("second", "minute", "hour", "day", "week", "month", "year")
_BEFORE_A_SPAN = GRAMMAR["prepositions"] | GRAMMAR["auxiliaries"] | {"every", "takes", "took", "lasts"}
_SHORT_MULTIPLES = {"m": "million", "b": "billion"}  # in "$5m" and "7B parameters"; else minutes and bytes
_DATE_BOUNDS: dict[str, Relation] = {"before": "<", "after": ">", "by": "≤"}
_NUMERAL_WORDS = _NUMBER_WORDS.keys() | CALENDAR_WORDS
_FIRST_CHARACTERS = frozenset("0123456789$€£-+v")


def fold_numbers(words: Words) -> Words:
    folded: Words = []
    done = 0
    for at, word in enumerate(words):
        could_be_number = (word.is_name and word.text[0] in _FIRST_CHARACTERS) or word.text in _NUMERAL_WORDS
        if could_be_number and at >= done and (found := read_calendar(words, at) or _read_number(words, at)):
            folded += words[done:at]
            amount, done = found
            end = done + (text_at(words, done + 1) == "or")  # "3 replicas or more"
            counted: Words = []
            if text_at(words, end) in ("or", "and") and text_at(words, end + 1) in _TRAILING_BOUNDS:
                amount, counted = amount.related(_TRAILING_BOUNDS[words[end + 1].text]), words[done:end]
                done = end + 2
            elif closing := _closing_bound(words[done:]):
                amount, counted, done = amount.related(closing[0]), closing[1], len(words)
            amount = _take_bound(folded, amount)
            folded += [_word(amount, word.text), *counted]
    return folded + words[done:]


def _closing_bound(after: Words) -> tuple[Relation, Words] | None:
    """The bound that ends "25 seats, at most", and what is counted."""
    if not 0 < len(after) <= MAX_BOUND_WORDS:
        return None
    after = [word for word in after if word.text != ","]
    for at in (0, 1):
        if relation := _CLOSING_BOUNDS.get(tuple(word.text for word in after[at:])):
            return relation, after[:at]
    return None


@lru_cache(maxsize=MAX_CACHED_FIGURES)
def _word(amount: Amount, spelling: str) -> Word:
    """30 s and 30000 ms get one term. Bare digits keep their own, for 3.1 and 3.10 may be versions."""
    spelling = _NUMBER_WORDS.get(spelling, spelling)
    if amount.relation == "..":
        term = f"{amount.low:.15g}..{amount.high:.15g}{amount.dimension}"
    elif amount.dimension == "version":
        term = spelling.removeprefix("v")
    elif amount.unit == "%":
        term = f"{amount.value * 100:.13g}%"
    elif amount.dimension or amount.unit:
        term = f"{amount.value:.15g}{amount.dimension}"
    else:
        term = spelling.replace(",", "")
    term = term if amount.relation in ("=", "..") else amount.relation + term
    return Word(term, term, term, amount=amount, sense=term)


def _read_number(words: Words, at: int) -> tuple[Amount, int] | None:
    """The amount that starts at a word, and where the next word is."""
    text = words[at].text
    if text.isdecimal():
        return _read_figure(text, words, at + 1)
    if text.endswith("+") and (floor := _read_figure(text[:-1], words, at + 1)):
        return floor[0].related("≥"), floor[1]
    if _VERSION.fullmatch(text):
        return version(text.removeprefix("v").removesuffix(".x")), at + 1
    if text in _NUMBER_WORDS and "." in _NUMBER_WORDS[text]:  # half, a third
        is_share = text_at(words, at + 1) in ("of", "the") and text_at(words, at - 1) not in ("the", "first")
        return (figure(_NUMBER_WORDS[text], 0.01, unit="%"), at + 1) if is_share else None
    if (ends := _RANGE.fullmatch(text)) and (top := _read_figure(ends[2], words, at + 1)):
        bottom = _read_figure(ends[1], [], 0)
        return (_between(bottom[0], top[0]), top[1]) if bottom and bottom[0].value < top[0].value else None
    return _read_figure(_NUMBER_WORDS.get(text, text), words, at + 1) or _read_duration(text, at + 1)


def _read_figure(text: str, words: Words, end: int) -> tuple[Amount, int] | None:
    if not (number := _NUMBER.fullmatch(text)):
        return None
    currency, digits, suffix = number.groups()
    name, _, period = suffix.partition("/")
    scale, dimension, unit = 1.0, currency, currency
    if name in _SHORT_MULTIPLES and (currency or _is_plural(words, end)):
        name = _SHORT_MULTIPLES[name]
    name = _cased(name, words, end - 1)
    if not name and _UNITS.get(multiple := _cased(text_at(words, end), words, end), ("",))[0] == "multiple":
        name, end = multiple, end + 1
    if name in _UNITS and _UNITS[name][0] == "multiple":
        scale, name, unit = _UNITS[name][1], "", unit or _UNITS[name][2]
    if not name and not period:
        following, _, following_period = text_at(words, end).partition("/")
        following = _cased(following, words, end)
        if following in _UNITS or following_period in _UNITS:
            name, period, end = following, following_period, end + 1
    if name in _UNITS:
        dimension, unit_scale, unit = _UNITS[name]
        dimension, scale = "" if dimension == "ratio" else dimension, scale * unit_scale
    elif name and not period:
        return None  # 2fa, 3rd, 9f3c2ab
    elif not name and not period and _starts_a_period(words, end + 1):
        name, end = words[end].text, end + 1
    if not period and _starts_a_period(words, end) and (not currency or words[end].text == "per"):
        period, end = words[end + 1].text, end + 2
    if period:
        if _UNITS.get(period, ("",))[0] != "time":
            return None
        counted = "request" if name in GRAMMAR["requests"] else name.removesuffix("s")
        dimension, scale, unit = f"{dimension or counted}/s", scale / _UNITS[period][1], f"{unit}/{period}"
    if unit and digits.isdecimal() and [word.text for word in words[end : end + 3]] == ["and", "a", "half"]:
        digits, end = f"{digits}.5", end + 3
    amount = figure(digits.replace(",", ""), scale, dimension, unit)
    if dimension == "time" and (smaller := _smaller_time(amount, words, end)):
        return smaller
    return amount, end


def _cased(name: str, words: Words, at: int) -> str:
    """A unit's name as the word spells it, if that is a unit of its own."""
    spellings = _LETTERS.findall(words[at].spelling) if name and 0 <= at < len(words) else ()
    return next((each for each in spellings if each in _UNITS and each.casefold() == name), name)


def _starts_a_period(words: Words, at: int) -> bool:
    """As "per day" and "a day" do. By now "a minute" is spelled "1 minute"."""
    link, unit = text_at(words, at), text_at(words, at + 1)
    if link == "per":
        return unit in _UNITS
    is_last = at + 2 == len(words) or text_at(words, at + 2) in GRAMMAR["prepositions"]
    return link in ("a", "1") and unit in _PERIODS and is_last and words[at - 1].text not in _BEFORE_A_SPAN


def _is_plural(words: Words, at: int) -> bool:
    return (
        any(word.ending == "s" for word in words[at : at + 2])
        and words[at].text not in GRAMMAR["prepositions"]
    )


def _smaller_time(larger: Amount, words: Words, at: int) -> tuple[Amount, int] | None:
    """9 min 52 s"""
    smaller = _read_figure(words[at].text, words[: at + 2], at + 1) if at < len(words) else None
    if smaller and smaller[0].dimension == "time" and smaller[0].value < _UNITS[larger.unit][1]:
        return point("time", larger.value + smaller[0].value), smaller[1]
    return None


def _read_duration(text: str, end: int) -> tuple[Amount, int] | None:
    """1m30s"""
    if _DURATION_PART.sub("", text):
        return None
    return point(
        "time", sum(int(count) * _UNITS[unit][1] for count, unit in _DURATION_PART.findall(text))
    ), end


def _between(bottom: Amount, top: Amount) -> Amount:
    scale = _UNITS[top.unit][1] if top.unit in _UNITS and not bottom.unit else 1
    low, high = sorted((bottom.value * scale, top.value))
    return Amount(top.dimension, top.unit, high, low, high, "..")


def _take_bound(before: Words, amount: Amount) -> Amount:
    """Apply the words in front of a number that qualify it, and take them off `before`."""
    if amount.unit == "%" and text_at(before, len(before) - 1) == "a":  # "under a third"
        before.pop()
    last = text_at(before, len(before) - 1)
    if last == "and" and text_at(before, len(before) - 3) == "between" and (bottom := before[-2].amount):
        del before[-3:]
        return _between(bottom, amount)
    bottom = before[-2].amount if last == "to" and len(before) > 1 else None
    if (
        bottom
        and bottom.value < amount.value
        and text_at(before, len(before) - 3) in GRAMMAR["before a range"]
    ):
        del before[-2:]  # "takes 3 to 4 hours"
        return _between(bottom, amount)
    if last in _DATE_BOUNDS and amount.dimension in ("date", "day", "clock"):
        before.pop()
        return amount.related(_DATE_BOUNDS[last])
    if last not in _BOUND_ENDS:
        return amount
    for length in range(min(MAX_BOUND_WORDS, len(before)), 0, -1):
        phrase = tuple(word.text for word in before[-length:])
        if relation := _BOUNDS.get(phrase):
            del before[-length:]
            if phrase[0] == "older" and amount.dimension == "time":
                relation = ">"  # an older version is a lower one, but an older file has a higher age
            bounded = amount if relation == "=" else amount.related(relation)
            if text_at(before, len(before) - 1) == "no" and (denied := bounded.negated()):  # "no deeper than"
                before.pop()
                return denied
            return bounded
    return amount
