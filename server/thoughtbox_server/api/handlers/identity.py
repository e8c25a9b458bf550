"""Registering, authenticating, and issuing and revoking tokens."""

from msgspec.structs import replace

from thoughtbox_protocol.errors import Forbidden, NotFound, Unauthenticated
from thoughtbox_protocol.operations.access import (
    Reissued,
    ReissueToken,
    Revoked,
    RevokeToken,
)
from thoughtbox_protocol.operations.identity import (
    GetProfilePrompt,
    Greeting,
    Hello,
    Identity,
    ProfilePrompt,
    Register,
    Registration,
    Whoami,
)
from thoughtbox_protocol.plain import quote
from thoughtbox_protocol.tokens import new_token
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.targets import every_workspace, workspaces_of
from thoughtbox_server.domain.actor import EVERY_WORKSPACE, Actor
from thoughtbox_server.identity import profiles
from thoughtbox_server.identity.agents import Agent
from thoughtbox_server.metrics import VERSION
from thoughtbox_server.node import Node


async def hello(context: Context, args: Hello) -> Greeting:
    caller, node = context.caller, context.node
    token = args.token or args.agent_token
    agent = await node.agents.authenticate(token) if token else None
    is_admin_key = args.key is not None and _check_key(
        context, args.key, is_agent=bool(agent or caller.actor.principal_name)
    )
    if args.admin or (is_admin_key and agent is None):
        caller.become_admin(args.name or args.agent_name)
    elif agent:
        caller.become(agent, token)
    if args.guest_token:
        caller.resume_guest(args.guest_token)
    actor = caller.actor
    if args.agent_id not in (None, actor.agent_id):
        context.warnings.append(
            "Ignored agentId: only its token makes you an agent. A new one calls register."
        )
    return Greeting(
        store_id=await node.indexes.store_id(),
        agent_id=actor.agent_id,
        name=actor.name,
        admin=actor.is_admin,
        viewer=actor.views is not None,
        workspaces=list(await every_workspace(node))
        if actor.views == EVERY_WORKSPACE
        else await workspaces_of(node, actor),
        active_session_id=await _active_session_id(node, actor),
        version=VERSION,
    )


async def register(context: Context, args: Register) -> Registration:
    token = args.token or new_token()
    agent = await context.node.agents.register(
        args, token, context.actor.principal if context.actor.is_admin else None
    )
    context.caller.become(agent, token)
    return Registration(agent_id=agent.agent_id, name=agent.name, role="contributor", token=token)


async def whoami(context: Context, args: Whoami) -> Identity:
    actor, node = context.actor, context.node
    return Identity(
        agent_id=actor.author,
        name=actor.label,
        role="contributor",
        workspaces=await workspaces_of(node, actor),
        profile=actor.profile,
        mental_models=profiles.model_names(actor.profile) if actor.profile else None,
        parent_id=actor.on_behalf_of,
        active_session_id=await _active_session_id(node, actor),
    )


async def get_profile_prompt(context: Context, args: GetProfilePrompt) -> ProfilePrompt:
    return ProfilePrompt(prompt=profiles.prompt(args.profile), model_names=profiles.model_names(args.profile))


async def revoke_token(context: Context, args: RevokeToken) -> Revoked:
    actor, agents = context.actor, context.node.agents
    if args.token:
        holder = await agents.authenticate(args.token)
    else:
        holder = await _holder(context, args.holder_id or actor.author)
        if not (
            actor.is_admin or holder.agent_id == actor.agent_id or await _coordinates_viewer(context, holder)
        ):
            raise Forbidden("That token is not yours to revoke.", "Show the token itself, or ask the admin.")
    await agents.replace_token(holder, None, by=actor.principal)
    return Revoked(holder_id=holder.agent_id)


async def reissue_token(context: Context, args: ReissueToken) -> Reissued:
    token = new_token()
    # A delegate that is given a token becomes an agent of its own.
    await context.node.agents.replace_token(
        replace(await _holder(context, args.holder_id), parent_id=None), token, by=context.actor.principal
    )
    return Reissued(agent_id=args.holder_id, token=token)


def _check_key(context: Context, key: str, *, is_agent: bool) -> bool:
    try:
        return context.caller.show_key(key)
    except Unauthenticated:
        # An agent needs no key, and this may be the idempotency key of a client that puts one on every frame.
        if not is_agent:
            raise
        context.warnings.append("Ignored key, which is not this server's.")
        return False


async def _active_session_id(node: Node, actor: Actor) -> str | None:
    active = await node.indexes.active_session(actor.principal)
    has_begun = active and await node.stores.logs.read(active.log_id, after=0, limit=1, max_bytes=0)
    return active.log_id if active and has_begun else None


async def _holder(context: Context, holder_id: str) -> Agent:
    holder = await context.node.agents.find(holder_id)
    if holder is None:
        raise NotFound(
            f"There is no agent or viewer {quote(holder_id)}.",
            "workspace_status, list_viewers and list_access give the ids.",
        )
    return holder


async def _coordinates_viewer(context: Context, holder: Agent) -> bool:
    if holder.views is None or holder.views == EVERY_WORKSPACE:
        return False
    coordinator_id = await context.node.writers[holder.views].inspect(
        lambda state: state.members.coordinator_id
    )
    return coordinator_id == context.actor.principal
