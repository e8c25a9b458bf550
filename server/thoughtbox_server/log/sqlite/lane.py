"""A thread that runs calls in order. A trip through an executor's two futures costs several times as much."""

import asyncio
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

from thoughtbox_server.log.futures import settle

T = TypeVar("T")


class Lane:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.get_running_loop()
        # Each caller waits for its call, so the callers bound this queue.
        self._calls: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    def run(self, call: Callable[[], T]) -> asyncio.Future[T]:
        """The call is made even if its future is cancelled."""
        done: asyncio.Future[T] = self._loop.create_future()
        self._calls.put((call, done))
        return done

    def close(self) -> None:
        self._calls.put(None)
        self._thread.join()

    def _work(self) -> None:
        for call, done in iter(self._calls.get, None):
            try:
                self._loop.call_soon_threadsafe(settle, done, call(), None)
            except BaseException as error:
                self._loop.call_soon_threadsafe(settle, done, None, error)
