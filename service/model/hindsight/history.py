"""A station's whole record, as the live model has cleaned it."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.model import parameters as p
from service.model.arrays import Floats, Structs
from service.model.channels import N_CHANNELS, SPREAD, TYPICAL
from service.model.forward import Output
from service.model.hindsight.imputation import fit_seasons, season_waves
from service.record.entries import join_rows
from service.record.estimate import Flag, Source


class History:
    """The live model's output for every day, followed by days about which nothing is known.

    Silent days count as the first of those, so that they change nothing about the other days.

    Attributes
    ----------
    day, resumes
        Breaks in the record take no room, so days jump where it resumes.
    """

    def __init__(self, facts: Structs, live: Output, n_blank: int) -> None:
        self.facts, self.live = facts, live
        self.n_days = n_days = int(np.count_nonzero(facts["flags"] & Flag.SILENT == 0))
        self.n_rows = min(len(facts), n_days + n_blank)
        day = live.rows["date"][:n_days].astype(np.int64)
        self.day = np.append(day, day[-1] + 1 + np.arange(n_blank))
        self.resumes = np.diff(self.day, prepend=day[0]) != 1
        self.latitude, self.elevation_m = live.weather[["latitude", "elevation_m"]][n_days - 1]

    def padded(self, values: NDArray[Any], blank: float = 0) -> NDArray[Any]:
        """A field of `facts` or of `live`, for each of `day`."""
        n_blank = len(self.day) - self.n_days
        return np.append(values[: self.n_days], np.full(n_blank, blank, values.dtype))

    def rows_with(self, **fields: NDArray[Any]) -> Structs:
        """A copy of the live rows with these fields replaced, but for edits of silent days."""
        rows, silent = self._replaced(self.live.rows, fields), slice(self.n_days, self.n_rows)
        live = self.live.rows[silent]
        rows["flags"][silent] = live["flags"]
        rows[silent][live["source"] == Source.EDITED] = live[live["source"] == Source.EDITED]
        return rows

    def weather_with(self, **fields: NDArray[Any]) -> Structs:
        return self._replaced(self.live.weather, fields)

    def _replaced(self, live: Structs, fields: dict[str, NDArray[Any]]) -> Structs:
        final = join_rows([live[: self.n_rows]])
        for name, values in fields.items():
            final[name] = values[: self.n_rows]
        return final

    @cached_property
    def channels(self) -> Floats:
        """A row for each channel and `x_` channel, in standard units; NaN if missing or failed."""
        measured = self.live.measured[: self.n_days]
        channels = np.full((measured.shape[1], len(self.day)), np.nan)
        channels[:N_CHANNELS, : self.n_days] = ((measured[:, :N_CHANNELS] - TYPICAL) / SPREAD).T
        for extra in range(N_CHANNELS, len(channels)):
            channels[extra, : self.n_days] = _standard_extra(measured[:, extra])
        return channels

    @cached_property
    def waves(self) -> Floats:
        return season_waves(self.day)

    @cached_property
    def seasons(self) -> Floats:
        """Times `waves`, each channel's usual value."""
        return fit_seasons(self.channels, self.waves, self.latitude)


def _standard_extra(values: Floats) -> Floats:
    # The live model lets an `x_` channel's first values pass unchecked, so they set no scale.
    known = values[~np.isnan(values)]
    checked = known[int(p.EXTRA_WARM_UP_DAYS) :]
    if len(checked) < p.EXTRA_WARM_UP_DAYS or not np.ptp(checked):
        return np.full(len(values), np.nan)
    distance = (values - checked.mean()) / checked.std()
    clipped = distance.clip(-p.EXTRA_CLIP_SD, p.EXTRA_CLIP_SD)
    return np.where(np.abs(distance) < p.EXTRA_WILD_SD, clipped, np.nan)
