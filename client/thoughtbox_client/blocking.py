"""The client for scripts and notebooks: the async one, on a thread of its own."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from thoughtbox_client.client import Client
from thoughtbox_client.event_types import AnyEvent
from thoughtbox_client.methods import Methods
from thoughtbox_protocol.operation import Operation, Result

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound=Result)


def _taking_arguments_of(
    make: Callable[P, Client],
) -> Callable[[Callable[[Any, Client], None]], Callable[Concatenate[Any, P], None]]:
    def decorate(init: Callable[[Any, Client], None]) -> Callable[Concatenate[Any, P], None]:
        return lambda self, /, *args, **kwargs: init(self, make(*args, **kwargs))

    return decorate


class BlockingClient(Methods):
    """Takes the arguments of Client, and has its methods without `await`. It stays connected between calls."""

    @_taking_arguments_of(Client)
    def __init__(self, client: Client) -> None:
        self._client = client
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="thoughtbox", daemon=True)
        self._thread.start()

    @property
    def agent_id(self) -> str | None:
        return self._client.agent_id

    @property
    def name(self) -> str | None:
        return self._client.name

    @property
    def token(self) -> str | None:
        return self._client.token

    @property
    def store_id(self) -> str | None:
        return self._client.store_id

    @property
    def connected(self) -> bool:
        return self._client.connected

    def __enter__(self) -> Self:
        try:
            self.connect()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def connect(self) -> None:
        self._run(self._client.connect())

    def close(self) -> None:
        if not self._loop.is_closed():
            self._run(self._close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def events(self, timeout: float | None = None) -> Iterator[AnyEvent]:
        """As Client.events, but it also ends once `timeout` seconds pass with no event."""
        while not self._loop.is_closed() and (event := self._run(self._next_event(timeout))):
            yield event

    def join_or_create(self, name: str, description: str = "", *, subscribe: bool = True) -> str:
        """Join the oldest workspace with that name or id, creating it if there is none, and return its id."""
        return self._run(self._client.join_or_create(name, description, subscribe=subscribe))

    def call(self, operation: str, /, **args: Any) -> dict[str, Any]:
        """Call an operation by name, with arguments as loose as a model's, and get the result as on the wire."""
        return self._run(self._client.call(operation, **args))

    def _send(self, args: Operation[R]) -> R:
        return self._run(self._client._send(args))

    async def _next_event(self, timeout: float | None) -> AnyEvent | None:
        try:
            async with asyncio.timeout(timeout):
                return await anext(self._client.events(), None)
        except TimeoutError:
            return None

    async def _close(self) -> None:
        await self._client.close()
        # Calls from other threads end with the client, and must get to say so before the loop stops.
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            work.close()
            raise RuntimeError("This client is closed. Make a new one.")
        if threading.current_thread() is self._thread:
            work.close()
            raise RuntimeError(
                "on_presence runs on the client's own thread, where a call would wait for itself. "
                "Hand the change to another thread, as through a queue."
            )
        outcome = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return outcome.result()
        except KeyboardInterrupt:
            outcome.cancel()
            raise
