"""The operations on thoughts that need more than their own log's state."""

import asyncio

from thoughtbox_protocol.operations.thoughts import (
    AddThought,
    Cipher,
    Prose,
    ThoughtResult,
    Verification,
    Verify,
)
from thoughtbox_reasoning import extended_cipher
from thoughtbox_server.api.context import Context
from thoughtbox_server.api.handlers.sessions import CIPHER_LOADED
from thoughtbox_server.engine.replay import pages
from thoughtbox_server.storage.damage import LogVerifier


async def cipher(context: Context, args: Cipher) -> Prose:
    context.caller.gateway_stage = CIPHER_LOADED
    return Prose(text=extended_cipher())


async def add_last_thought(context: Context, args: AddThought) -> ThoughtResult:
    """Write a thought that ends its session. Other thoughts are pipelined by the dispatcher, and use no handler."""
    result = await context.write(args)
    # A delegate's last thought is not its parent's, whose active session it uses.
    if not context.actor.on_behalf_of:
        await context.node.indexes.deactivate(context.actor.principal, context.log_id)
    return result


async def verify(context: Context, args: Verify) -> Verification:
    await context.check_access(args)
    verifier = LogVerifier()
    async for page in pages(
        context.node.stores.logs, context.log_id, after=0, head=context.position.seq, within=context.position
    ):
        await asyncio.to_thread(verifier.feed, page)
    if not (result := verifier.result()).valid:
        await context.node.writers[context.log_id].reload_after_damage()
    return result
