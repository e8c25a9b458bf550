"""Quantifiers and frequencies (all, some, none, always, never) as ranges of the share of cases."""

from typing import NamedTuple

from .lexicon import word_sets

_A_LITTLE = 2**-20  # a power of two, so that sums of shares are exact


class Share(NamedTuple):
    """The least and the greatest fraction of cases for which a statement is said to hold."""

    low: float
    high: float

    def of_the_rest(self) -> "Share":
        """If this share holds, the share that does not."""
        return Share(1 - self.high, 1 - self.low)

    def denied(self) -> "Share":
        """The shares that are left when this one is wrong."""
        if self in (MOST, FEW):
            return self.of_the_rest()
        if self.high == 1 and self.low > 0:
            return Share(0, self.low - _A_LITTLE)
        return Share(self.high + _A_LITTLE, 1) if self.low == 0 and self.high < 1 else UNKNOWN

    def excludes(self, other: "Share") -> bool:
        return self.low > other.high or other.low > self.high


ALL = Share(1, 1)
MOST = Share(0.5 + _A_LITTLE, 1)
"""Also a plain statement: "the tests fail" leaves room for some that pass."""
SOME = Share(_A_LITTLE, 1)
FEW = MOST.of_the_rest()
NONE = Share(0, 0)
UNKNOWN = Share(0, 1)

_BY_HEADING = {"all": ALL, "most": MOST, "some": SOME, "several": SOME, "few": FEW, "none": NONE}
_WORDS = word_sets("quantifiers")
SHARES = {word: _BY_HEADING[heading] for heading, words in _WORDS.items() for word in words}
_CORNERS = {word: heading for heading in ("all", "some", "none") for word in _WORDS[heading]}


def logical_form(quantifier: str, negative: bool) -> tuple[str, bool]:
    """How a quantifier over a perhaps negated verb is written in a key, and with which polarity.

    "Some don't" denies "all do", and "none do" denies "some do". Any other negation under a quantifier
    denies nothing, so it becomes part of the key.
    """
    match _CORNERS.get(quantifier), negative:
        case ("all", False) | ("none", True):
            return "∀", True
        case "some", True:
            return "∀", False
        case "some", False:
            return "∃", True
        case "none", False:
            return "∃", False
    return f"{quantifier} not" if negative else quantifier, True
