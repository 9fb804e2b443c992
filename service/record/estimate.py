"""The fields of an estimate, as the model gives them.

An *estimates table* is a DataFrame with a categorical `station` and the fields of `ESTIMATE`, one
row per station and day, sorted by both. `source` and `flags` stay integers until they are
shown or written.
"""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd


class Source(enum.IntEnum):
    """Where a day's `pan_mm` came from."""

    OBSERVED = 0
    SPLIT = 1
    ESTIMATED = 2
    SEASONAL = 3
    EXTRAPOLATED = 4
    NEIGHBOURS = 5
    EDITED = 6


class Flag(enum.IntEnum):
    """The bits of `flags`."""

    DRIFT_UP = 1
    DRIFT_DOWN = 2
    SHIFTED = 4
    SUSPECT = 8
    STUCK = 16
    INFERRED_TOTAL = 32
    CORRECTED = 128
    UNCALIBRATED = 256
    BAD_WEATHER = 512
    UNCONFIRMED = 1024
    SERVICED = 2048
    UNUSUAL = 4096
    EDITED = 8192
    AMBIGUOUS = 16384
    SILENT = 32768
    CARRIED = 65536


def flag_names(flags: int) -> list[str]:
    """The names of the bits that are set, as users see them."""
    return [flag.name.lower() for flag in Flag if flags & flag]


# Millimetres are rounded to three decimals, so they cross JSON and CSV unchanged.
ESTIMATE = np.dtype(
    [
        ("date", "M8[D]"),
        ("observed_mm", "f8"),  # NaN without a reading
        ("pan_mm", "f8"),
        ("source", "u1"),
        ("estimate_mm", "f8"),
        ("lower_mm", "f8"),
        ("upper_mm", "f8"),
        ("flags", "u4"),
        ("pan_days", "u2"),  # days that the reading covers; 0 without one
        ("expected_mm", "f8"),  # at the pan's accepted level
        ("shift_pct", "f8"),  # how far the pan has moved from that level; NaN unless shifted
        ("shift_start", "M8[D]"),  # about when it moved; NaT unless shifted
        ("rules", "u2"),
        ("pan_lower_mm", "f8"),  # the 90 % interval of `pan_mm`
        ("pan_upper_mm", "f8"),
        ("adjusted_mm", "f8"),  # what a sound pan would have read
        ("replaced_mm", "f8"),  # the first reading, if a later one replaced or withdrew it
    ],
    align=True,
)


def is_scored(days: NDArray[np.void] | pd.DataFrame) -> NDArray[np.bool_]:
    """The days that models are judged on: with a sound one-day reading and the model's estimate."""
    return np.asarray((days["source"] == Source.OBSERVED.value) & ~np.isnan(days["expected_mm"]))


# The weather behind an estimate, cleaned and with gaps imputed.
WEATHER_USED = np.dtype(
    [
        ("tmax_c", "f8"),
        ("tmin_c", "f8"),
        ("rh_pct", "f8"),
        ("vapour_kpa", "f8"),
        ("wind_ms", "f8"),  # at 2 m
        ("solar_mj_m2", "f8"),
        ("rain_mm", "f8"),
        ("top_solar_mj_m2", "f8"),  # above the atmosphere
        ("daylight_h", "f8"),
        ("latitude", "f8"),
        ("elevation_m", "f8"),
    ]
)
