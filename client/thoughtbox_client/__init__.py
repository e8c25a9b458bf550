"""The Thoughtbox SDK. Its errors, events and records are in `thoughtbox_protocol`."""

from thoughtbox_client.blocking import BlockingClient
from thoughtbox_client.client import Client
from thoughtbox_client.event_types import AnyEvent
from thoughtbox_client.pydantic_support import add_pydantic_hooks
from thoughtbox_client.toolkit import Toolkit

__all__ = ["AnyEvent", "BlockingClient", "Client", "Toolkit"]

add_pydantic_hooks()
