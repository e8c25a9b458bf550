"""The English rules that decide when two prose claims contradict.

`read(text, negated=False, reason="")` turns one atom of a claim into a `Proposition`. Two of them with one
`key` and opposite `positive` are each other's negation, for certain unless the key starts with `INDEFINITE`;
with the same `positive` they state the same thing.
A proposition that is not `asserted` (a hedge, question, condition, plan or report) commits its
author to nothing.

`RivalIndex` holds the live propositions and finds the likely clashes, of type `opposite` and `value`:

>>> index = RivalIndex()
>>> index.add(read("The timeout is 30 s"))
>>> [(clash.type, clash.rule) for clash in index.rivals(read("the timeout is 5 seconds"))]
[('value', 'amount')]

Pass what followed "because" as `reason`. It counts only where it names the cause of a symptom, and it is kept
out of the key: "it fails because A" and "it fails because B" share a key, yet they are unequal propositions
and rivals. So tell the sides of a likely conflict apart by proposition, not by key.

Nothing here does I/O after import, or imports the rest of the package.
"""

from .definiteness import INDEFINITE
from .index import Clash, RivalIndex
from .proposition import Proposition
from .reading import read

__all__ = ["INDEFINITE", "Clash", "Proposition", "RivalIndex", "read"]
