"""BM25 over a bounded number of candidates.

FTS5's own `bm25()` reads every document that has a word, so a common word would cost more as the log grows.
Here each word brings its newest documents, and older ones come in only by having other words of the query too.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thoughtbox_server.search.documents import BODY, FRAMING
from thoughtbox_server.search.index import MAX_LENGTH, Location, SearchIndex, location_of, token

MAX_TERMS = 32
DEPTH = 128
# BM25's constants. Length counts for less than usual, because a term counts once however often it occurs.
K1, B = 1.2, 0.4
TYPICAL_LENGTH = 20
FRAMING_WEIGHT = 0.1

_NORMS = [1 + K1 * (1 - B + B * length / TYPICAL_LENGTH) for length in range(MAX_LENGTH + 1)]


class SearchQuery(NamedTuple):
    """A document must have one of `terms` and all of `tags`, and be no later than `up_to_seq`."""

    terms: Sequence[str]
    tags: Sequence[str]
    up_to_seq: int


class Match(NamedTuple):
    location: Location
    terms: list[str]


def ranked(index: SearchIndex, query: SearchQuery) -> Iterator[Match]:
    """Every match, in an order that does not depend on how many are read: the candidates, and then more of them."""
    query = query._replace(terms=list(dict.fromkeys(query.terms))[:MAX_TERMS])
    seen: set[int] = set()
    depth, has_more = DEPTH, True
    while has_more:
        having, weights, has_more = _candidates(index, query, depth)
        scores: dict[int, float] = {}
        for term, rowids in having.items():
            weight = weights[term]
            for rowid in rowids - seen:
                scores[rowid] = scores.get(rowid, 0.0) + weight
        seen.update(scores)
        best_first = sorted(
            ((score / _NORMS[rowid & MAX_LENGTH], rowid) for rowid, score in scores.items()), reverse=True
        )
        for _, rowid in best_first:
            yield Match(location_of(rowid), [term for term in having if rowid in having[term]])
        depth *= 4


def deduplicated(matches: Iterator[Match]) -> Iterator[Match]:
    """Leave out a thought or message if its own claims ranked higher and matched all the same terms."""
    shown: dict[int, set[str]] = {}
    for match in matches:
        seq, part = match.location
        if part != BODY:
            shown.setdefault(seq, set()).update(match.terms)
        elif shown.get(seq, set()).issuperset(match.terms):
            continue
        yield match


def _candidates(
    index: SearchIndex, query: SearchQuery, depth: int
) -> tuple[dict[str, set[int]], dict[str, float], bool]:
    """The rowids known to have each term, the terms' weights, and whether any term has more documents."""

    def newest(*clauses: Sequence[str], limit: int = depth) -> list[int]:
        """Those with a term of each clause."""
        either = (" OR ".join(f'"{token(term)}"' for term in clause) for clause in clauses)
        expression = " AND ".join([*(f"({each})" for each in either), *(f'"{tag}"' for tag in query.tags)])
        return index.newest(expression, query.up_to_seq, limit)

    lists = {term: rowids for term in query.terms if (rowids := newest([term]))}
    weights = {term: _weight(term, rowids, depth, query.up_to_seq) for term, rowids in lists.items()}
    having = {term: set(rowids) for term, rowids in lists.items()}
    rare = [term for term in lists if len(lists[term]) < depth]
    common = sorted((term for term in lists if term not in rare), key=weights.__getitem__, reverse=True)
    for term in common if rare else ():
        having[term].update(newest(rare, [term], limit=depth * len(rare)))
    # Those with the two weightiest of the common terms, however old, then with three, and so on.
    for count in range(2, len(common) + 1):
        if not (with_all := newest(*([term] for term in common[:count]))):
            break
        for term in common[:count]:
            having[term].update(with_all)
    return having, weights, bool(common)


def _weight(term: str, rowids: list[int], depth: int, events: int) -> float:
    """The inverse document frequency. For a list that was cut short, it is estimated from how far back the list
    reaches.
    """
    span = events if len(rowids) < depth else events - location_of(min(rowids)).seq + 1
    return math.log(1 + span / len(rowids)) * (FRAMING_WEIGHT if term in FRAMING else 1)
