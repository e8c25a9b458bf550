"""What search adds to the terms of a text."""

import re

from thoughtbox_reasoning.retrieval import terms

# These frame a question or a task, as in "did anyone check DNS?", and say little of its subject.
FRAMING = frozenset(
    terms(
        "add anybody anyone anything bug check debug determine everyone figure find fix found implement "
        "investigate issue know look make please problem said say see somebody someone something task tell "
        "think try update verify work"
    )
)

_IDEOGRAPH = re.compile("[\u3400-\u9fff]")


def findable_by(text: str) -> set[str]:
    """Chinese and Japanese are indexed as bigrams, but one ideograph can be a whole query."""
    return {*terms(text), *_IDEOGRAPH.findall(text)}


def may_have(folded: str, term: str) -> bool:
    """A quick test that spares most texts from being stemmed: a stem begins as its word does."""
    return term[: max(min(len(term) - 2, 3), 1)] in folded
