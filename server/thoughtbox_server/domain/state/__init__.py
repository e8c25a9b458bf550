"""The in-memory state of a log, built by applying its events in order.

Only `State` applies events, and it does so in place. A record in it is replaced whole and never modified, so
results may share records.
"""

from thoughtbox_server.domain.state.state import State

__all__ = ["State"]
