"""Making viewers, ending them with their maker, and listing who has access."""

from thoughtbox_protocol.errors import Forbidden
from thoughtbox_protocol.operations.access import (
    CreateServerViewer,
    CreateViewer,
    Holder,
    HolderPage,
    ListAccess,
    ListViewers,
    NewViewer,
)
from thoughtbox_protocol.tokens import new_token
from thoughtbox_server.api.access import is_orphaned
from thoughtbox_server.api.context import Context
from thoughtbox_server.domain.actor import EVERY_WORKSPACE
from thoughtbox_server.domain.paging import limit_of, take_page
from thoughtbox_server.domain.rules import AgentPresence
from thoughtbox_server.domain.timestamps import timestamp
from thoughtbox_server.identity.agents import Agent
from thoughtbox_server.identity.caller import revoked


async def create_viewer(context: Context, args: CreateViewer) -> NewViewer:
    await context.check_access(args)
    if context.log_id == EVERY_WORKSPACE:
        raise Forbidden("A viewer of a workspace with this id would read them all.", "Use another workspace.")
    agents, maker, token = context.node.agents, context.actor, new_token()
    viewer = await agents.register_viewer(context.log_id, token, args.name, maker.principal)
    # The maker may just have been revoked, on any node, too early for that to find this viewer.
    await agents.revocations.check()
    if not (maker.is_admin or context.caller.holds(maker.principal)):
        await agents.replace_token(viewer, None, by=maker.principal)
        raise revoked()
    return NewViewer(viewer_id=viewer.agent_id, token=token)


async def create_server_viewer(context: Context, args: CreateServerViewer) -> NewViewer:
    token = new_token()
    viewer = await context.node.agents.register_viewer(
        EVERY_WORKSPACE, token, args.name, context.actor.principal
    )
    return NewViewer(viewer_id=viewer.agent_id, token=token)


async def list_access(context: Context, args: ListAccess) -> HolderPage:
    limit = limit_of(args)
    return await _page(context, await context.node.agents.page(args.cursor, limit + 1), limit)


async def list_viewers(context: Context, args: ListViewers) -> HolderPage:
    await context.check_access(args)
    viewers = [each for each in await _viewers_of(context) if each.agent_id > (args.cursor or "")]
    return await _page(context, viewers, limit_of(args))


async def revoke_orphaned_viewers(context: Context) -> None:
    """The access check refuses their calls already. This ends their streams, and holds if the maker comes back."""
    if viewers := [each for each in await _viewers_of(context) if each.token_hash]:
        orphans = await context.node.writers[context.log_id].inspect(
            lambda state: [each for each in viewers if is_orphaned(each.made_by, state)]
        )
        for each in orphans:
            await context.node.agents.replace_token(each, None, by=context.actor.principal)


async def _viewers_of(context: Context) -> list[Agent]:
    return [each async for each in context.node.agents.viewers() if each.views == context.log_id]


async def _page(context: Context, agents: list[Agent], limit: int) -> HolderPage:
    attendance = await context.node.presence.attendance([each.agent_id for each in agents[: limit + 1]])
    holders, has_more = take_page(
        enumerate(_holder(each, attendance[each.agent_id]) for each in agents), limit
    )
    return HolderPage(holders=holders, next_cursor=holders[-1].holder_id if has_more else None)


def _holder(agent: Agent, presence: AgentPresence) -> Holder:
    return Holder(
        holder_id=agent.agent_id,
        name=agent.name,
        kind="viewer" if agent.views else "delegate" if agent.parent_id else "agent",
        has_token=agent.token_hash is not None,
        online=presence.online,
        made_at=agent.registered_at,
        made_by=agent.made_by or agent.parent_id,
        imported=agent.origin is not None,
        views=agent.views,
        last_call_at=timestamp(presence.last_call_ms) if presence.last_call_ms else None,
    )
