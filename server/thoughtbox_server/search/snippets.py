"""The stretch of a text that shows why it was found."""

import re
from collections.abc import Collection

from thoughtbox_reasoning.text import clip, fold
from thoughtbox_server.search.words import findable_by, may_have

SNIPPET_CHARS = 200

# A sentence or a line. A long one comes in pieces, cut between words if it has spaces.
_PASSAGE = re.compile(r"\S.{0,150}?(?:[.!?](?=\s)|[。！？]|$)|\S.{0,150}(?=\s)|\S.{0,150}", re.M)


def snippet(text: str, wanted: Collection[str]) -> str:
    """On one line. It starts at the first passage with the most of the terms `wanted`."""
    start = _best_start(text, set(wanted)) if len(text) > SNIPPET_CHARS else 0
    shown = " ".join(text[start:].split(maxsplit=SNIPPET_CHARS))
    return clip(f"…{shown}" if text[:start].strip() else shown, SNIPPET_CHARS)


def _best_start(text: str, wanted: set[str]) -> int:
    start = most = 0
    for passage in _PASSAGE.finditer(text):
        folded = fold(passage[0])
        could_be_better = sum(may_have(folded, term) for term in wanted) > most
        if could_be_better and (count := len(wanted & findable_by(passage[0]))) > most:
            start, most = passage.start(), count
        if most == len(wanted):
            break
    return start
