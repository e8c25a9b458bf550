"""Announcing the leases that have run out. No call does that, since a silent owner makes none."""

import functools

from thoughtbox_server.clock import now_ms
from thoughtbox_server.domain.actor import SYSTEM
from thoughtbox_server.domain.leases import announce_expired, owners
from thoughtbox_server.domain.rules import Call
from thoughtbox_server.domain.timestamps import milliseconds
from thoughtbox_server.engine.batch import Batch, Command, random_id
from thoughtbox_server.engine.writers import LogWriters
from thoughtbox_server.identity.presence import Presence
from thoughtbox_server.storage.indexes import Indexes, Lease


class LeaseSweep:
    """It goes by the directory and the owners' last calls, so it loads a workspace only when a lease has run out.

    Every node sweeps. The log's state says what has been announced, so each expiry is recorded once.
    """

    def __init__(self, lease_s: float, indexes: Indexes, presence: Presence, writers: LogWriters) -> None:
        self.interval_s = min(max(lease_s / 10, 0.25), 30)
        self._lease_s = lease_s
        self._indexes = indexes
        self._presence = presence
        self._writers = writers
        # For each lease that has been dealt with, when its owner's silence began.
        self._announced: dict[Lease, int] = {}

    async def run(self) -> None:
        leases = await self._indexes.leases()
        self._announced = {each: self._announced[each] for each in leases if each in self._announced}
        seen = await self._presence.attendance({each.owner_id for each in leases}) if leases else {}
        for lease in leases:
            silent_since_ms = max(seen[lease.owner_id].last_call_ms, milliseconds(lease.claimed_at))
            if (
                now_ms() - silent_since_ms <= self._lease_s * 1000
                or self._announced.get(lease) == silent_since_ms
            ):
                continue
            command = Command(
                functools.partial(self._announce, lease),
                writes=True,
                attending=lambda state: owners(state, None),
            )
            if await self._writers[lease.log_id].submit(command):
                self._announced[lease] = silent_since_ms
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
            batch.carry_out(announce_expired(state, call), call)
        return True
