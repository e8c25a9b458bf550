"""Lexical retrieval: the terms of a text, and an inverted index of short texts, weighted by IDF. It needs no model."""

import functools
import math
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterator
from itertools import chain, filterfalse, groupby, islice
from typing import Generic, TypeVar

import Stemmer

from .text import fold

T = TypeVar("T", bound=Hashable)

MAX_INDEXED_CHARS = 1000
SHORT_TERMS = 2
# A query scores about this many documents, however large the index: those that share its rarest terms.
MAX_CANDIDATES = 100
MAX_CANDIDATES_OF_A_COMMON_TERM = 16
# The best match that chance gives grows with the index, and so does the least similarity that counts as near.
# These were chosen on the development sets of benchmarks/related.py. Its fresh set must never guide them.
MIN_SIMILARITY_PER_LOG_COUNT = 0.033
MIN_SIMILARITY_RANGE = (0.12, 0.24)
# Long texts have a low cosine whatever they share, so the weight of this many unique terms is enough by itself.
ENOUGH_UNIQUE_TERMS = 3
# A small index cannot tell rare terms from common ones. Frequencies are taken as if it held this many more texts.
PRIOR_DOCUMENTS = 200

_MAX_CACHED_CHARS = 80
_STOP_WORDS = frozenset(
    """
    a about after again all already also always am an and another any are aren as at be because been before being
    both but by can cannot could couldn d did didn do does doesn doing don done during each either else even ever
    every for from had has hasn have haven having he her here him his how i if in instead into is isn it its itself
    just like ll m may me might more most much must my neither never no nor not now of off on once one only onto or
    other our out over own per rather re s same she should shouldn since so some still such t than that the their
    them then there these they this those though through thus to too under unless until up upon us ve very via was
    wasn we well were weren what when where whether which while who whose why will with within without won would
    wouldn yet you your
    """.split()  # noqa: SIM905 - a list of so many words is harder to read
)
# By the first word of a letter's Unicode name. Its own cache is off, since that is not safe across threads.
_STEMMERS = {
    script: Stemmer.Stemmer(language, 0)
    for script, language in {
        "LATIN": "english",
        "CYRILLIC": "russian",
        "GREEK": "greek",
        "ARABIC": "arabic",
        "DEVANAGARI": "hindi",
        "TAMIL": "tamil",
        "ARMENIAN": "armenian",
    }.items()
}
# Spaces do not mark the words of these scripts (or, in Korean, their stems), so they are indexed as bigrams.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_PART_BOUNDARY = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def terms(text: str) -> list[str]:
    """The stems of a text's words, without stop words. An identifier gives its parts, and itself as well."""
    return [
        term
        for chunk in text.split()
        for term in (_cached_terms_of if len(chunk) <= _MAX_CACHED_CHARS else _terms_of)(chunk)
    ]


def _terms_of(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    for kind, letters in groupby(chunk, _kind_of):
        if kind == "unspaced":
            run = fold("".join(letters))
            found += (run[at : at + 2] for at in range(max(len(run) - 1, 1)))
        elif kind == "word":
            parts = [fold(part) for part in _PART_BOUNDARY.split("".join(letters)) if part]
            # Joined, so that editFile, edit_file and EditFile are one term.
            words = [*parts, "".join(parts)] if len(parts) > 1 else parts
            found += (_stem(word) for word in words if word not in _STOP_WORDS)
    return tuple(found)


_cached_terms_of = functools.lru_cache(maxsize=32_768)(_terms_of)


@functools.lru_cache(maxsize=8192)
def _kind_of(character: str) -> str | None:
    # Not `\w`, which leaves out the vowel signs of Indic scripts.
    if character != "_" and unicodedata.category(character)[0] not in "LMN":
        return None
    name = unicodedata.name(character, "").removeprefix("HALFWIDTH ")
    return "unspaced" if name.startswith(_UNSPACED) else "word"


def _stem(word: str) -> str:
    stemmer = _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])
    return (stemmer and stemmer.stemWord(word)) or word


