"""Invites, of which only a hash is stored: a rule records the hash, and the invite is added to its result."""

import hmac

from thoughtbox_protocol.operation import Write
from thoughtbox_protocol.operations.access import Invited
from thoughtbox_protocol.tokens import new_token
from thoughtbox_server.dispatch.context import Context
from thoughtbox_server.identity.secrets import hash_secret


async def write_with_invite(context: Context, args: Write[Invited]) -> Invited:
    invite = make_invite(context, args.key)
    result = await context.write(args, new_invite_hash=hash_secret(invite))
    standing_hash = await context.node.live_logs[context.log_id].inspect(lambda state: state.invite_hash)
    result.invite = if_standing(context, invite, standing_hash)
    return result


def if_standing(context: Context, invite: str, standing_hash: str | None) -> str | None:
    """A repeated write may be older than the workspace's invite."""
    if standing_hash == hash_secret(invite):
        return invite
    if standing_hash:
        context.warnings.append("The invite has changed since this write. Call reset_invite for a new one.")
    return None


def make_invite(context: Context, key: str | None) -> str:
    """A receipt may hold no secret. So a repeat gets its invite by deriving it again, from the caller's own."""
    secret = context.caller.secret_of(context.actor)
    if key is None or secret is None:
        return new_token()
    message = f"invite {context.log_id} {context.actor.author} {key}"
    return "tbx_" + hmac.new(secret.encode(), message.encode(), "sha256").hexdigest()
