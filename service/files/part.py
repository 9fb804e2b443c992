"""Dated values in panfill's units, which still know the line that each came from."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.files.dates import Dates
from service.files.names import identity
from service.files.options import Layout

Values = NDArray[np.float64]

UTC_OFFSET = "utc_offset_s"  # among the values of rows within a day; NaN if their times give none


@dataclass(frozen=True)
class Part:
    """Rows of one sheet. Several may hold the same station and day.

    Attributes
    ----------
    stations
        Indexes into `names`.
    monthly
        Whether the rows are months, dated by their first days.
    sub_daily
        For rows within a day, what the user said of days. `dates` are then times, and a field's
        name is followed by its statistic where the unit decides that: `solar_mj_m2 rate`.
    """

    origin: str
    line_word: str
    names: list[str]
    stations: NDArray[np.integer]
    dates: Dates
    lines: NDArray[np.int64]
    values: dict[str, Values]
    monthly: bool = False
    sub_daily: Layout | None = None

    def where(self, rows: NDArray[np.bool_]) -> Part:
        return self if rows.all() else self._take(rows)

    def _take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Part:
        values = {name: column[rows] for name, column in self.values.items()}
        stations, dates, lines = self.stations[rows], self.dates[rows], self.lines[rows]
        return replace(self, stations=stations, dates=dates, lines=lines, values=values)

    def by_station(self) -> Iterator[Part]:
        if len(self.names) == 1 and len(self.dates):
            yield self
            return
        for index, rows in pd.Series(self.stations).groupby(self.stations).indices.items():
            own = self._take(np.asarray(rows))
            yield replace(own, names=[self.names[cast(int, index)]], stations=0 * own.stations)

    def of_stations(self, identities: Collection[str]) -> Part:
        wanted = np.array([identity(name) in identities for name in self.names])
        return self if wanted.all() else self.where(wanted[self.stations])
