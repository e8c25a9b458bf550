"""The client's identity, and how it authenticates on each new connection."""

import asyncio
import uuid
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from thoughtbox_client.connection import Connection
from thoughtbox_client.environment import variable
from thoughtbox_client.tokens import default_state_dir, token_for
from thoughtbox_protocol.errors import Unauthenticated
from thoughtbox_protocol.operation import Operation, Result
from thoughtbox_protocol.operations.identity import Greeting, Hello, Register, Registration
from thoughtbox_protocol.operations.workspaces import QuickJoin, QuickJoined
from thoughtbox_protocol.records import Profile
from thoughtbox_protocol.tokens import new_token


class Identity:
    def __init__(
        self,
        *,
        agent_id: str | None,
        name: str | None,
        token: str | None,
        key: str | None,
        profile: Profile | None,
        admin: bool,
        state_dir: Path | str | None,
    ) -> None:
        # The environment describes one agent, so none of it is mixed into another that the caller names.
        if not (agent_id or token or admin):
            agent_id, token = variable("AGENT_ID"), variable("TOKEN")
            name = name or variable("AGENT_NAME")
        elif agent_id and agent_id == variable("AGENT_ID"):
            token, name = token or variable("TOKEN"), name or variable("AGENT_NAME")
        self.agent_id = agent_id or (str(uuid.uuid4()) if name and not (token or admin) else None)
        self.name = name
        self.token = token
        self._key = key or (admin and variable("ADMIN_KEY")) or variable("KEY")
        self._profile = profile
        self._is_admin = admin
        self.state_dir = Path(state_dir) if state_dir else default_state_dir()
        self._guest_token = new_token()
        self.store_id = ""
        self._saved_tokens: set[str] = set()
        self._label: str | None = None
        self._other_tokens: dict[str, None] = {}

    async def greet(self, connection: Connection) -> None:
        hello = Hello(key=self._key, admin=self._is_admin, name=self.name, guest_token=self._guest_token)
        key_refusal = None
        try:
            greeting = await connection.request(hello)
        except Unauthenticated as refusal:
            if self._is_admin or not (self.agent_id or self.token):
                raise
            # The key may have been changed since, and an agent that has a token needs none.
            greeting, key_refusal = await connection.request(replace(hello, key=None)), refusal
        if greeting.store_id != self.store_id:
            self._drop_saved_tokens()
            self.store_id = greeting.store_id
        for other in list(self._other_tokens):
            try:
                await connection.request(Hello(other))
            except Unauthenticated:
                del self._other_tokens[other]
        if self._is_admin:
            greeting = await connection.request(Hello(admin=True, name=self.name))
        elif self.agent_id or self.token:
            greeting = await self._greet_as_agent(connection, key_refusal)
        self.agent_id, self.name = greeting.agent_id, self.name or greeting.name
        self._label = None if self.name == greeting.name else self.name

    async def prepare(self, args: Operation[Any]) -> Operation[Any]:
        """Give a registration a saved token, so that a lost reply loses nothing; and add our name to other calls."""
        if isinstance(args, Register | QuickJoin) and args.token is None:
            agent_id = args.agent_id or str(uuid.uuid4())
            return replace(args, agent_id=agent_id, token=await self._saved_token(agent_id))
        if self._label and not (args.agent_id or args.agent_name or args.agent_token):
            return replace(args, agent_name=self._label)
        return args

    def note(self, args: Operation[Any], result: Result) -> None:
        """Record a call that changed the connection's identity, so that a reconnection restores it."""
        if isinstance(result, Registration | QuickJoined):
            self._become(result.agent_id, result.name, result.token)
        elif isinstance(args, Hello) and isinstance(result, Greeting):
            self._key, self._guest_token = args.key or self._key, args.guest_token or self._guest_token
            if result.admin or args.token:
                self._become(result.agent_id, result.name, None if result.admin else args.token)

    async def _greet_as_agent(self, connection: Connection, key_refusal: Unauthenticated | None) -> Greeting:
        self.token = self.token or await self._saved_token(self.agent_id or "")
        try:
            greeting = await connection.request(Hello(self.token))
        except Unauthenticated:
            if self.agent_id is None:
                raise
            if key_refusal:
                raise key_refusal from None
            name = self.name or self.agent_id
            await connection.request(Register(name, self._profile, token=self.token, agent_id=self.agent_id))
            greeting = await connection.request(Hello(self.token))
        if self.agent_id not in (None, greeting.agent_id):
            raise Unauthenticated(
                f"The token is that of {greeting.agent_id!r}, not of {self.agent_id!r}.",
                "Check THOUGHTBOX_TOKEN and THOUGHTBOX_AGENT_ID.",
            )
        return greeting

    async def _saved_token(self, agent_id: str) -> str:
        token = await asyncio.to_thread(token_for, self.state_dir, self.store_id, agent_id)
        self._saved_tokens.add(token)
        return token

    def _drop_saved_tokens(self) -> None:
        """Forget the tokens saved for the previous store.

        The agent's next process will look for the new store's token, so we must not register with an old one.
        """
        self.token = None if self.token in self._saved_tokens else self.token
        self._other_tokens = {each: None for each in self._other_tokens if each not in self._saved_tokens}
        self._saved_tokens.clear()

    def _become(self, agent_id: str | None, name: str | None, token: str | None) -> None:
        if self.token:
            self._other_tokens[self.token] = None
        self._other_tokens.pop(token or "", None)
        self.agent_id, self.name, self.token, self._label = agent_id, name, token, None
        self._is_admin = token is None
