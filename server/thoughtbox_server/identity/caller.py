"""Authentication of one connection: the credentials that it has shown, and who its calls act as."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from thoughtbox_protocol.errors import Forbidden, Unauthenticated
from thoughtbox_protocol.operation import Operation, Write
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.tokens import new_token
from thoughtbox_server.domain.actor import ADMIN_PREFIX, GUEST_PREFIX, Actor
from thoughtbox_server.domain.hashing import hash_secret
from thoughtbox_server.identity.agents import Agent, Agents, is_secret
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.settings import Settings

MAX_HELD_AGENTS = 1000


class Caller:
    """One connection's identity. It holds every agent whose token it has shown, and acts as one by default.

    Pass `presence` for a connection that stays open, so that the agents which it holds count as online.
    """

    def __init__(self, settings: Settings, agents: Agents, presence: Presence | None = None) -> None:
        self._settings = settings
        self._agents = agents
        self._presence = presence
        self._held: dict[str, Agent] = {}
        self._tokens: dict[str, str | None] = {}
        self._is_revoked = False
        self.on_revoked: Callable[[str], None] = lambda agent_id: None
        self._has_admin_key = False
        self.has_key = settings.key is None
        self.gateway_stage = 0
        # For each agent, the ack of the notices last sent on this connection.
        self.unacknowledged: dict[str, str] = {}
        guest_id = _guest_id(new_token())
        self.actor = Actor(guest_id, guest_id)

    @property
    def server_has_key(self) -> bool:
        return self._settings.key is not None

    @property
    def has_shown_credentials(self) -> bool:
        """On a server with no key, none are needed."""
        return self.has_key or bool(self._held)

    async def show_bearer(self, secret: str) -> None:
        """A bearer credential is the key, the admin key or a token."""
        if self._is_admin_key(secret):
            self.show_key(secret)
            self.become_admin(None)
        elif self._is_key(secret):
            self.show_key(secret)
        else:
            self.become(await self._agents.authenticate(secret), secret)

    def show_key(self, key: str) -> bool:
        """Check a key, and return whether it is the admin key. A server that has no key accepts any."""
        is_admin_key = self._is_admin_key(key)
        if not (is_admin_key or self._settings.key is None or self._is_key(key)):
            raise Unauthenticated("That is not this server's key.", "Ask whoever runs the server for it.")
        self.has_key = True
        self._has_admin_key |= is_admin_key
        return is_admin_key

    def become(self, agent: Agent, token: str | None = None) -> None:
        self._hold(agent, token)
        self.actor, self._is_revoked = self.actor_of(agent), False

    def become_admin(self, name: str | None) -> None:
        is_open = self._settings.key is None and self._settings.admin_key is None
        if not (is_open or self._has_admin_key):
            raise Forbidden(
                "Only the admin key makes a caller the admin here.",
                "Call hello {key} with the key that the server was given as --admin-key.",
            )
        name = name or "Admin"
        self.actor = Actor(ADMIN_PREFIX + name, self.actor.guest_id, ADMIN_PREFIX + name, name)
        self._is_revoked = False

    def resume_guest(self, guest_token: str) -> None:
        guest_id = _guest_id(guest_token)
        principal = guest_id if self.actor.is_guest else self.actor.principal
        self.actor = replace(self.actor, principal=principal, guest_id=guest_id)

    def actor_of(self, agent: Agent) -> Actor:
        return Actor(
            agent.agent_id,
            self.actor.guest_id,
            agent.agent_id,
            agent.name,
            agent.name,
            agent.profile,
            agent.views,
            agent.made_by,
        )

    def own_actor_for(self, args: Operation[Any]) -> Actor | None:
        """What `principal_for` and `author_for` would give, if the call names nobody else."""
        is_own = args.agent_token is None and args.agent_id is None and args.agent_name is None
        return self.actor if is_own and not self._is_revoked else None

    async def principal_for(self, args: Operation[Any]) -> Actor:
        """Whose rights a call uses: the connection's, or those of another agent that it holds."""
        if args.agent_token is not None:
            agent = await self._agents.authenticate(args.agent_token)
            self._hold(agent, args.agent_token)
            return self.actor_of(agent)
        held = self._held.get(args.agent_id or "")
        if args.agent_id and held is None and len(self._held) > 1:
            delegate = await self._agents.find(args.agent_id)
            held = self._held.get(delegate.parent_id or "") if delegate else None
        if self._is_revoked and not held:
            raise revoked()
        return self.actor_of(held) if held else self.actor

    async def author_for(self, args: Operation[Any], actor: Actor) -> Actor:
        """Who signs a call made with `actor`'s rights: itself or its delegate, under the label given."""
        if args.agent_id is not None and args.agent_id != actor.agent_id:
            if actor.is_admin or actor.views:
                raise Forbidden(
                    f"Only an agent can have delegates, so you cannot act as {quote(args.agent_id)}.",
                    "Leave agentId out; agentName sets your name.",
                )
            delegate = await self._agents.delegate(
                actor, args.agent_id, args.agent_name, keep=isinstance(args, Write)
            )
            actor = replace(actor, agent_id=delegate.agent_id, name=delegate.name)
        return actor if args.agent_name is None else replace(actor, name=args.agent_name)

    def secret_of(self, actor: Actor) -> str | None:
        """The token or admin key that authenticated the actor. It is kept only as long as this connection."""
        return self._settings.admin_key if actor.is_admin else self._tokens.get(actor.principal)

    def holds(self, agent_id: str) -> bool:
        return agent_id in self._held

    def lose(self, agent_id: str) -> None:
        """Stop acting as an agent whose token has been revoked."""
        self._release(agent_id)
        if self.actor.principal == agent_id:
            self.actor, self._is_revoked = Actor(self.actor.guest_id, self.actor.guest_id), True
        self.on_revoked(agent_id)

    def close(self) -> None:
        while self._held:
            self._release(next(iter(self._held)))

    def _is_key(self, secret: str) -> bool:
        return is_secret(secret, self._settings.key, self._settings.old_key)

    def _is_admin_key(self, secret: str) -> bool:
        return is_secret(secret, self._settings.admin_key, self._settings.old_admin_key)

    def _hold(self, agent: Agent, token: str | None) -> None:
        if self._presence and agent.agent_id not in self._held:
            self._presence.connect(agent.agent_id)
        self._held[agent.agent_id], self._tokens[agent.agent_id] = agent, token
        self._agents.revocations.watch(self, agent.agent_id, agent.token_serial)
        if len(self._held) > MAX_HELD_AGENTS:
            self._release(next(each for each in self._held if each != self.actor.principal))

    def _release(self, agent_id: str) -> None:
        del self._held[agent_id], self._tokens[agent_id]
        self._agents.revocations.unwatch(self, agent_id)
        if self._presence:
            self._presence.disconnect(agent_id)


def revoked() -> Unauthenticated:
    return Unauthenticated(
        "Your token has been revoked.", "Ask the admin for reissue_token, then call hello {token}."
    )


def _guest_id(guest_token: str) -> str:
    return GUEST_PREFIX + hash_secret(guest_token)[:32]
