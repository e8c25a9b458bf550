"""Graceful shutdown: refuse new requests, and wait for those under way, so that no reply is lost."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator

from thoughtbox_server.engine.batch import shutting_down


class Drain:
    def __init__(self) -> None:
        self.has_begun = False
        self._holders: set[Callable[[], None]] = set()
        self._is_empty = asyncio.Event()

    def refuse_if_begun(self) -> None:
        if self.has_begun:
            raise shutting_down()

    @contextlib.contextmanager
    def held(self, wind_down: Callable[[], None]) -> Iterator[None]:
        """Delay shutdown until this block ends. `wind_down` is called when shutdown begins, to ask it to end."""
        self._holders.add(wind_down)
        if self.has_begun:
            wind_down()
        try:
            yield
        finally:
            self._holders.discard(wind_down)
            if self.has_begun and not self._holders:
                self._is_empty.set()

    async def run(self, timeout_s: float) -> None:
        """Begin the shutdown, and wait up to `timeout_s` for every `held` block to end."""
        self.has_begun = True
        for wind_down in list(self._holders):
            wind_down()
        if self._holders:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._is_empty.wait()
