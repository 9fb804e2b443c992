"""A station's drift alarms, read back from the flags of its estimates."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from service.record.estimate import Flag
from service.web.series import Days
from service.web.words import long_date

_DRIFT = Flag.DRIFT_UP | Flag.DRIFT_DOWN


@dataclass(frozen=True)
class Alarm:
    """A spell in which the pan read high or low.

    Attributes
    ----------
    raised
        The day of the alarm.
    since
        About when the pan moved, which is earlier.
    ended
        The day the pan returned, was serviced or raised its next alarm; None while it lasts.
    """

    raised: date
    since: date
    ended: date | None
    shift_pct: float

    def words(self) -> str:
        """What the pan did, to follow a subject: "has read 18 % high since about 3 March 2024"."""
        amount = f"{abs(self.shift_pct):.0f} % {'high' if self.shift_pct > 0 else 'low'}"
        if self.ended is None:
            return f"has read {amount} since about {long_date(self.since)}"
        return f"read {amount} from about {long_date(self.since)} to {long_date(self.ended)}"

    def view(self, station: str) -> dict[str, Any]:
        """The alarm as the page takes it."""
        return {"station": station, "words": self.words(), **vars(self)}


def find_alarms(days: Days) -> list[Alarm]:
    """The alarms in a station's days, oldest first."""
    flags = days["flags"] & (_DRIFT | Flag.SHIFTED)
    before = np.concatenate([np.zeros(1, flags.dtype), flags[:-1]])
    starts = np.flatnonzero((flags & ~before & _DRIFT != 0) | ((flags != 0) & (before == 0)))
    clears = np.flatnonzero((flags == 0) & (before != 0))
    bounds = np.sort(np.concatenate([starts, clears, [len(days)]]))
    alarms = []
    for start, stop in zip(starts, bounds[np.searchsorted(bounds, starts) + 1], strict=True):
        spell = days[start:stop]
        measured = spell[~np.isnan(spell["shift_pct"])]
        if len(measured):
            lasts = stop == len(days)
            # A shift fades as it ends, so the last figure would understate one that is over.
            shift_pct = measured["shift_pct"][-1] if lasts else np.median(measured["shift_pct"])
            alarms.append(
                Alarm(
                    raised=spell["date"][0].item(),
                    since=measured["shift_start"][-1].item(),
                    ended=None if lasts else days["date"][stop].item(),
                    shift_pct=float(shift_pct),
                )
            )
    return alarms
