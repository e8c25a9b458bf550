"""Who a call acts as."""

from dataclasses import dataclass
from functools import cached_property

from thoughtbox_protocol.records import Profile

SYSTEM_ID = "system"
ADMIN_PREFIX = "admin:"
GUEST_PREFIX = "guest:"
VIEWER_PREFIX = "viewer:"


@dataclass(frozen=True)
class Actor:
    """`agent_id` and `name` sign what is written; `principal` is whose memberships, work and sessions count.

    The two ids differ for a delegate, whose principal is its parent, and for a guest, a caller with no
    identity, which signs nothing. `guest_id` keeps what a connection wrote as a guest readable after it
    registers. `profile` is the principal's. `views` is a viewer's one workspace.
    """

    principal: str
    guest_id: str
    agent_id: str | None = None
    name: str | None = None
    principal_name: str = ""
    profile: Profile | None = None
    views: str | None = None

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


# Signs what the server does of its own accord.
SYSTEM = Actor(SYSTEM_ID, GUEST_PREFIX, SYSTEM_ID, SYSTEM_ID, SYSTEM_ID)
