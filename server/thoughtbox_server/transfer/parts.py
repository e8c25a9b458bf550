"""Files that cross a connection in numbered parts. A transfer that fails, or is left idle, is discarded."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from thoughtbox_protocol.errors import HistoryChanged, PreconditionFailed, TooLarge, Unavailable
from thoughtbox_server.identity.caller import Caller

MAX_TRANSFERS = 16
IDLE_S = 120.0

_START_AGAIN = "Run it again, from the start."


class Transfer(Protocol):
    is_done: bool

    async def close(self) -> None: ...


T = TypeVar("T", bound=Transfer)


@dataclass
class _Waiting(Generic[T]):
    transfer: T
    next_part: int
    expiry: asyncio.Task[None]


class Transfers(Generic[T]):
    """The transfers of one kind that are under way, at most one for each caller."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._waiting: dict[Caller, _Waiting[T]] = {}
        self._busy_count = 0

    @asynccontextmanager
    async def part(self, caller: Caller, number: int, begin: Callable[[], T]) -> AsyncIterator[T]:
        """Yield the caller's transfer for part `number`. Part 0 starts a new one with `begin`."""
        transfer = await self._resume(caller, number) or self._begin(number, begin)
        goes_on = False
        self._busy_count += 1
        try:
            yield transfer
            goes_on = not transfer.is_done
        except (Unavailable, HistoryChanged, OSError) as error:
            # Not `unavailable`, which would tell the client to repeat this part alone.
            cause = error.strerror if isinstance(error, OSError) else error.message
            raise PreconditionFailed(f"The {self._noun} broke off: {cause}", _START_AGAIN) from None
        finally:
            self._busy_count -= 1
            if goes_on:
                self._waiting[caller] = _Waiting(
                    transfer, number + 1, asyncio.create_task(self._expire(caller))
                )
            else:
                await transfer.close()

    async def _resume(self, caller: Caller, number: int) -> T | None:
        if waiting := self._waiting.pop(caller, None):
            waiting.expiry.cancel()
            if waiting.next_part == number:
                return waiting.transfer
            await waiting.transfer.close()
        return None

    def _begin(self, number: int, begin: Callable[[], T]) -> T:
        if number:
            raise PreconditionFailed(
                f"The {self._noun} broke off: its connection was lost, it waited more than {IDLE_S:g} s, "
                f"or part {number} is not the next.",
                _START_AGAIN,
            )
        if len(self._waiting) + self._busy_count >= MAX_TRANSFERS:
            raise TooLarge(
                f"A node has at most {MAX_TRANSFERS} {self._noun}s under way.",
                f"Let one finish. One that was abandoned ends after {IDLE_S:g} s.",
            )
        return begin()

    async def _expire(self, caller: Caller) -> None:
        await asyncio.sleep(IDLE_S)
        await self._waiting.pop(caller).transfer.close()
