"""The fields of a reading, and their limits.

A *readings table* is a DataFrame with `station` (text), `date` (datetime64) and, as floats, any
of `FIELDS` and any `x_` columns. NaN means missing. It may also have `donors` (names separated by
semicolons) and `monthly` (true where a row holds the daily means of the month that it starts).
"""

from __future__ import annotations

import datetime as dt

WEATHER_FIELDS = (
    "tmax_c",
    "tmin_c",
    "tmean_c",
    "rh_pct",
    "rh_max_pct",
    "rh_min_pct",
    "wind_ms",
    "sunshine_h",
    "solar_mj_m2",
    "rain_mm",
)
PAN_FIELDS = ("pan_mm", "pan_days", "pan_serviced")
SITE_FIELDS = ("latitude", "longitude", "elevation_m", "wind_height_m")
FIELDS = WEATHER_FIELDS + PAN_FIELDS + SITE_FIELDS

EXTRA_PREFIX = "x_"
MAX_EXTRAS = 32  # per station: the cost of a day grows with the square of this
MAX_NAME_LENGTH = 200  # of a station or an extra channel
MAX_DONORS = 32
MAX_DONORS_LENGTH = 500  # of all their names together
MAX_PAN_DAYS = 366
MAX_MAGNITUDE = 1e12  # no instrument reads more, and the square of this still fits a float32
EARLIEST_DATE = "1800-01-01"
FUTURE_DAYS = 2  # time zones and clock skew put an honest date this far ahead

# Weather outside these is impossible, and is treated as missing.
WEATHER_RANGES = {
    **dict.fromkeys(("tmax_c", "tmin_c", "tmean_c"), (-90.0, 60.0)),
    **dict.fromkeys(("rh_pct", "rh_max_pct", "rh_min_pct"), (0.0, 105.0)),
    "wind_ms": (0.0, 50.0),
    "sunshine_h": (0.0, 24.0),
    "solar_mj_m2": (0.0, 50.0),
    "rain_mm": (0.0, 1900.0),
}
SITE_RANGES = {
    "latitude": (-90.0, 90.0),
    "longitude": (-180.0, 360.0),
    "elevation_m": (-500.0, 9000.0),
    "wind_height_m": (0.1, 100.0),
}

_EPOCH = dt.date(1970, 1, 1)


def day_of(date: dt.date) -> int:
    """A date as days since 1970-01-01, which is how arrays hold it."""
    return (date - _EPOCH).days


def date_of(day: int) -> dt.date:
    return _EPOCH + dt.timedelta(day)
