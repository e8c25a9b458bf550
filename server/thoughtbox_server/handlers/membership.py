"""Going out of a workspace, and deleting one."""

from thoughtbox_protocol.operation import Result
from thoughtbox_protocol.operations.access import (
    DeleteWorkspace,
    Invited,
    LeaveWorkspace,
    RemoveMember,
    ResetInvite,
)
from thoughtbox_server.dispatch.context import Context
from thoughtbox_server.dispatch.routes import handler
from thoughtbox_server.handlers.invites import write_with_invite
from thoughtbox_server.lookups import Footprint


@handler
async def leave_workspace(context: Context, args: LeaveWorkspace) -> Result:
    result = await context.write(args)
    await context.node.lookups.deactivate(context.actor.principal, context.log_id)
    return result


@handler
async def remove_member(context: Context, args: RemoveMember) -> Invited:
    return await write_with_invite(context, args)


@handler
async def reset_invite(context: Context, args: ResetInvite) -> Invited:
    return await write_with_invite(context, args)


@handler
async def delete_workspace(context: Context, args: DeleteWorkspace) -> Result:
    node = context.node
    footprint = await context.look(args, lambda state, call, args: Footprint.of(state))
    # The log says where its look-ups are, so it goes last: after a failure, the call can be repeated.
    await node.lookups.erase(footprint)
    await node.stores.logs.delete(context.log_id)
    node.indexes.drop(context.log_id)
    node.live_logs[context.log_id].refresh()
    return Result()
