"""Maps a word to its sense, for matching topics. This is looser than a key: "rotation" and "rotates" are one sense."""

import re

from .inflection import stem, stem_sets
from .lexicon import GRAMMAR, sections, word_sets

_MIN_DERIVED_CHARS = 7
# Applied to a stem. The result need not be a word, so long as a verb and its noun come to the same.
_DERIVATIONS = [
    (re.compile(ending + "$"), plain)
    for ending, plain in [
        ("ly", ""),
        ("ification", "ify"),
        ("i[sz](?:ation)?", "iz"),
        ("mission", "mit"),
        ("at(?:ion)?", ""),
        ("(?<=[ts])ion", ""),
        ("(?<=.{4})(?:ment|ness|ency|enc|anc|ity)", ""),
    ]
]
_ABLE = re.compile("(.{4,})[ai]ble")
_PLAIN_GERUNDS = ("running", "supporting", "costing", "setting", "rating")
_SYNONYMS = {
    stem(word): stem(row.split()[0]) for row in sections("senses")["synonyms"] for word in row.split()
}
_SHORT_FORMS = {short: full for short, *full in map(str.split, sections("senses")["short forms"])}


def _root(text: str) -> str:
    root = stem(text)
    if root not in _SYNONYMS and (able := _ABLE.fullmatch(text)):
        return f"can {_root(able[1] + 'ed')}"
    root = _SYNONYMS.get(root, root)
    for ending, plain in _DERIVATIONS:
        if len(root) >= _MIN_DERIVED_CHARS and ending.search(root):
            root = ending.sub(plain, root)
            root = stem(root) if root.endswith("e") else root
    return _SYNONYMS.get(root, root)


_EMPTY = word_sets("senses")["empty"] | GRAMMAR["auxiliaries"] - GRAMMAR["modals"]
_LIGHT = stem_sets("senses")["light"]
KINDS = frozenset(map(_root, word_sets("senses")["kinds"]))
GENERIC = KINDS | frozenset(map(_root, word_sets("senses")["aspects"]))
"""Senses that one claim may have and its rival lack, as "table" in "the orders table"."""


def sense_of(text: str) -> str:
    """Empty for a word that only holds a sentence together. A compound has several, between spaces."""
    if text in _EMPTY or stem(text) in _LIGHT:
        return ""
    parts = _SHORT_FORMS.get(text) or [part for part in text.split("-") if part != "value"]
    root = " ".join(map(_root, parts))
    is_another_thing = root in GENERIC and text.endswith("ing") and text not in _PLAIN_GERUNDS
    return text if is_another_thing else root  # pricing is no price
