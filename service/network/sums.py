"""The totals that people report: each month's, water year's and calendar year's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.errors import PanfillError
from service.model.arrays import Floats
from service.model.hindsight.sum_errors import of_live_rows
from service.model.parameters import Z_90
from service.network.filled import Filled
from service.record.estimate import Flag, Source

_SumColumns = dict[str, NDArray[Any]]

_LARGEST_COEFFICIENT = 3.0  # a deep lake in autumn can lose twice as much as a pan
_SHARES = [f"{source.name.lower()}_share" for source in Source]
COLUMNS = [
    *("station", "period", "start", "end", "days", "complete", "pan_mm", "lower_mm", "upper_mm"),
    *_SHARES[: Source.NEIGHBOURS],
    "shifted_days",
    *_SHARES[Source.NEIGHBOURS :],
    *("adjusted_mm", "adjusted_lower_mm", "adjusted_upper_mm"),
]
LAKE_COLUMNS = [
    *("lake_mm", "lake_lower_mm", "lake_upper_mm"),
    *("lake_adjusted_mm", "lake_adjusted_lower_mm", "lake_adjusted_upper_mm"),
]


def period_sums(
    filled: Filled | Iterable[Filled],
    water_year_start: int = 10,
    pan_coefficient: float | Sequence[float] | None = None,
) -> pd.DataFrame:
    """Sum each station's months, then its water years, then its calendar years.

    A period that the record covers only in part is not `complete`, and its sum is that of the
    `days` covered. An interval bounds what the pan would have summed to had it been read every
    day, nine times in ten: it covers filling alone, and not the pan's own error. Shares are of the
    millimetres. A `pan_coefficient`, one or twelve from January on, adds `LAKE_COLUMNS`.
    """
    if water_year_start not in range(1, 13):
        raise PanfillError(f"a water year starts in a month from 1 to 12, not {water_year_start}")
    coefficients = None if pan_coefficient is None else monthly_coefficients(pan_coefficient)
    names = COLUMNS if coefficients is None else COLUMNS + LAKE_COLUMNS
    periods = (("month", 1, 1), ("water_year", 12, water_year_start), ("calendar_year", 12, 1))
    parts = []
    for station in [filled] if isinstance(filled, Filled) else filled:
        if len(station.rows):
            months = _Months(station)
            parts += [months.sums(*period, coefficients) for period in periods]
    if not parts:
        return pd.DataFrame(columns=names)
    table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in names})
    return table[table["days"] > 0].reset_index(drop=True)


def monthly_coefficients(pan_coefficient: float | Sequence[float]) -> Floats:
    """Lake over pan evaporation for each calendar month, from one value or twelve."""
    try:
        values = np.broadcast_to(np.asarray(pan_coefficient, float), 12)
    except (TypeError, ValueError):
        raise PanfillError(
            f"a pan coefficient is one number, or twelve from January on, not {pan_coefficient}"
        ) from None
    for value in values:
        if not 0 < value <= _LARGEST_COEFFICIENT:
            raise PanfillError(
                f"a pan coefficient is above 0 and at most {_LARGEST_COEFFICIENT:g}, "
                f"such as 0.7, not {value:g}"
            )
    return values


class _Months:
    """A station's monthly sums and their errors, from which every longer period's follow."""

    def __init__(self, filled: Filled) -> None:
        rows, self._name = filled.rows, filled.name
        month = rows["date"].astype("M8[M]")
        self._month = np.arange(month[0], month[-1] + 1).astype(int)
        place = (month - month[0]).astype(int)

        def by_month(values: NDArray[Any]) -> Floats:
            return np.bincount(place, values).astype(float)

        pan_mm, adjusted_mm = rows["pan_mm"], rows["adjusted_mm"]
        observed = rows["source"] == Source.OBSERVED
        certain = observed & (rows["flags"] & Flag.AMBIGUOUS == 0)
        self._pan_mm, self._adjusted_mm = by_month(pan_mm), by_month(adjusted_mm)
        self._certain_mm = by_month(pan_mm * certain)
        self._unadjusted_mm = by_month(pan_mm * (certain & (pan_mm == adjusted_mm)))
        self._source_mm = [by_month(pan_mm * (rows["source"] == source)) for source in Source]
        self._source_days = [by_month(rows["source"] == source) for source in Source]
        self._shifted_days = by_month(rows["flags"] & Flag.SHIFTED > 0)
        self._other_mm = by_month(pan_mm if filled.other_mm is None else filled.other_mm)
        covariance = filled.month_covariance
        self._covariance = of_live_rows(rows, place) if covariance is None else covariance
        # An error in a spell's size is common to all of its days.
        self._spell_sd_mm = [
            by_month(adjusted_mm * (rows["date"] >= spell.first) * (rows["date"] <= spell.last))
            * (spell.size_sd_pct / (100 + spell.size_pct))
            for spell in filled.spells
            if spell.kind == "spell" and spell.status == "unreviewed"
        ]

    def sums(
        self, name: str, n_months: int, first: int, coefficients: Floats | None
    ) -> _SumColumns:
        """Over periods of `n_months`, of which one starts in the calendar month `first`."""
        starts, period = np.unique(
            self._month - (self._month - first + 1) % n_months, return_inverse=True
        )
        start, after = ((starts + n).astype("M8[M]").astype("M8[D]") for n in (0, n_months))
        source_mm = np.array([np.bincount(period, mm) for mm in self._source_mm])
        source_days = np.array([np.bincount(period, days) for days in self._source_days])
        total_mm, days = source_mm.sum(axis=0), source_days.sum(axis=0).astype(int)
        shares = source_days / np.maximum(days, 1)
        np.divide(source_mm, total_mm, out=shares, where=total_mm > 0)
        totals = self._totals(period, np.ones(len(period)))
        if coefficients is not None:
            totals += self._totals(period, coefficients[self._month % 12])
        total_names = [*COLUMNS[6:9], *COLUMNS[-3:], *LAKE_COLUMNS]
        return {
            "station": np.full(len(days), self._name, object),
            "period": np.full(len(days), name, object),
            "start": start,
            "end": after - 1,
            "days": days,
            "complete": days == (after - start).astype(int),
            "shifted_days": np.bincount(period, self._shifted_days).astype(int),
            **dict(zip(_SHARES, shares.round(3), strict=True)),
            **dict(zip(total_names, np.round(totals, 3), strict=False)),
        }

    def _totals(self, period: NDArray[np.intp], weight: Floats) -> list[Floats]:
        """The weighted sum and its two bounds, as filled and then as adjusted."""

        def total(monthly: Floats) -> Floats:
            return np.bincount(period, weight * monthly).astype(float)

        later = np.arange(len(period))[:, None] + np.arange(12)
        padded = np.append(period, np.full(12, -1))
        pairs = (padded[later] == period[:, None]) * weight.take(later, mode="clip")
        pairs[:, 1:] *= 2
        of_filling = np.maximum(total((pairs * self._covariance).sum(axis=1)), 0)
        of_spells = sum(total(sd_mm) ** 2 for sd_mm in self._spell_sd_mm)
        other_mm = total(self._other_mm - self._pan_mm)
        columns = []
        for monthly_mm, least_mm, variance in (
            (self._pan_mm, self._certain_mm, of_filling),
            (self._adjusted_mm, self._unadjusted_mm, of_filling + of_spells),
        ):
            total_mm, margin_mm = total(monthly_mm), Z_90 * np.sqrt(variance)
            lower_mm = total_mm - margin_mm + np.minimum(other_mm, 0)
            upper_mm = total_mm + margin_mm + np.maximum(other_mm, 0)
            columns += [total_mm, np.maximum(lower_mm, total(least_mm)), upper_mm]
        return columns
