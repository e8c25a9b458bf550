"""Time as the wire writes it: ISO 8601 in UTC, to the millisecond."""

import functools
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


@functools.lru_cache(maxsize=16)
def timestamp(moment_ms: int) -> str:
    return f"{_to_the_second(moment_ms // 1000)}.{moment_ms % 1000:03}Z"


@functools.lru_cache(maxsize=16)
def _to_the_second(moment_s: int) -> str:
    return (_EPOCH + timedelta(seconds=moment_s)).isoformat().removesuffix("+00:00")


def milliseconds(moment: datetime | str) -> int:
    """Convert to milliseconds since the epoch. A time with no zone is taken as UTC."""
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MILLISECOND
