"""Announcing the leases that have run out. No call does that, since a silent owner makes none."""

import functools

from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.actor import SYSTEM
from thoughtbox_server.domain.leases import announce_expired, owners
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.engine.batch import Batch, Command, random_id
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.storage.indexes import Indexes, Lease
from thoughtbox_server.storage.ports import Cursors

# For each lease that has been announced, the uptime at which its owner's silence began.
_ANNOUNCED = "expired_leases"


class LeaseSweep:
    """It goes by the directory and the owners' last calls, so it loads a workspace only when a lease has run out.

    Every node sweeps. A cursor says which silences have been announced, and the log settles a race between nodes.
    """

    def __init__(
        self, lease_s: float, indexes: Indexes, presence: Presence, writers: LogWriters, cursors: Cursors
    ) -> None:
        self.interval_s = min(max(lease_s / 10, 0.25), 30)
        self._lease_s = lease_s
        self._indexes = indexes
        self._presence = presence
        self._writers = writers
        self._cursors = cursors

    async def run(self) -> None:
        if not (leases := await self._indexes.leases()):
            return
        seen = await self._presence.attendance({each.owner_id for each in leases})
        call = Call(SYSTEM, now_ms(), random_id, self._lease_s, seen)
        lapsed = {
            f"{each.key} {each.claimed_at}": each
            for each in leases
            if call.has_lapsed(each.owner_id, each.claimed_at)
        }
        announced = await self._cursors.read(_ANNOUNCED, lapsed)
        for name, lease in lapsed.items():
            silent_since_ms = seen[lease.owner_id].uptime_at_call_ms
            if announced.get(name, -1) >= silent_since_ms:
                continue
            command = Command(
                functools.partial(self._announce, lease),
                writes=True,
                attending=lambda state: owners(state, None),
            )
            if await self._writers[lease.log_id].submit(command):
                await self._cursors.advance(_ANNOUNCED, {name: silent_since_ms})
            else:
                await self._indexes.drop_lease(lease)

    def _announce(self, lease: Lease, batch: Batch) -> bool:
        """Returns whether the lease is still held."""
        state = batch.state
        problem = state.problems.find(lease.problem_id)
        if not (problem and problem.status == "in-progress" and problem.assigned_to == lease.owner_id):
            return False
        if not (state.is_archived or state.damage):
            call = Call(SYSTEM, now_ms(), random_id, self._lease_s, batch.attendance)
            batch.carry_out(announce_expired(state, call, problem), call)
        return True
