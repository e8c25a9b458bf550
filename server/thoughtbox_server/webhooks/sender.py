"""The background loop that posts the outbox's messages, one at a time."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

import httpx2

from thoughtbox_protocol.errors import Unavailable
from thoughtbox_server import metrics
from thoughtbox_server.clock import now_ms
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.settings import Webhook
from thoughtbox_server.storage.ports import Stores
from thoughtbox_server.webhooks.messages import signature
from thoughtbox_server.webhooks.outbox import Message, Outbox

POLL_INTERVAL_S = 0.5
TIMEOUT_S = 15.0
# About three days in all, so that an outage over a weekend loses nothing.
RETRY_DELAYS_S = (1, 5, 15, 30, 60, 120, 300, 600, 1800, *[3600] * 72)

logger = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def sending(
    webhook: Webhook, stores: Stores, writers: LogWriters, *, is_shared: bool
) -> AsyncIterator[None]:
    outbox = Outbox(stores, lease_s=2 * TIMEOUT_S, is_shared=is_shared)
    writers.before_commit.append(outbox.note)
    # A receiver on this machine is reached through no proxy.
    direct = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
    async with httpx2.AsyncClient(mounts=direct, follow_redirects=False, timeout=None) as client:
        loop = asyncio.create_task(_Sender(webhook, outbox, client).run())
        try:
            yield
        finally:
            loop.cancel()
            await asyncio.wait([loop])


class _Sender:
    def __init__(self, webhook: Webhook, outbox: Outbox, client: httpx2.AsyncClient) -> None:
        self._webhook = webhook
        self._outbox = outbox
        self._client = client

    async def run(self) -> None:
        while True:
            try:
                async for message in self._outbox.take_due():
                    await self._attempt(message)
            except Unavailable:
                pass
            except Exception:
                logger.exception("Sending webhooks failed")
            await asyncio.sleep(POLL_INTERVAL_S)

    async def _attempt(self, message: Message) -> None:
        failure = await self._post(message)
        if failure is None:
            metrics.WEBHOOKS.labels("delivered").inc()
            await self._outbox.remove(message)
        elif message.failures < len(RETRY_DELAYS_S):
            delay_s = RETRY_DELAYS_S[message.failures]
            metrics.WEBHOOKS.labels("failed").inc()
            logger.warning(
                "The webhook %s failed: %s. The next try is in %g s.", message.id, failure, delay_s
            )
            await self._outbox.postpone(message, delay_s)
        else:
            metrics.WEBHOOKS.labels("abandoned").inc()
            logger.error(
                "The webhook %s failed for the last time: %s. It was for event %d of workspace %s.",
                message.id,
                failure,
                message.position.seq,
                message.log_id,
            )
            await self._outbox.remove(message)

    async def _post(self, message: Message) -> str | None:
        """Returns why it failed, if it did. That never quotes the address, which for Slack is a secret."""
        body, timestamp = await self._outbox.body(message), now_ms() // 1000
        headers = {
            "content-type": "application/json",
            "webhook-id": message.id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": signature(self._webhook.secret, message.id, timestamp, body),
        }
        request = self._client.stream("POST", self._webhook.url, content=body, headers=headers)
        try:
            # The reply's body is never read, so its size does not matter.
            async with asyncio.timeout(TIMEOUT_S), request as reply:
                status = reply.status_code
        except TimeoutError:
            return f"the receiver did not answer within {TIMEOUT_S:g} s"
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return f"the receiver could not be reached ({type(error).__name__})"
        if 300 <= status < 400:
            return (
                f"the receiver redirects ({status}), which is not followed; give --webhook the final address"
            )
        return None if 200 <= status < 300 else f"the receiver answered {status}"
