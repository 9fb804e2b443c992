"""How far the live commands fill a station that has stopped reporting."""

from __future__ import annotations

CLOSED_DAYS = 90  # a station whose last date is older than this is taken to be closed


def silent_through(last_day: int | None, today: int, published: int | None = None) -> int | None:
    """The last silent day that a record ending on `last_day` should have, if any.

    Silent days that are already `published` are not retracted for age.
    """
    if last_day is None:
        return None
    through = today - 1 if today - last_day <= CLOSED_DAYS else last_day
    if published is not None:
        through = max(through, min(published, last_day + CLOSED_DAYS))
    return through if through > last_day else None
