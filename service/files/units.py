"""The units that each field may come in."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.record.reading import FIELDS


class Unit(NamedTuple):
    """Gives panfill's own unit as `value * scale + offset`."""

    name: str
    scale: float = 1.0
    offset: float = 0.0

    def convert(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if (self.scale, self.offset) == (1, 0):
            return values
        # Rounding makes 43 tenths the very number that 4.3 is.
        return np.round(values * self.scale + self.offset, 6)


PER_MONTH = Unit("mm/month")  # its scale is each month's own

# The first unit of each kind is panfill's own.
_TEMPERATURE = (Unit("C"), Unit("F", 5 / 9, -160 / 9), Unit("K", 1, -273.15))
_HUMIDITY = (Unit("%"), Unit("fraction", 100))
_DEPTH = (Unit("mm"), Unit("cm", 10), Unit("in", 25.4), PER_MONTH)
_LENGTH = (Unit("m"), Unit("ft", 0.3048))
_SPEED = (
    Unit("m/s"),
    Unit("km/h", 1 / 3.6),
    Unit("knots", 1.852 / 3.6),
    Unit("mph", 0.44704),
    Unit("km/day", 1 / 86.4),
    Unit("miles/day", 0.44704 / 24),
)
_RADIATION = (
    Unit("MJ/m2"),
    Unit("W/m2", 0.0864),
    Unit("langleys", 0.04184),
    Unit("kWh/m2", 3.6),
    Unit("J/cm2", 0.01),
    Unit("kJ/m2", 0.001),
)

# A table may hold these in place of humidity, and of the wind on each of several days.
VALUE_FIELDS = (*FIELDS, "dewpoint_c", "vapour_kpa", "wind_total_ms", "wind_days")
UNSTATED = "?"  # a unit that the user has yet to give

UNITS: dict[str, tuple[Unit, ...]] = {
    **dict.fromkeys(("tmax_c", "tmin_c", "tmean_c", "dewpoint_c"), _TEMPERATURE),
    **dict.fromkeys(("rh_pct", "rh_max_pct", "rh_min_pct"), _HUMIDITY),
    "vapour_kpa": (Unit("kPa"), Unit("hPa", 0.1), Unit("Pa", 0.001), Unit("mmHg", 0.133322)),
    **dict.fromkeys(("wind_ms", "wind_total_ms"), _SPEED),
    "sunshine_h": (Unit("h"), Unit("min", 1 / 60)),
    "solar_mj_m2": _RADIATION,
    **dict.fromkeys(("rain_mm", "pan_mm"), _DEPTH),
    **dict.fromkeys(("elevation_m", "wind_height_m"), _LENGTH),
}

_SPELLINGS = {
    "c": "celsius oc",
    "f": "fahrenheit",
    "k": "kelvin",
    "%": "pct percent",
    "mm": "mm/day mm/d millimetres millimeters",
    "in": "inch inches in/day",
    "ft": "feet",
    "m/s": "ms ms-1 m/sec mps",
    "km/h": "kmh kph kmph km/hr kmh-1",
    "knots": "knot kn kt kts",
    "km/day": "km km/d",
    "miles/day": "miles mi mi/day",
    "h": "hours hr hrs",
    "min": "minutes",
    "mj/m2": "mj mjm2 mjm-2 mj/m2/day mj/m2/d",
    "w/m2": "wm-2",
    "langleys": "langley ly ly/day cal/cm2",
    "hpa": "mb mbar",
}
_NAMES = {other: name for name, others in _SPELLINGS.items() for other in others.split()}
_FRACTIONS = {"tenths": 0.1, "0.1": 0.1, "hundredths": 0.01, "0.01": 0.01}
_FRACTION = re.compile(r"(tenths|hundredths|0\.0?1)(?:of(?:an?)?)?(.*)")


def find_unit(name: str, text: str) -> Unit | None:
    """The unit that `text` spells for field `name`, such as `°F`, `tenths` or `0.01 in`."""
    # An extra channel can be of any kind.
    units = UNITS.get(name) or (*_SPEED, *_TEMPERATURE, *_HUMIDITY, *_DEPTH[:3], *_RADIATION)
    plain = re.sub(r"[\s°^]|deg(rees?)?", "", unicodedata.normalize("NFKC", text).casefold())
    if match := _FRACTION.fullmatch(plain):
        whole = find_unit(name, match[2]) if match[2] else units[0]
        if whole is None or whole is PER_MONTH:
            return None
        return Unit(text, whole.scale * _FRACTIONS[match[1]], whole.offset)
    plain = _NAMES.get(plain, plain)
    return next((unit for unit in units if unit.name.casefold() == plain), None)


def unit_choices(name: str) -> str:
    return ", ".join([*(unit.name for unit in UNITS.get(name, ())), "tenths"])
