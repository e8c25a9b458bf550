"""Matching a text against search terms, for `list_claims` and for the search index."""

import re

from thoughtbox_reasoning.retrieval import terms

_IDEOGRAPH = re.compile("[\u3400-\u9fff]")


def findable_by(text: str) -> set[str]:
    """Return the terms that should find `text`.

    Chinese and Japanese are indexed as bigrams, but one ideograph can be a whole query, so each is a term too.
    """
    return {*terms(text), *_IDEOGRAPH.findall(text)}


def may_have(folded: str, term: str) -> bool:
    """Whether a case-folded text could contain `term`.

    A stem begins as its word does, so this substring test rules out most texts without stemming them.
    """
    return term[: max(min(len(term) - 2, 3), 1)] in folded
