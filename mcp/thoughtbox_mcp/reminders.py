"""Reminding a model, on its first thoughts, that only lines marked CLAIM: or PREMISE: are checked."""

from collections import OrderedDict

REMINDERS = 3
MAX_AUTHORS_REMEMBERED = 10_000

REMINDER = (
    "Nothing here was checked. Put each finding on a CLAIM: line and each assumption on a PREMISE: line."
)

# Kept by this process alone, since to forget an author costs it only a few more reminders.
_reminders_left: OrderedDict[str, int] = OrderedDict()


def reminder_for(author: str, *, has_claims: bool) -> str | None:
    """Call it once for each thought. An author that has used a marker is not reminded again."""
    left = _reminders_left.pop(author, REMINDERS)
    is_due = left > 0 and not has_claims
    _reminders_left[author] = left - 1 if is_due else 0
    if len(_reminders_left) > MAX_AUTHORS_REMEMBERED:
        _reminders_left.popitem(last=False)
    return REMINDER if is_due else None
