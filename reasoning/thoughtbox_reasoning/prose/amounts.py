"""Numbers as ranges: a figure stands for all that rounds to it, a bound for all on its side."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

MAX_CACHED_FIGURES = 4096
ABOUT = 0.15
"""How far off "about 10" may be."""
ABOUT_MINUTES = 20
MAX_ROUNDING = 0.1
"""By its digits "1 GB" could be 512 MB, but nobody means that."""
ROUND_NUMBER = 0.02
UNIT_SLACK = 0.025
"""Between units: a GB is 1000 or 1024 MB, and a year is not quite twelve months of 30 days."""
_VERSION_RADIX = 10_000
_VERSION_PARTS = 4

Relation = Literal["=", "~", "<", "≤", ">", "≥", ".."]
_NEGATIONS: dict[Relation, Relation] = {"<": "≥", "≤": ">", ">": "≤", "≥": "<"}


class Amount(NamedTuple):
    """A quantity, with the range of values that its wording allows."""

    dimension: str
    """Only amounts of one dimension compare: time, size, version, date and so on. Empty for a bare number."""
    unit: str
    value: float
    """In the base unit of the dimension."""
    low: float
    high: float
    relation: Relation = "="

    @property
    def is_count(self) -> bool:
        return not self.dimension and not self.unit and self.value == int(self.value)

    def related(self, relation: Relation) -> "Amount":
        """This figure after "under", "at least", "about" and the like."""
        low = high = self.value
        if relation == "~":
            margin = ABOUT_MINUTES if self.dimension == "clock" else abs(self.value) * ABOUT
            low, high = low - margin, high + margin
        elif relation in "<≤":
            low = -math.inf
            high = math.nextafter(high, -math.inf) if relation == "<" else high
        else:
            low = math.nextafter(low, math.inf) if relation == ">" else low
            high = math.inf
        if self.dimension == "version" and relation in "≤~":  # 3.12.4 is still 3.12
            low, high = self.low if relation == "~" else low, self.high
        return Amount(self.dimension, self.unit, self.value, low, high, relation)

    def negated(self) -> "Amount | None":
        """What is left when a bound is denied. Denying a figure leaves no single range."""
        return self.related(_NEGATIONS[self.relation]) if self.relation in _NEGATIONS else None

    def excludes(self, other: "Amount") -> bool:
        if self.dimension != other.dimension:
            return False
        if {self.unit, other.unit} == {"%", ""}:
            percent, bare = (self, other) if self.unit else (other, self)
            if bare.value > 1:  # 91.4 is 91.4%, while 0.914 is too
                return percent.low * 100 > bare.high or bare.low > percent.high * 100
        slack = UNIT_SLACK * abs(self.value) if self.unit != other.unit and self.dimension else 0
        if self.is_count != other.is_count and self.relation == other.relation == "=" and not self.dimension:
            slack = min(0.4, ROUND_NUMBER * abs(self.value + other.value) / 2)  # a mean of 41 is one of 41.2
        return self.low - slack > other.high or other.low > self.high + slack


@lru_cache(maxsize=MAX_CACHED_FIGURES)
def figure(digits: str, scale: float = 1, dimension: str = "", unit: str = "") -> Amount:
    """A number as written, with the rounding that its digits allow. A plain count allows none."""
    number = float(digits)
    decimals = len(digits.partition(".")[2])
    margin = 0.0
    if decimals or unit:
        margin = min(0.499 * 10**-decimals, abs(number) * MAX_ROUNDING)
        if not decimals and digits.endswith("00") and unit != "%":
            margin = abs(number) * ROUND_NUMBER
    return Amount(dimension, unit, number * scale, (number - margin) * scale, (number + margin) * scale)


def point(dimension: str, value: float) -> Amount:
    return Amount(dimension, "", value, value, value)


def version(digits: str) -> Amount:
    """3.12 covers every 3.12.x."""
    parts = [min(int(part), _VERSION_RADIX - 1) for part in digits.split(".")[:_VERSION_PARTS]]
    steps = [_VERSION_RADIX ** (_VERSION_PARTS - 1 - at) for at in range(len(parts))]
    low = sum(part * step for part, step in zip(parts, steps, strict=True))
    return Amount("version", "", low, low, low + steps[-1] - 1)
