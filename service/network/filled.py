"""One station's filled record."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from service.model.spells import Spell
from service.record.days import Site

if TYPE_CHECKING:  # to write a series needs no model
    from service.model.sensor_faults import SensorFault


@dataclass(frozen=True, eq=False)
class Filled:
    """A station's series, and what a reviewer needs to know about it.

    Attributes
    ----------
    rows, weather
        An `ESTIMATE` and a `WEATHER_USED` for each day.
    live
        The rows of the live series, which `rows` are too if that was asked for.
    rules
        The model as IF-THEN text.
    donors
        The stations that served this one, the most useful first.
    month_covariance
        Of the filling errors of monthly sums, in mm². It has a row for each month from the first
        to the last, and a column for the same month and for each of the next eleven. A live
        series has none.
    other_mm
        Each day's value had doubtful readings been judged the other way. Sums' intervals hold it.
    ambiguous
        Whether even the whole record cannot tell its totals from single days.
    """

    name: str
    site: Site
    rows: NDArray[np.void]
    weather: NDArray[np.void]
    live: NDArray[np.void] | None = None
    rules: tuple[str, ...] = ()
    donors: tuple[str, ...] = ()
    sensor_faults: tuple[SensorFault, ...] = ()
    spells: tuple[Spell, ...] = ()
    month_covariance: NDArray[np.float64] | None = None
    other_mm: NDArray[np.float64] | None = None
    ambiguous: bool = False
