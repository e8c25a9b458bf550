"""What a log adds up to. Only `apply` changes it, in index; a record is replaced whole, never edited."""

from thoughtbox_server.domain.state.state import State

__all__ = ["State"]
