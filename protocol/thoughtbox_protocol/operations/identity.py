"""Registering an agent, and authenticating as one."""

from typing import Any

from thoughtbox_protocol.fields import Id, Name, Token
from thoughtbox_protocol.operation import Access, Operation, Result, operation
from thoughtbox_protocol.records import Profile, Role

ClientInfo = str | dict[str, Any]


class Greeting(Result, kw_only=True):
    """`storeId` is the same on every node and after every restart, so a client can save its tokens under it.

    `version` is that of the server's package. A server before 0.2.0 sends none.
    """

    store_id: str
    agent_id: str | None = None
    name: str | None = None
    admin: bool = False
    viewer: bool = False
    workspaces: list[str]
    active_session_id: str | None = None
    version: str | None = None


@operation("hello", "hub", Access.OPEN, background=True)
class Hello(Operation[Greeting]):
    """Pass a token to act as that agent again, or pass the server's key.

    `admin` asks for the admin's rights, under `name`. `guestToken` is a secret that a caller with no identity
    chooses, to keep access to its sessions across connections.
    """

    token: Id | None = None
    key: Id | None = None
    admin: bool = False
    name: Name | None = None
    guest_token: Token | None = None


class Registration(Result, kw_only=True):
    agent_id: str
    name: str
    role: Role
    token: str


@operation("register", "hub", Access.KEY_HOLDER)
class Register(Operation[Registration]):
    """Become an agent, and act as it on this connection. Keep the token: it is shown once.

    `agentId` chooses the id. With a `token` that you generate, the call can be retried after a lost reply.
    """

    name: Name
    profile: Profile | None = None
    client_info: ClientInfo | None = None
    token: Token | None = None


class Identity(Result, kw_only=True):
    agent_id: str
    name: str
    role: Role
    workspaces: list[str]
    profile: Profile | None = None
    mental_models: list[str] | None = None
    parent_id: str | None = None
    active_session_id: str | None = None


@operation("whoami", "hub", Access.REGISTERED)
class Whoami(Operation[Identity]):
    """Say which agent you are, and which workspaces you are in."""


class ProfilePrompt(Result, kw_only=True):
    prompt: str
    model_names: list[str]


@operation("get_profile_prompt", "hub", Access.REGISTERED)
class GetProfilePrompt(Operation[ProfilePrompt]):
    """Get the instructions for a role on a team, with the ways of thinking that suit it."""

    profile: Profile
