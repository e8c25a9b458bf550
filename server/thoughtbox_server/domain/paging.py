"""Pagination. A page is limited in items and in bytes, so that every reply fits in a frame.

A cursor is the index of the next item, as a string.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.errors import InvalidArgs
from thoughtbox_protocol.limits import DEFAULT_PAGE_ITEMS, KIB, MAX_PAGE_ITEMS
from thoughtbox_protocol.operation import Listing
from thoughtbox_protocol.plain import quote

T = TypeVar("T")

PAGE_BYTES = 768 * KIB
# The limit for one of several lists in the same result.
LIST_BYTES = 192 * KIB


class Window(NamedTuple):
    """The part of a list that a call asks for."""

    start: int = 0
    limit: int = DEFAULT_PAGE_ITEMS

    @classmethod
    def of(cls, args: Listing[Any], start: int = 0, default_limit: int = DEFAULT_PAGE_ITEMS) -> "Window":
        cursor = args.cursor
        if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 16):
            raise InvalidArgs(
                f"{quote(cursor)} is not a cursor of this list.",
                "Pass the nextCursor of the last page, or leave cursor out.",
                argument="cursor",
            )
        return cls(start if cursor is None else int(cursor), limit_of(args, default_limit))

    def cut(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.start : self.start + self.limit]

    def next_cursor(self, taken: int, total: int) -> str | None:
        return str(self.start + taken) if self.start + taken < total else None


def limit_of(args: Listing[Any], default: int = DEFAULT_PAGE_ITEMS) -> int:
    return min(args.limit or default, MAX_PAGE_ITEMS)


def take_page(
    numbered: Iterable[tuple[int, T]], limit: int, size_bytes: int = PAGE_BYTES, *, at_least: int = 1
) -> tuple[list[T], str | None]:
    """Return the first of the (index, item) pairs that fit both limits, and the next page's cursor, if any."""
    candidates = list(itertools.islice(numbered, limit + 1))
    items = leading_that_fit((item for _, item in candidates[:limit]), size_bytes, at_least=at_least)
    return items, str(candidates[len(items)][0]) if len(items) < len(candidates) else None


def leading_that_fit(items: Iterable[T], size_bytes: int, *, at_least: int = 1) -> list[T]:
    """Take items while their JSON fits in `size_bytes`, and `at_least` that many even if it does not."""
    taken: list[T] = []
    for item in items:
        size_bytes -= size_of(item) + len(",")
        if size_bytes < 0 and len(taken) >= at_least:
            break
        taken.append(item)
    return taken


def newest_that_fit(items: Sequence[T]) -> list[T]:
    """Keep the end of a list inside a record, which would otherwise grow until the record fit in no frame."""
    newest = list(items[-DEFAULT_PAGE_ITEMS:])
    return newest if size_of(newest) <= LIST_BYTES else leading_that_fit(reversed(newest), LIST_BYTES)[::-1]
