"""The identity that a call is made under."""

from dataclasses import dataclass
from functools import cached_property

from thoughtbox_protocol.records import Profile

SYSTEM_ID = "system"
ADMIN_PREFIX = "admin:"
GUEST_PREFIX = "guest:"
VIEWER_PREFIX = "viewer:"
EVERY_WORKSPACE = "*"


@dataclass(frozen=True)
class Actor:
    """Who is making a call.

    `agent_id` and `name` are recorded as the author of a write. `principal` is the agent whose memberships,
    problems and sessions apply. The two ids differ for a delegate, whose principal is its parent, and for a
    guest: a caller with no identity, whose writes have no author.

    `guest_id` keeps what a connection wrote as a guest readable after it registers. `profile` is the principal's.
    `views` is the one workspace that a viewer may read, or EVERY_WORKSPACE. `made_by` is who issued the token.
    """

    principal: str
    guest_id: str
    agent_id: str | None = None
    name: str | None = None
    principal_name: str = ""
    profile: Profile | None = None
    views: str | None = None
    made_by: str | None = None

    @cached_property
    def is_admin(self) -> bool:
        return self.principal.startswith(ADMIN_PREFIX)

    @cached_property
    def is_guest(self) -> bool:
        return self.principal.startswith(GUEST_PREFIX)

    @cached_property
    def is_agent(self) -> bool:
        return not (self.is_guest or self.is_admin or self.views)

    @cached_property
    def on_behalf_of(self) -> str | None:
        """A delegate's parent, if that is an agent."""
        return None if self.is_guest or self.principal == self.agent_id else self.principal

    @property
    def author(self) -> str:
        return self.agent_id or self.principal

    @property
    def label(self) -> str:
        return self.name or self.author


# The author of events that the server writes by itself.
SYSTEM = Actor(SYSTEM_ID, GUEST_PREFIX, SYSTEM_ID, SYSTEM_ID, SYSTEM_ID)
