"""A record as the model takes it: every calendar day in order, merged and edited."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.record.reading import WEATHER_FIELDS


class Site(NamedTuple):
    """The facts that hold for a station's whole record."""

    latitude: float = math.nan
    longitude: float = math.nan
    elevation_m: float = 0.0


class Action(enum.IntEnum):
    """What the edit in force on a day says of its value."""

    NONE = 0
    REJECT = 1
    ACCEPT = 2
    SET = 3
    ADJUST = 4


DAY = np.dtype(
    [
        ("observed_mm", "f8"),  # the reading as received; NaN without one
        ("replaced_mm", "f8"),  # the first reading, if a later one replaced or withdrew it
        ("month_mm", "f8"),  # on a month's last day, its total from a monthly row; otherwise NaN
        ("carried_mm", "f8"),  # a fill carried over from format 1; otherwise NaN
        ("edit_value", "f8"),  # of a SET or ADJUST edit of the pan; NaN if it has none
        ("month_value", "f8"),  # the same for `month_mm`
        ("wind_height_m", "f8"),
        ("accepted", "u8"),  # a bit for each weather column whose value an edit accepts or sets
        ("monthly", "u8"),  # a bit for each weather column whose value is its month's mean
        ("flags", "u4"),  # those that the record decides, such as CORRECTED and SERVICED
        ("pan_days", "u2"),  # as stated; 0 if it was not
        ("action", "u1"),  # the `Action` on the pan. Edits of weather are already applied.
        ("month_action", "u1"),  # the `Action` on `month_mm`
    ],
    align=True,
)


class Days(NamedTuple):
    """An unbroken run of one station's days.

    Attributes
    ----------
    first_day
        In days since 1970-01-01.
    facts
        A `DAY` for each day.
    weather
        A row for each day: `WEATHER_FIELDS`, then the station's `x_` channels. NaN is missing.
    """

    first_day: int
    facts: NDArray[np.void]
    weather: NDArray[np.float64]

    @classmethod
    def blank(cls, first_day: int, n_days: int, n_extras: int = 0) -> Days:
        """Days about which nothing is known."""
        weather = np.full((n_days, len(WEATHER_FIELDS) + n_extras), np.nan)
        return cls(first_day, _BLANK_DAY.repeat(n_days), weather)


_BLANK_DAY = np.array([(*[math.nan] * 6, 2.0, 0, 0, 0, 0, Action.NONE, Action.NONE)], DAY)
