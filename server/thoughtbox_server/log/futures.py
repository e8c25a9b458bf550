"""Handing an outcome to a caller that may have stopped waiting."""

import asyncio
from typing import Any


def settle(future: asyncio.Future[Any], result: object, error: BaseException | None) -> None:
    if future.cancelled():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)
