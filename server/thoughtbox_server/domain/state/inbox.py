"""Which events each agent is notified of. How far an agent has read is kept in the store, as cursors."""

import bisect
import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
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
    "answer",
    "closed",
    "team_conflict",
    "lease_expired",
]


class Rank(IntEnum):
    """The order in which notices are read, lowest first. Acks and stored cursors hold these names."""

    PERSON = 0
    URGENT = 1
    ORDINARY = 2


# Any other reason is ordinary. Each rank has its own cursor, so moving a reason that has been released to an earlier
# rank could skip its unread notices, and moving it to a later one could repeat some.
_RANKS: dict[Reason, Rank] = {
    "contradicted": Rank.URGENT,
    "clash": Rank.URGENT,
    "undermined": Rank.URGENT,
    "retracted": Rank.URGENT,
    "taken": Rank.URGENT,
    "closed": Rank.URGENT,
}


def rank_of(event: Event, reason: Reason) -> Rank:
    """Whatever a person says or does comes first, be it a message, a comment or a review."""
    return Rank.PERSON if event.admin else _RANKS.get(reason, Rank.ORDINARY)


class NoticeRef(NamedTuple):
    """A notice without its text, which is written from the event when the notice is read.

    `about` is the id of the problem, proposal, conflict, clash or member that it concerns, if any. `involves` has
    the ids of the other problems or claims on which it depends.
    """

    seq: int
    at: str
    reason: Reason
    sender: str | None
    about: str | None = None
    involves: Sequence[str] = ()


class Inbox:
    """The notices of all the agents in one log."""

    def __init__(self) -> None:
        self._addressed: defaultdict[tuple[str, Rank], list[NoticeRef]] = defaultdict(list)
        self._for_everyone = {rank: _Broadcasts() for rank in Rank}
        self._last_told: dict[str, int] = {}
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
        involves: Sequence[str] = (),
        even_its_author: bool = False,
    ) -> None:
        """Notify agents, and the parents of any delegates. Nobody is notified of its own event, or twice of one."""
        addressed = {each for agent in agents if agent for each in (agent, self._parents.get(agent)) if each}
        ref = NoticeRef(event.seq, event.at, reason, event.principal, about, involves)
        for agent_id in addressed if even_its_author else addressed - {event.agent_id}:
            if self._last_told.get(agent_id) != event.seq:
                self._last_told[agent_id] = event.seq
                self._addressed[agent_id, rank_of(event, reason)].append(ref)

    def tell_everyone(self, event: Event, reason: Reason, about: str | None = None) -> None:
        ref = NoticeRef(event.seq, event.at, reason, event.principal, about)
        self._for_everyone[rank_of(event, reason)].append(ref)

    def after(self, agent_id: str, rank: Rank, seq: int) -> Iterator[NoticeRef]:
        """Yield an agent's notices of one rank after `seq`, oldest first.

        A member also gets those sent to all since it joined.
        """
        refs = self._addressed.get((agent_id, rank), [])
        addressed = (refs[index] for index in range(_first_past(refs, seq), len(refs)))
        if agent_id not in self._joined_at:
            return addressed
        to_all = self._for_everyone[rank].from_others(agent_id, max(seq, self._joined_at[agent_id]))
        return heapq.merge(addressed, to_all, key=lambda ref: ref.seq)


class _Broadcasts:
    """Notices for every member. Each is stored once, so that notifying everyone costs no more than notifying one."""

    def __init__(self) -> None:
        self._refs: list[NoticeRef] = []
        # The indexes where the sender changes, so that an agent can skip a long run of its own.
        self._run_starts: list[int] = []

    def append(self, ref: NoticeRef) -> None:
        if not self._refs or self._refs[-1].sender != ref.sender:
            self._run_starts.append(len(self._refs))
        self._refs.append(ref)

    def from_others(self, agent_id: str, seq: int) -> Iterator[NoticeRef]:
        refs, starts = self._refs, self._run_starts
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
