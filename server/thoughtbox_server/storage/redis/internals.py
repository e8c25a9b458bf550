"""Every private name of redis-py that the server uses.

Any release may change them, so pyproject.toml caps its version. Check this file before raising the cap.
"""

import asyncio
from typing import cast

from redis.asyncio.connection import Connection, DefaultParser

# Makes redis-py's exception for an error reply. The parser classes live in the private `redis._parsers`.
parse_error = DefaultParser.parse_error


def transport_of(connection: Connection) -> asyncio.Transport:
    """The asyncio transport of a connection that is open."""
    assert connection._writer is not None
    return cast(asyncio.Transport, connection._writer.transport)
