"""Keeping a result small enough for a model: by a shorter page where there are pages, and else by cutting."""

from typing import Any

import msgspec
from msgspec.structs import replace

from thoughtbox_mcp.backend import Backend, Fields
from thoughtbox_protocol.codecs import size_of
from thoughtbox_protocol.operation import Listing, Operation, Write

MAX_RESULT_BYTES = 8000
# No id, name or cursor is longer than this, so none is ever cut.
SHORT_CHARS = 200

_MOST_ITEMS = 64
_FEW_ITEMS = 4
_CLAIM_START_CHARS = 80
_LISTS_CUT = "Lists were cut to fit; list_problems and the other list operations give them by page."


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


async def page_that_fits(backend: Backend, args: Operation[Any], result: Fields, room_bytes: int) -> Fields:
    """Ask again for fewer items, so that the cursor is the server's own and skips nothing."""
    if not isinstance(args, Listing):
        return result
    limit = args.limit or max(_items_in(result), 1)
    while size_of(result) > room_bytes and limit > 1:
        limit = max(1, min(limit - 1, min(limit, _items_in(result)) * room_bytes // size_of(result)))
        result = await backend.send(replace(args, limit=limit))
    return result


def flagged_that_fit(result: Fields, room_bytes: int) -> Fields:
    """Shorten each conflict to its id, type and status. The agent that flagged it has just read the claims."""
    if size_of(result) <= room_bytes:
        return result
    brief = [{name: each[name] for name in ("conflictId", "type", "status")} for each in result["conflicts"]]
    return result | {"conflicts": brief}


def related_that_fit(result: Fields, room_bytes: int) -> Fields:
    """Shorten the writer's own claims first, since it knows them. Then drop related claims, and say how to fetch
    them.
    """
    related, fitted = result["related"], result
    while related and size_of(fitted) > room_bytes:
        if fitted is not result or "claims" not in result:
            near = related[-1]["near"]
            related = [each for each in related if each["near"] != near]
            fitted = fitted | {"related": related, "moreRelated": _how_to_read_on(result, near)}
        if "claims" in result:
            nears = {each["near"] for each in related}
            claims = [_cut_short(each) for each in result["claims"] if each["claimId"] in nears]
            fitted = fitted | {"claims": claims, "claimsRecorded": len(result["claims"])}
    return fitted


def _cut_short(claim: Fields) -> Fields:
    text = claim["text"]
    start = text if len(text) <= _CLAIM_START_CHARS else f"{text[:_CLAIM_START_CHARS]}…"
    return {"claimId": claim["claimId"], "text": start}


def _how_to_read_on(result: Fields, near: str) -> str:
    if "claims" not in result:
        return "More are near your later claims: check those in another call."
    seq = result["claims"][0]["seq"]
    return f'More are near your later claims. Read them now: list_related {{seq: {seq}, cursor: "{near}"}} (hub).'


def cut_to_fit(result: Fields, room_bytes: int, args: Operation[Any] | None, text_from: int = 0) -> Fields:
    """Cut long texts, then long lists, and mark each cut. `text_from` resumes a text that an earlier call cut."""
    if not text_from and size_of(result) <= room_bytes:
        return result
    cutter = _Truncator(room_bytes, text_from, can_repeat=not isinstance(args, Write))
    while size_of(cut := cutter.cut(result)) > room_bytes and cutter.tighten():
        pass
    return cut


class _Truncator:
    def __init__(self, chars: int, text_from: int, *, can_repeat: bool) -> None:
        self._chars = chars
        self._items = _MOST_ITEMS
        self._text_from = text_from
        self._can_repeat = can_repeat
        self._cut_lists: set[str] = set()

    def tighten(self) -> bool:
        if self._items > _FEW_ITEMS and self._cut_lists:
            self._items //= 2
        elif self._chars > SHORT_CHARS:
            self._chars = max(SHORT_CHARS, self._chars * 7 // 8)
        elif self._items:
            self._items //= 2
        else:
            return False
        return True

    def cut(self, result: Fields) -> Fields:
        self._cut_lists = set()
        cut = {name: self._cut(name, value) for name, value in result.items()}
        if not self._cut_lists:
            return cut
        # Drop the cursor of a list that was cut, since it would skip the missing items.
        kept = {
            name: cut[name] for name in cut if name.removesuffix("Cursor") not in self._cut_lists - {name}
        }
        shortened = sorted({*result.get("shortened", ()), *self._cut_lists})
        return kept | {"shortened": shortened, "note": _LISTS_CUT}

    def _cut(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._cut(key, item) for key, item in value.items()}
        if isinstance(value, list):
            if len(value) > self._items:
                self._cut_lists.add(name)
            # These two grow at the end, where the news is.
            newest_last = name in ("comments", "reviews")
            kept = value[max(0, len(value) - self._items) :] if newest_last else value[: self._items]
            return [self._cut(name, item) for item in kept]
        return self._cut_text(value) if isinstance(value, str) and len(value) > SHORT_CHARS else value

    def _cut_text(self, text: str) -> str:
        end = self._text_from + self._chars
        if end >= len(text):
            return text[self._text_from :]
        rest = f"; repeat the call with textFrom: {end}" if self._can_repeat else ""
        return f"{text[self._text_from : end]}…[{len(text) - end} more characters{rest}]"


def _items_in(result: Fields) -> int:
    """At least as many as the page holds, which may be spread over several lists."""
    return sum(
        _items_in(value) + len(value) if isinstance(value, dict) else len(value)
        for value in result.values()
        if isinstance(value, dict | list)
    )
