"""A logger's running totals, which grow until they are reset, as each row's own amount."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.files.notes import RecordError
from service.files.part import Values
from service.files.times import DAY_S

_HOUR_S = 3600
_MOST_JITTER = 0.25  # of all that a total rises: a level sensor also slips back a little
_CLIMBS_PER_RESET = 2.5  # amounts that follow the sun fall about as often as they climb
_FEWEST_CLIMBS = 3
_FEWEST_DAILY_CLIMBS = 15  # a few days' amounts can rise by chance
_STEADY_RAIN_S = 6 * _HOUR_S  # rain hardly ever goes on for longer without easing
_FEWEST_STEADY_ROWS = 4
# What no weather keeps up through the day and the night.
_MOST_PER_HOUR = {"rain_mm": 8.0, "pan_mm": 2.0, "sunshine_h": 1.0, "solar_mj_m2": 2.0}


class Tally:
    """A field's values, seen as a total. `clock_s` is their time, on which days begin at zero."""

    def __init__(self, values: Values, clock_s: NDArray[np.int64], midnight_s: int) -> None:
        self._values, self._clock_s = values, clock_s
        self._steps, self._gaps_s = np.diff(values), np.diff(clock_s)
        self._held = values[:-1] > 0
        self._resets = self._held & (values[1:] <= values[:-1] / 2)
        # A logger resets at a set time of day, and a glitch does not.
        times_s, counts = np.unique(clock_s[1:][self._resets] % DAY_S, return_counts=True)
        self._due, self._at_edge = np.zeros(len(values), bool), False
        self._lasts_until_midnight = False
        if len(counts):
            reset_s, step_s = times_s[counts.argmax()], np.median(self._gaps_s)
            self._at_edge = any((reset_s - edge) % DAY_S <= step_s for edge in (0, midnight_s))
            self._lasts_until_midnight = 0 < (reset_s - midnight_s) % DAY_S <= step_s
            if 2 * counts.max() > counts.sum() and (self._at_edge or counts.max() > 1):
                self._due = (clock_s % DAY_S == reset_s) & (step_s < DAY_S / 2)

    def is_running(self, name: str, where: str) -> bool:
        """Whether the values are a running total. If they could be either, this is refused."""
        kept = self._held & ~self._resets
        if not kept.any() or self._clock_s[-1] - self._clock_s[0] < DAY_S / 2:
            return False
        plain, doubtful = self._evidence(name, kept)
        if doubtful and not plain:
            raise RecordError(
                f"{where}: {name} stays up from row to row, as a running total does. If it is one, "
                f"add --amounts {name}=running. If each row has its own amount, add "
                f"--amounts {name}=own."
            )
        return bool(plain)

    def _evidence(self, name: str, kept: NDArray[np.bool_]) -> tuple[bool, bool]:
        """Whether they plainly are a total, and whether they may be. `kept` steps hold a value."""
        steps, step_s, on_time = self._steps, float(np.median(self._gaps_s)), bool(self._due.any())
        resets, climbs = int(self._resets.sum()), int(np.count_nonzero(kept & (steps > 0)))
        risen, slipped = float(steps[steps > 0].sum()), -float(steps[kept & (steps < 0)].sum())
        if slipped > _MOST_JITTER * risen:
            return False, False
        if step_s >= DAY_S / 2:
            return climbs >= _FEWEST_DAILY_CLIMBS * max(resets, 1) and not slipped, False
        most = _MOST_PER_HOUR.get(name, np.inf) * step_s / _HOUR_S
        too_large = not resets and bool(self._values.min() > most)
        if not risen:
            return False, too_large
        rows = int(kept.sum()) / max(resets, 1)  # for which a value lasts
        endless = rows * step_s >= (2 * DAY_S if resets else DAY_S)
        climbing = climbs >= max(_FEWEST_CLIMBS, _CLIMBS_PER_RESET * resets)
        if name != "rain_mm":
            to_midnight = on_time and rows >= 2 and self._lasts_until_midnight
            doubtful = too_large or to_midnight or (climbing and rows * step_s >= DAY_S / 2)
            return climbing and (on_time or endless), doubtful
        # A single shower never climbs, but stays until the reset.
        stays = on_time and rows >= (1 if resets > 2 and self._at_edge else 2)
        plain = stays and resets > 1 and (climbing or self._at_edge)
        plain = plain or (endless and (climbing or on_time or not resets))
        steady = rows >= _FEWEST_STEADY_ROWS and rows * step_s >= _STEADY_RAIN_S
        varied = len(np.unique(self._values[:-1][self._resets])) > 2
        unbroken = not resets and (climbing or bool(kept.all()))
        return plain, steady or unbroken or (stays and (self._at_edge or varied))

    def amounts(self, covered_s: NDArray[np.int64]) -> Values:
        """What each row added in the time that it covers. NaN where the total does not show it."""
        values, due = self._values, self._due
        resets = np.append(False, self._resets)
        # A day's first amount can hide its reset, by exceeding the total of the day before.
        daily = 2 * np.count_nonzero(resets & due) > np.count_nonzero(due[1:] & self._held)
        planned = due if daily else resets & due
        highest = pd.Series(values).groupby(np.cumsum(resets | planned)).cummax().to_numpy()
        amounts = np.diff(highest, prepend=np.nan if values[0] else 0)
        # Any other fall may be a glitch: its own row, or the one before, may be the wrong one.
        stray = resets & ~planned
        amounts[stray | np.append(False, stray[:-1]) | np.append(stray[1:], False)] = np.nan
        amounts[1:][self._gaps_s > covered_s[1:]] = np.nan
        return np.where(planned, values, amounts)
