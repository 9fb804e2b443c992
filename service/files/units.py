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
    statistic: str = ""  # that makes a day of shorter rows, if not the field's usual one

    def convert(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if (self.scale, self.offset) == (1, 0):
            return values
        # Rounding makes 43 tenths the very number that 4.3 is.
        return np.round(values * self.scale + self.offset, 6)


PER_MONTH = Unit("mm/month")  # its scale is each month's own

# The first unit of each kind is panfill's own.
_TEMPERATURE = (Unit("C"), Unit("F", 5 / 9, -160 / 9), Unit("K", 1, -273.15))
_HUMIDITY = (Unit("%"), Unit("fraction", 100))
_DEPTH = (Unit("mm"), Unit("cm", 10), Unit("in", 25.4), PER_MONTH, Unit("mm/h", 24, 0, "rate"))
_LENGTH = (Unit("m"), Unit("ft", 0.3048))
_SPEED = (
    Unit("m/s"),
    Unit("km/h", 1 / 3.6),
    Unit("knots", 1.852 / 3.6),
    Unit("mph", 0.44704),
    Unit("km/day", 1 / 86.4),
    Unit("miles/day", 0.44704 / 24),
    Unit("km", 1 / 86.4, 0, "sum"),
    Unit("miles", 0.44704 / 24, 0, "sum"),
)
_RADIATION = (
    Unit("MJ/m2"),
    Unit("W/m2", 0.0864, 0, "rate"),
    Unit("kW/m2", 86.4, 0, "rate"),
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
    "sunshine_h": (Unit("h"), Unit("min", 1 / 60), Unit("seconds", 1 / 3600)),
    "solar_mj_m2": _RADIATION,
    **dict.fromkeys(("rain_mm", "pan_mm"), _DEPTH),
    **dict.fromkeys(("elevation_m", "wind_height_m"), _LENGTH),
}

_SPELLINGS = {
    "c": "celsius oc ℃",
    "f": "fahrenheit",
    "k": "kelvin",
    "%": "pct percent",
    "mm": "mm/day mm/d mm/24h mm/dia mm/día mm/jour mm/j mm/tag mm/dag millimetres millimeters",
    "mm/h": "mm/hr mm/hour",
    "in": "inch inches pulgadas in/day in/d",
    "ft": "feet",
    "m/s": "ms-1 m/sec mps meters/second metres/second м/с",  # noqa: RUF001
    "km/h": "kph kmph km/hr km/hour kmh-1 kilometers/hour kilometres/hour km/hora km/u км/ч",
    "knots": "knot kn kt kts nudos nós noeuds nœuds knoten",
    "mph": "miles/hour miles/h mi/h mi/hr",
    "km/day": "km/d km/dia km/día km/jour km/tag kmd-1 kmday-1 km/24h",
    "miles/day": "mi/day mi/d mpd",
    "miles": "mi",
    "h": "hours hr hrs h/day hr/day hours/day",
    "min": "minutes",
    "mj/m2": "mj mjm-2 mj/m2/day mj/m2/d mjm-2d-1 mj/m*m",
    "w/m2": "wm-2",
    "kwh/m2": "kwh/m2/day kwhm-2",
    "langleys": "langley ly ly/day cal/cm2 cal/cm2/day",
    "hpa": "mb mbar",
}
_NAMES = {
    other.replace("/", ""): name.replace("/", "")
    for name, others in _SPELLINGS.items()
    for other in others.split()
}
_FRACTIONS = {"tenths": 0.1, "0.1": 0.1, "110": 0.1, "hundredths": 0.01, "0.01": 0.01, "1100": 0.01}
_FRACTION = re.compile(r"(tenths|hundredths|0\.0?1(?!\d)|1100?(?=[a-z]))(?:of(?:an?)?)?(.*)")
_LONGEST_SPELLING = 4  # words, as in `tenths of degrees F`


def find_unit(name: str, text: str) -> Unit | None:
    """The unit that `text` spells for field `name`, such as `°F`, `tenths` or `0.01 in`."""
    # An extra channel can be of any kind.
    units = UNITS.get(name) or (*_SPEED, *_TEMPERATURE, *_HUMIDITY, *_DEPTH[:3], *_RADIATION)
    plain = unicodedata.normalize("NFKC", text).casefold()
    plain = re.sub(r"\bper\b|[\s°^/]|deg(rees?)?", "", plain)
    if match := _FRACTION.fullmatch(plain):
        whole = find_unit(name, match[2]) if match[2] else units[0]
        if whole is None or whole is PER_MONTH:
            return None
        return whole._replace(name=text, scale=whole.scale * _FRACTIONS[match[1]])
    plain = _NAMES.get(plain, plain)
    return next((unit for unit in units if unit.name.casefold().replace("/", "") == plain), None)


def unit_within(name: str, text: str) -> Unit | None:
    """The longest spelling of a unit in a column's name, such as `Wind km/h 10m`."""
    text = re.sub(r"(?i)(?<![a-z])in\. ", "inch ", text)
    text = re.sub(r"(?<!\d)[.·-](?=[^\W\d])|-?\b\d\d?m\b(?![/ ]?s)", " ", text)
    # `In` is a unit only at the end of a name or of a bracket.
    text = re.sub(r"(?i)(?<![a-z])in[ _]+(?=\w)", " ", text)
    words = re.findall(r"%|[^\s_,;:@()\[\]°%]+", text)
    for length in range(_LONGEST_SPELLING, 0, -1):
        for end in range(len(words), length - 1, -1):
            spelling = " ".join(words[end - length : end])
            if not spelling.replace(".", "").isdecimal() and (unit := find_unit(name, spelling)):
                return unit
    return None


def unit_choices(name: str) -> str:
    return ", ".join([*(unit.name for unit in UNITS.get(name, ())), "tenths"])
