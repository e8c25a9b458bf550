"""Importing the MCP SDK is most of what the bridge costs to start, and a team runs a bridge for each agent."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """Import with no garbage collection, and build each pydantic model's validator only when it is first used.

    The SDK declares hundreds of models, for every protocol revision, and a session uses a few.
    """
    gc.disable()
    from pydantic import BaseModel

    # A model copies this setting as it is declared, so those declared after the block are not affected.
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        # What was imported lives as long as the process, so no later collection need visit it.
        gc.freeze()
        gc.enable()
