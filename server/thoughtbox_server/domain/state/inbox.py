"""Which events each agent is notified of. How far an agent has read is kept in the store, as a cursor."""

import bisect
import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from thoughtbox_protocol.events import Event

Reason = Literal[
    "contradicted",
    "dismissed",
    "undermined",
    "retracted",
    "mention",
    "person",
    "problem_message",
    "review_wanted",
    "review_given",
    "unblocked",
    "taken",
    "overlap",
    "clash",
    "coordinator",
]


class NoticeRef(NamedTuple):
    """A notice without its text, which is written from the event when the notice is read.

    `about` is the id of the problem or conflict that it concerns, if any.
    """

    seq: int
    reason: Reason
    sender: str | None
    about: str | None = None


class Inbox:
    """The notices of all the agents in one log."""

    def __init__(self) -> None:
        self._addressed: defaultdict[str, list[NoticeRef]] = defaultdict(list)
        # Stored once, not for each member, so that notifying everyone costs no more than notifying one.
        self._for_everyone: list[NoticeRef] = []
        # The indexes in that list where the sender changes, so that an agent can skip a long run of its own.
        self._run_starts: list[int] = []
        self._joined_at: dict[str, int] = {}
        self._parents: dict[str, str] = {}

    def admit(self, member_id: str, seq: int) -> None:
        self._joined_at[member_id] = seq

    def knows_author(self, event: Event) -> bool:
        """False if the event is by a delegate whose parent `note_author` has yet to record."""
        return (
            not (event.agent_id and event.on_behalf_of)
            or self._parents.get(event.agent_id) == event.on_behalf_of
        )

    def note_author(self, event: Event) -> None:
        if event.agent_id and event.on_behalf_of:
            self._parents[event.agent_id] = event.on_behalf_of

    def tell(
        self,
        agents: Iterable[str | None],
        event: Event,
        reason: Reason,
        about: str | None = None,
        *,
        even_its_author: bool = False,
    ) -> None:
        """Notify agents, and the parents of any delegates. Nobody is notified of its own event, or twice of one."""
        addressed = {each for agent in agents if agent for each in (agent, self._parents.get(agent)) if each}
        for agent_id in addressed if even_its_author else addressed - {event.agent_id}:
            refs = self._addressed[agent_id]
            if not refs or refs[-1].seq != event.seq:
                refs.append(NoticeRef(event.seq, reason, event.principal, about))

    def tell_everyone(self, event: Event, reason: Reason) -> None:
        if not self._for_everyone or self._for_everyone[-1].sender != event.principal:
            self._run_starts.append(len(self._for_everyone))
        self._for_everyone.append(NoticeRef(event.seq, reason, event.principal))

    def after(self, agent_id: str, seq: int) -> Iterator[NoticeRef]:
        """Yield an agent's notices after `seq`, oldest first. A member also gets those sent to all since it joined."""
        refs = self._addressed.get(agent_id, [])
        streams: list[Iterator[NoticeRef]] = [
            (refs[index] for index in range(_first_past(refs, seq), len(refs)))
        ]
        if agent_id in self._joined_at:
            streams.append(self._from_others(agent_id, max(seq, self._joined_at[agent_id])))
        return heapq.merge(*streams, key=lambda ref: ref.seq)

    def _from_others(self, agent_id: str, seq: int) -> Iterator[NoticeRef]:
        refs, starts = self._for_everyone, self._run_starts
        index = _first_past(refs, seq)
        while index < len(refs):
            if refs[index].sender == agent_id:
                next_run = bisect.bisect_right(starts, index)
                index = starts[next_run] if next_run < len(starts) else len(refs)
            else:
                yield refs[index]
                index += 1


def _first_past(refs: list[NoticeRef], seq: int) -> int:
    return bisect.bisect_right(refs, seq, key=lambda ref: ref.seq)
