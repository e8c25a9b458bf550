"""The rules about claims and conflicts: the conflict engine's decisions, as events and results."""

from thoughtbox_server.claims import reading, related, settling

__all__ = ["reading", "related", "settling"]
