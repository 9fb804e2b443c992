"""The live model: a forward pass over a station's days."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from service.engine.history import History
from service.engine.station import Station
from service.model.settings import Settings
from service.record.days import Days, Site
from service.record.estimate import Flag
from service.record.reading import Readings


class Output(NamedTuple):
    """An `ESTIMATE` and a `WEATHER_USED` for each of a run of days."""

    rows: NDArray[np.void]
    weather: NDArray[np.void]


class Model:
    """One station's model. Its output does not depend on how its days are divided among calls."""

    def __init__(self, settings: Settings, site: Site, extras: tuple[str, ...] = ()) -> None:
        self.settings, self.site, self.extras = settings, site, extras
        self._engine = Station(settings)

    def run(self, days: Days) -> Output:
        """Estimate and learn days that come after all those so far.

        The output starts at the earliest day that these revise, as a total does its days, and is
        unbroken from there. Days that are skipped between calls are a break, and get no rows.
        """
        facts, n_days = days.facts, len(days.facts)
        stated = np.where(facts["pan_days"] > 0, facts["pan_days"], np.nan)
        serviced = np.where(facts["flags"] & Flag.SERVICED, 1.0, np.nan)
        pan = [facts["observed_mm"], stated, serviced]
        site = [*(np.full(n_days, fact) for fact in self.site), facts["wind_height_m"]]
        values = np.column_stack([days.weather[:, :10], *pan, *site, days.weather[:, 10:]])
        dates = days.first_day + np.arange(n_days)
        rows, weather = self._engine.process_with_weather(Readings(dates, values, self.extras))
        history = History()
        history.add(rows)
        _, last = np.unique(rows["date"][::-1], return_index=True)
        rows, weather = history.days(), weather[::-1][last]
        rows["pan_lower_mm"] = np.where(rows["source"], rows["lower_mm"], rows["pan_mm"])
        rows["pan_upper_mm"] = np.where(rows["source"], rows["upper_mm"], rows["pan_mm"])
        rows["adjusted_mm"] = rows["pan_mm"]
        rows["replaced_mm"][-n_days:] = facts["replaced_mm"]
        rows["flags"][-n_days:] |= facts["flags"]
        return Output(rows, weather)

    def copy(self) -> Self:
        """A checkpoint, which nothing done to this model changes."""
        twin = type(self)(self.settings, self.site, self.extras)
        twin._engine = Station.from_bytes(self._engine.to_bytes())
        return twin

    def rules(self) -> list[str]:
        """The model as IF-THEN text, in the units of the weather."""
        return self._engine.rules()
