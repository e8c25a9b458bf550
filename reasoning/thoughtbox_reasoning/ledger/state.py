"""The ledger's state. It applies recorded changes and decides nothing, so a replay does not depend on the rules."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count, islice
from typing import Any, TypeVar, TypeVarTuple

from ..conflicts import MAX_LISTED_CLAIMS
from ..formula import Not, parse_formula
from .containers import MultiMap, StatusList
from .entries import AuthorKey, ClaimEntry, ClaimGroup, ConflictState, author_key
from .index import MeaningIndex
from .indexes import Indexes, subject_of
from .records import (
    DISMISSED,
    LIVE,
    OPEN,
    OUTDATED,
    RETRACTED,
    SUPERSEDED,
    UNDERMINED,
    Change,
    Claim,
    ClaimStatusChanged,
    ConflictClosed,
    ConflictOpened,
    Joining,
    PremiseUndermined,
)

T = TypeVar("T")
Args = TypeVarTuple("Args")

LISTED_PER_GROUP = MAX_LISTED_CLAIMS // 2 - 1


class LedgerState:
    """All claims and conflicts of a workspace, with the indexes that the queries need."""

    def __init__(self) -> None:
        self.entries: dict[str, ClaimEntry] = {}
        self.conflicts: dict[str, ConflictState] = {}
        self.entry_list: StatusList[ClaimEntry] = StatusList()
        self.conflict_list: StatusList[ConflictState] = StatusList()
        self.by_ref: dict[str, list[ClaimEntry]] = {}
        self.dependents: MultiMap[ClaimEntry] = MultiMap()
        """Claims, by the group that they cite or are derived from."""
        self.undermined: MultiMap[ClaimEntry] = MultiMap()
        self.undermined_by: MultiMap[ClaimEntry] = MultiMap()
        """Undermined claims, by the group whose fall undermined them. `blame` is the reverse map."""
        self.blame: dict[ClaimEntry, set[ClaimGroup]] = {}
        self.open_conflicts: MultiMap[ConflictState] = MultiMap()
        """By each principal and chain that has had a live claim in them."""
        self.group_changes: list[ClaimGroup] = []
        """A group is appended when it gains its first live claim or loses its last. Causes are left out."""
        self._tags: dict[ConflictState, set[Hashable]] = {}
        self._authors: dict[AuthorKey, AuthorKey] = {}
        self._clock = count()
        self.text_chars = 0
        self.linked_count = 0
        """The claims of all texts that repeat or rest on something. No fall takes many more with it."""
        self._postponed: list[tuple[Any, ...]] = []
        """The updates that wait for `indexes` to be built: each is a method of `Indexes`, then its arguments."""
        self._indexes: Indexes | None = None

    @property
    def is_indexed(self) -> bool:
        return self._indexes is not None

    @property
    def indexes(self) -> Indexes:
        """Built on first use, and kept up to date from then on."""
        if self._indexes is None:
            built = Indexes(self.entries)
            for update, *args in self._postponed:
                update(built, *args)
            self._indexes, self._postponed = built, []
        return self._indexes

    @property
    def index(self) -> MeaningIndex:
        return self.indexes.meaning

    def add(self, claims: Iterable[Claim]) -> None:
        """Record one text's claims as live. One whose group is in an open conflict joins that conflict."""
        entries = tuple(map(self._record, claims))
        self._update_indexes(Indexes.read, entries)
        is_linked = False
        for entry in entries:
            self._mark_live(entry)
            is_linked |= bool(entry.is_premise or entry.claim.rests_on or entry.claim.restates)
        self.linked_count += len(entries) if is_linked else 0

    def apply(self, change: Change) -> None:
        match change:
            case ConflictOpened():
                self._open(change)
            case ConflictClosed():
                self._close(change)
            case ClaimStatusChanged():
                entry = self.entries[change.claim_id]
                self._set_status(entry, change.status)
                if change.status == LIVE:
                    entry.groups[0].unchecked = change.unchecked
                if change.joins:
                    self._join(entry, change.joins)
            case PremiseUndermined():
                fallen = self.entries[change.claim_id].groups[0]
                for entry in (self.entries[claim_id] for claim_id in change.affected):
                    self.blame[entry].add(fallen)
                    self.undermined_by.put(entry, [fallen])

    def assertion(self, claim: Claim) -> str:
        """The text of what a claim asserts. A refutation's own text is what it denies, so that is negated."""
        if claim.kind != "refutation":
            return claim.text
        if claim.target is None and isinstance(parse_formula(claim.text), Not):
            return claim.text
        return f"Not true: {subject_of(claim, self.entries)}"

    def _update_indexes(self, update: Callable[[Indexes, *Args], None], *args: *Args) -> None:
        if self._indexes is None:
            self._postponed.append((update, *args))
        else:
            update(self._indexes, *args)

    def _record(self, claim: Claim) -> ClaimEntry:
        groups = [self._group_for(claim, claim.restates, is_cause=False)]
        if claim.gives_cause:
            groups.append(self._group_for(claim, claim.restates_cause, is_cause=True))
        author = author_key(claim.source)
        author = self._authors.setdefault(author, author)
        entry = ClaimEntry(claim, tuple(groups), author, len(self.entries), next(self._clock))
        self.entries[claim.claim_id] = entry
        self.entry_list.append(entry, LIVE)
        self.by_ref.setdefault(claim.source.ref, []).append(entry)
        self.dependents.put(entry, self._grounds(entry))
        self.text_chars += len(claim.text) + len(claim.reason or "")
        return entry

    def _group_for(self, claim: Claim, restated: str | None, *, is_cause: bool) -> ClaimGroup:
        if restated is None:
            return ClaimGroup(claim.claim_id, is_cause)
        return self.entries[restated].groups[is_cause]

    def _grounds(self, entry: ClaimEntry) -> list[Hashable]:
        """The keys under which a claim is listed in `dependents`."""
        cited: list[Hashable] = [self.entries[claim_id].groups[0] for claim_id in entry.claim.rests_on]
        return [*cited, ("premises", entry.groups[0])] if entry.is_premise else cited

    def _mark_live(self, entry: ClaimEntry) -> None:
        for group in entry.groups:
            group.add(entry)
            if len(group.members) == 1:
                self._note_group_change(group)
            for conflict in group.active:
                conflict.live_groups[conflict.side_of[group]] += len(group.members) == 1
                if conflict.closing is None:
                    self._count(conflict, entry.author, 1)
                    conflict.joiners.append(entry)
                    conflict.claim_count += entry.fell_at is None or entry.fell_at < conflict.opened_at
        entry.fell_at = None
        self._update_indexes(Indexes.add, entry, _having(1, entry.groups))

    def _mark_fallen(self, entry: ClaimEntry) -> None:
        entry.fell_at = next(self._clock)
        for group in entry.groups:
            group.remove(entry)
            if not group.members:
                self._note_group_change(group)
            for conflict in group.active:
                if not group.members:
                    _decrement(conflict.live_groups, conflict.side_of[group])
                if conflict.closing is None:
                    _decrement(conflict.authors, entry.author)
        self._update_indexes(Indexes.remove, entry, _having(0, entry.groups))

    def _note_group_change(self, group: ClaimGroup) -> None:
        if not group.is_cause:
            self.group_changes.append(group)

    def _set_status(self, entry: ClaimEntry, status: str) -> None:
        before, group = entry.status, entry.groups[0]
        if status == before:
            return
        entry.status = status
        self.entry_list.move(entry.position, before, status)
        if before == LIVE:
            self._mark_fallen(entry)
        elif status == LIVE:
            self._mark_live(entry)
        tags = [*_tags_of(entry.author), (group, entry.author.principal)]
        if status == UNDERMINED:
            self.undermined.put(entry, tags)
            self.blame[entry] = set()
        elif before == UNDERMINED:
            self.undermined.drop(entry, tags)
            self.undermined_by.drop(entry, self.blame.pop(entry))
        if status in (LIVE, UNDERMINED):
            self.dependents.put(entry, self._grounds(entry))
        else:
            self.dependents.drop(entry, self._grounds(entry))
        if status == OUTDATED and before in (RETRACTED, SUPERSEDED):
            for dependent in list(self.undermined_by[group]):
                self.blame[dependent].remove(group)
                self.undermined_by.drop(dependent, [group])

    def conflict_for(self, opening: ConflictOpened) -> ConflictState:
        """The state that applying `opening` would create."""
        openers = [self.entries[claim_id] for claim_id in opening.claim_ids]
        groups = [opener.groups[opener.claim.claim_id in opening.on_cause] for opener in openers]
        return new_conflict_state(opening, openers, groups)

    def _open(self, opening: ConflictOpened) -> None:
        conflict = self.conflicts[opening.conflict_id] = self.conflict_for(opening)
        conflict.position, conflict.opened_at = len(self.conflict_list.items), next(self._clock)
        self.conflict_list.append(conflict, OPEN)
        self._tags[conflict] = set()
        for group in conflict.side_of:
            self._add_to_conflict(group, conflict)

    def _join(self, entry: ClaimEntry, joining: Joining) -> None:
        conflict, group = self.conflicts[joining.conflict_id], entry.groups[joining.on_cause]
        conflict.side_of[group] = joining.side
        conflict.side_count = max(conflict.side_count, joining.side + 1)
        conflict.claim_count += len(group.members)
        conflict.joiners.extend(reversed(list(islice(reversed(group.members), LISTED_PER_GROUP))))
        self._add_to_conflict(group, conflict)

    def _add_to_conflict(self, group: ClaimGroup, conflict: ConflictState) -> None:
        group.active += (conflict,)
        group.conflicts = group.conflicts or []
        group.conflicts.append(conflict)
        conflict.live_groups[conflict.side_of[group]] += 1
        for author, entries in group.by_author.items():
            self._count(conflict, author, len(entries))

    def _count(self, conflict: ConflictState, author: AuthorKey, claims: int) -> None:
        conflict.authors[author] += claims
        self._tags[conflict].update(_tags_of(author))
        self.open_conflicts.put(conflict, _tags_of(author))

    def _close(self, closing: ConflictClosed) -> None:
        conflict = self.conflicts[closing.conflict_id]
        conflict.closing, conflict.closed_at = closing, next(self._clock)
        self.conflict_list.move(conflict.position, OPEN, closing.status)
        self.open_conflicts.drop(conflict, self._tags.pop(conflict))
        if closing.status != DISMISSED:
            for group in conflict.side_of:
                group.active = tuple(other for other in group.active if other is not conflict)


