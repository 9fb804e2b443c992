"""What multi-day totals add to the uncertainty of a sum."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.record.estimate import Flag, Source

Array = NDArray[np.float64]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]
Days = dict[str, NDArray[Any]]  # one station's estimates, column by column


class Totals:
    """A station's split days. `read` marks days with a usable reading; `variance` is in mm²."""

    def __init__(self, days: Days, read: Mask, variance: Array) -> None:
        self._split = split = days["source"] == Source.SPLIT
        self._total: Index = (np.cumsum(read) - read)[split]  # a day belongs to the next reading
        self._pan_mm, self._variance = days["pan_mm"][split], variance[split]
        inferred = self._over_total(days["flags"][split] & Flag.INFERRED_TOTAL) > 0
        self._doubt_mm = inferred * self._doubt(days["estimate_mm"][split], read[split])

    def variance_of_sums(self, period: Index) -> Array:
        """A *piece* is the part of a total in one period. Sharing errors cancel in a whole one."""
        period_of_day, periods = period[self._split], period[-1] + 1
        _, first, piece = np.unique(
            self._total * periods + period_of_day, return_index=True, return_inverse=True
        )
        inside = np.bincount(piece, self._variance)
        outside = self._over_total(self._variance)[first] - inside
        total_mm = self._over_total(self._pan_mm)[first]
        share = np.bincount(piece, self._pan_mm) / np.where(total_mm > 0, total_mm, 1)
        of_sharing = (1 - share) ** 2 * inside + share**2 * outside
        of_doubt = np.bincount(piece, self._doubt_mm) ** 2
        of_piece = (of_sharing + of_doubt) * (total_mm > 0)
        return np.bincount(period_of_day[first], of_piece, periods).astype(float)

    def _doubt(self, estimate_mm: Array, read: Mask) -> Array:
        """How each day would change if its total were one day's reading, weighted by the chance."""
        total_mm = self._over_total(self._pan_mm)

        def likelihood(covered: Mask | bool) -> Array:
            """That the reading is of these days, by Student's t with 4 degrees of freedom."""
            variance = self._over_total(self._variance * covered) + 1e-9
            error_mm = total_mm - self._over_total(estimate_mm * covered)
            return np.asarray((1 + error_mm**2 / variance / 4) ** -2.5 / np.sqrt(variance))

        one_day, all_days = likelihood(read), likelihood(True)
        change_mm = np.where(read, total_mm, estimate_mm) - self._pan_mm
        return np.asarray(change_mm * np.sqrt(one_day / (one_day + all_days)))

    def _over_total(self, values: NDArray[Any]) -> Array:
        """For each split day, the sum of `values` over the days of its total."""
        return np.bincount(self._total, values).astype(float)[self._total]
