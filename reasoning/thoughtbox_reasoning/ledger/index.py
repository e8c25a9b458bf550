"""Indexes claim groups by meaning, so that finding a contradiction needs no scan."""

from collections.abc import Collection

from ..logic import literals
from ..prose import Clash, Proposition, RivalIndex
from .entries import ClaimGroup, ConflictState
from .meaning import Meaning, Stance


class MeaningIndex:
    """Derived from the claims by the current rules. It is never stored: a replay rebuilds it."""

    def __init__(self) -> None:
        self.meanings: dict[ClaimGroup, Meaning] = {}
        # One stance has several groups only if earlier rules told them apart, or one is a "because".
        self._by_stance: dict[Stance, tuple[ClaimGroup, ...]] = {}
        self._formulas: dict[Stance, dict[ClaimGroup, None]] = {}
        self._prose: dict[str, RivalIndex] = {}
        self._by_proposition: dict[tuple[str, Proposition], dict[ClaimGroup, None]] = {}
        self._topics: dict[ConflictState, str | None] = {}
        self._last_asked: tuple[Meaning, list[tuple[ClaimGroup, Clash]]] | None = None

    @property
    def has_formulas(self) -> bool:
        return bool(self._formulas)

    def register(self, group: ClaimGroup, meaning: Meaning) -> None:
        """Record a new group's meaning."""
        self.meanings[group] = meaning
        self._by_stance[meaning.stance] = (*self._by_stance.get(meaning.stance, ()), group)

    def enter(self, group: ClaimGroup) -> None:
        """Make a group findable as a rival. Call it when the group gains its first live claim."""
        if (meaning := self.meanings.get(group)) is None:
            return
        scope, self._last_asked = meaning.stance.scope, None
        for proposition in meaning.propositions:
            if scope not in self._prose:
                self._prose[scope] = RivalIndex()
            self._prose[scope].add(proposition)
            self._by_proposition.setdefault((scope, proposition), {})[group] = None
        for stance in stances_in(meaning):
            self._formulas.setdefault(stance, {})[group] = None

    def leave(self, group: ClaimGroup) -> None:
        """Undo `enter`. Call it when the group loses its last live claim."""
        if (meaning := self.meanings.get(group)) is None:
            return
        scope, self._last_asked = meaning.stance.scope, None
        for proposition in meaning.propositions:
            self._prose[scope].remove(proposition)
            del self._by_proposition[scope, proposition][group]
            if not self._by_proposition[scope, proposition]:
                del self._by_proposition[scope, proposition]
        for stance in stances_in(meaning):
            del self._formulas[stance][group]
            if not self._formulas[stance]:
                del self._formulas[stance]

    def known(self, stance: Stance, *, is_cause: bool = False) -> ClaimGroup | None:
        """The group that a new claim with this stance belongs in, live or not."""
        groups = [group for group in self._by_stance.get(stance, ()) if group.is_cause == is_cause]
        return max(groups, key=lambda group: bool(group.members)) if groups else None

    def taking(self, stance: Stance) -> list[ClaimGroup]:
        """The live groups that take this stance."""
        return [group for group in self._by_stance.get(stance, ()) if group.members]

    def formulas_with(self, stance: Stance) -> Collection[ClaimGroup]:
        """The live groups whose formulas contain this literal."""
        return self._formulas.get(stance, ())

    def is_unopposed(self, group: ClaimGroup) -> bool:
        """Whether it is plain, was never in a conflict, and has no rival that any rule could find."""
        meaning = self.meanings.get(group)
        if meaning is None or meaning.formula or meaning.unread or group.conflicts:
            return False
        against = meaning.stance.opposite()
        return not (against in self._by_stance or against in self._formulas or self.clashes(meaning))

    def clashes(self, meaning: Meaning) -> list[tuple[ClaimGroup, Clash]]:
        """The live groups that the prose rules find to contradict a meaning. The last answer is cached."""
        scope = meaning.stance.scope
        if self._last_asked is None or self._last_asked[0] is not meaning:
            rivals = self._prose[scope].rivals if scope in self._prose else lambda _: ()
            found = (clash for proposition in meaning.propositions for clash in rivals(proposition))
            self._last_asked = (
                meaning,
                [(next(iter(self._by_proposition[scope, each.rival])), each) for each in found],
            )
        return self._last_asked[1]

    def topic_of(self, conflict: ConflictState) -> str | None:
        """The topic of a likely conflict, according to the current rules."""
        if conflict not in self._topics:
            clash = self.clash_between(next(iter(conflict.side_of)), conflict.challenger)
            self._topics[conflict] = clash.topic if clash else None
        return self._topics[conflict]

    def clash_between(self, one: ClaimGroup, other: ClaimGroup) -> Clash | None:
        if one not in self.meanings or other not in self.meanings:
            return None
        pair = RivalIndex()
        for proposition in self.meanings[one].propositions:
            pair.add(proposition)
        return next((clash for own in self.meanings[other].propositions for clash in pair.rivals(own)), None)


def stances_in(meaning: Meaning) -> Collection[Stance]:
    """The literals of a formula, in written order. A plain claim has none."""
    if meaning.formula is None:
        return ()
    return {Stance(meaning.stance.scope, key, holds): None for key, holds in literals(meaning.formula)}