def _having(members: int, groups: tuple[ClaimGroup, ...]) -> tuple[ClaimGroup, ...]:
    """The groups with this many live claims. It is usually all of them, and then no new tuple is kept."""
    found = [group for group in groups if len(group.members) == members]
    return groups if len(found) == len(groups) else tuple(found)


def new_conflict_state(
    opening: ConflictOpened, openers: Sequence[ClaimEntry], groups: Sequence[ClaimGroup]
) -> ConflictState:
    """Build a conflict's initial state, without adding it to the ledger. Each group starts as its own side."""
    # In a logic conflict, a second claim of one group would spoil the minimal set.
    listed = () if opening.type == "logic" else groups
    latest = {entry for group in listed for entry in islice(reversed(group.members), LISTED_PER_GROUP)}
    others = sorted(latest.difference(openers), key=lambda entry: entry.added_at)
    return ConflictState(
        opening,
        openers=tuple(sorted(openers, key=lambda entry: entry.added_at)),
        side_of={group: side for side, group in enumerate(groups)},
        challenger=groups[-1],
        joiners=deque(others, maxlen=max(MAX_LISTED_CLAIMS - len(openers), 1)),
        claim_count=sum(len(group.members) for group in groups),
        side_count=len(groups),
    )


def _tags_of(author: AuthorKey) -> tuple[Hashable, Hashable]:
    return ("by", author.principal), ("on", author.chain)


def _decrement(counts: Counter[T], key: T) -> None:
    counts[key] -= 1
    if not counts[key]:
        del counts[key]
