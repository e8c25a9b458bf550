"""`AnyEvent` is Event to Python. To a type checker it is the union in the stub, which `event.type` narrows."""

from thoughtbox_protocol.events import Event

AnyEvent = Event
