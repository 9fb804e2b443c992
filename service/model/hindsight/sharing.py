"""Readings, and the days that each of them covers."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from service.model.arrays import Floats
from service.model.hindsight.smoother import Fit, Index, Observations

_LEAST_SHARE_MM = 1e-6  # so that a total of days that are all fitted at zero can be shared


class Totals(NamedTuple):
    """Readings of one or more days, each from the index `first` to `last`.

    They stand in order of date, with the months' totals after all others.
    """

    first: Index
    last: Index
    total_mm: Floats

    @property
    def n_days(self) -> Index:
        return self.last - self.first + 1

    def take(self, which: NDArray[Any]) -> Self:
        return type(self)(self.first[which], self.last[which], self.total_mm[which])

    def sums(self, values: NDArray[Any]) -> Floats:
        """Of daily values, over each total's days."""
        running: Floats = np.append(0.0, values.cumsum())
        return running[self.last + 1] - running[self.first]

    def expect(self, fit: Fit) -> tuple[Floats, Floats]:
        """Each total's estimate and its variance. Its days share the state's errors."""
        own_mm2 = self.sums(fit.noise_mm2 + fit.guessed_mm2)
        return self.sums(fit.fitted_mm), own_mm2 + self.sums(np.sqrt(fit.state_mm2)) ** 2


def share(totals: Totals, fitted_mm: Floats, variance: Floats) -> tuple[Observations, Floats]:
    """Give each day to a total, and its share of it. Days without one keep `fitted_mm`.

    A day belongs to the first total that covers it. A later one keeps what remains, if anything.
    """
    owner, total_mm = np.full(len(fitted_mm), -1), totals.total_mm.copy()
    overlaps = totals.first <= np.maximum.accumulate(np.append(-1, totals.last))[:-1]
    apart = np.flatnonzero(~overlaps)
    n_days = totals.n_days[apart]
    starts = n_days.cumsum() - n_days
    days = np.arange(n_days.sum()) + (totals.first[apart] - starts).repeat(n_days)
    owner[days], pan_mm = apart.repeat(n_days), fitted_mm.copy()
    pan_mm[days] = _shares(total_mm[apart], n_days, fitted_mm[days], variance[days])
    for total in np.flatnonzero(overlaps):
        days = np.arange(totals.first[total], totals.last[total] + 1)
        taken, days = days[owner[days] >= 0], days[owner[days] < 0]
        total_mm[total] = max(total_mm[total] - pan_mm[taken].sum(), 0)
        if len(days):
            left_mm, n_days = total_mm[[total]], np.array([len(days)])
            owner[days] = total
            pan_mm[days] = _shares(left_mm, n_days, fitted_mm[days], variance[days])
    return Observations(total_mm, owner), pan_mm


def _shares(total_mm: Floats, n_days: Index, fitted_mm: Floats, variance: Floats) -> Floats:
    """The days' conditional means given their sum, rounded so that the sum is kept exactly."""
    total = np.arange(len(n_days)).repeat(n_days)
    surplus = (total_mm - np.bincount(total, fitted_mm)) / np.bincount(total, variance)
    weight = np.maximum(fitted_mm + variance * surplus[total], _LEAST_SHARE_MM)
    running = (weight / np.bincount(total, weight)[total]).cumsum() - total
    starts = n_days.cumsum() - n_days
    running[starts + n_days - 1] = 1.0
    thousandths = np.rint(1000 * (running.clip(0, 1) * total_mm[total]))
    shares: Floats = np.diff(thousandths, prepend=0.0)
    shares[starts] = thousandths[starts]
    return shares / 1000