def term_set(text: str) -> tuple[str, ...]:
    """A text as the index takes it. In a text of a sentence or two, a repeated term says nothing more."""
    return tuple(dict.fromkeys(terms(text[:MAX_INDEXED_CHARS])))


class LexicalIndex(Generic[T]):
    """Documents by their terms, each with an author. Equal histories of `add` and `remove` give equal answers."""

    def __init__(self) -> None:
        self._documents: dict[T, tuple[tuple[str, ...], int]] = {}
        self._postings: dict[str, dict[T, None]] = {}
        self._by_author: dict[Hashable, set[T]] = {}
        self._short: set[T] = set()
        self._added = 0

    def __contains__(self, document: T) -> bool:
        return document in self._documents

    def terms_of(self, document: T) -> tuple[str, ...]:
        return self._documents[document][0]

    def add(self, document: T, its_terms: tuple[str, ...], author: Hashable) -> None:
        self._added += 1
        self._documents[document] = its_terms, self._added
        self._by_author.setdefault(author, set()).add(document)
        if len(its_terms) <= SHORT_TERMS:
            self._short.add(document)
        postings = self._postings
        for term in its_terms:
            if term in postings:
                postings[term][document] = None
            else:
                postings[term] = {document: None}

    def remove(self, document: T, author: Hashable) -> None:
        its_terms, _ = self._documents.pop(document)
        self._short.discard(document)
        self._by_author[author].remove(document)
        if not self._by_author[author]:
            del self._by_author[author]
        for term in its_terms:
            del self._postings[term][document]
            if not self._postings[term]:
                del self._postings[term]

    def nearest(self, query: Collection[str], author: Hashable) -> Iterator[tuple[T, float]]:
        """Other authors' documents that are near the query, with their similarity: best first, and then newest."""
        own, count = self._by_author.get(author, set()), len(self._documents)
        if len(own) == count:
            return
        postings = sorted(filter(None, map(self._postings.get, query)), key=len)
        size = count + PRIOR_DOCUMENTS
        unique_weight = math.log(size)
        weights = [math.log(size / len(posting)) for posting in postings]
        query_weight = sum(weights) + (len(query) - len(postings)) * unique_weight
        lowest, highest = MIN_SIMILARITY_RANGE
        least = min(max(MIN_SIMILARITY_PER_LOG_COUNT * math.log(count), lowest), highest)

        ranked = []
        for document, weight in self._shared_weights(postings, weights, own, len(query)).items():
            its_terms, added = self._documents[document]
            # The cosine, taking the document's terms to be as rare as the query's.
            similarity = weight / query_weight * math.sqrt(len(query) / len(its_terms))
            if similarity >= least or weight >= ENOUGH_UNIQUE_TERMS * unique_weight:
                ranked.append((similarity, added, document))
        ranked.sort(reverse=True)
        yield from ((document, similarity) for similarity, _, document in ranked)

    def _shared_weights(
        self, postings: list[dict[T, None]], weights: list[float], own: set[T], query_length: int
    ) -> dict[T, float]:
        candidates = self._candidates(postings, own)
        hits = [posting.keys() & candidates for posting in postings]
        # One shared term is chance, unless it is half of all that one of the two texts says.
        once: set[T] = set()
        matches: set[T] = set()
        for documents in hits:
            matches |= once & documents
            once |= documents
        matches |= once if query_length <= SHORT_TERMS else once & self._short
        shared = dict.fromkeys(matches, 0.0)
        for documents, weight in zip(hits, weights, strict=True):
            for document in documents & matches:
                shared[document] += weight
        return shared

    def _candidates(self, postings: list[dict[T, None]], own: set[T]) -> set[T]:
        if len(self._documents) - len(own) <= MAX_CANDIDATES < len(own):
            # The author's own documents must not crowd out the few others.
            return set(chain.from_iterable(each for each in self._by_author.values() if each is not own))
        found: set[T] = set()
        for posting in postings:
            if len(found) + len(posting) > MAX_CANDIDATES:
                newest = filterfalse(own.__contains__, islice(reversed(posting), MAX_CANDIDATES))
                found.update(islice(newest, MAX_CANDIDATES_OF_A_COMMON_TERM))
                break
            found.update(posting)
        return found - own
