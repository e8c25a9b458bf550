"""Running blocking calls off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Then = Callable[[Any, BaseException | None], None]


def settle(future: asyncio.Future[Any], result: object, error: BaseException | None) -> None:
    """Give a future its result or error, unless its caller has stopped waiting."""
    if future.cancelled():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)


class WorkerThread:
    """A thread that runs calls in order. An executor's two futures cost several times as much for each call."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.get_running_loop()
        # Each caller waits for its call, so the callers bound this queue.
        self._calls: SimpleQueue[tuple[Callable[[], Any], Then] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    def run(self, call: Callable[[], T]) -> asyncio.Future[T]:
        """The call is made even if its future is cancelled."""
        done: asyncio.Future[T] = self._loop.create_future()
        self.submit(call, partial(settle, done))
        return done

    def submit(self, call: Callable[[], Any], then: Then) -> None:
        """`then` gets the result or the error, on the event loop."""
        self._calls.put((call, then))

    def close(self) -> None:
        self._calls.put(None)
        self._thread.join()

    def _work(self) -> None:
        for call, then in iter(self._calls.get, None):
            try:
                self._loop.call_soon_threadsafe(then, call(), None)
            except BaseException as error:
                self._loop.call_soon_threadsafe(then, None, error)
