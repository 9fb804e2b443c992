"""The totals that people report: each month's and each water year's."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.errors import PanfillError
from service.network.totals import Days
from service.network.uncertainty import Z_90, ErrorModel
from service.record.estimate import ESTIMATE, Flag, Source

_SHARES = [f"{source.name.lower()}_share" for source in Source]
COLUMNS = [
    *("station", "period", "start", "end", "days", "complete"),
    *("pan_mm", "lower_mm", "upper_mm", *_SHARES, "shifted_days"),
]


class WaterYearError(PanfillError):
    """The water year's first month is not a month."""


def period_sums(estimates: pd.DataFrame, water_year_start: int = 10) -> pd.DataFrame:
    """Sum an estimates table: for each station its months, then its water years.

    A period that the record covers only in part is not `complete`, and its sum is that of the
    `days` covered. `lower_mm` and `upper_mm` bound what the pan would have summed to had it been
    read every day, nine times in ten. Shares are of the millimetres.
    """
    if water_year_start not in range(1, 13):
        raise WaterYearError(f"a water year starts in a month from 1 to 12, not {water_year_start}")
    columns = {name: estimates[name].to_numpy() for name in ESTIMATE.names or () if name != "patch"}
    parts = []
    for station, rows in estimates.groupby("station", observed=True, sort=False).indices.items():
        days = {name: column[rows] for name, column in columns.items()}
        errors = ErrorModel(days)
        month = days["date"].astype("M8[M]")
        water_year = month - (month.astype(int) - (water_year_start - 1)) % 12
        for period, start, months in (("month", month, 1), ("water_year", water_year, 12)):
            sums = _sums(days, errors, start, months)
            labels = {"station": station, "period": period}
            parts.append(
                sums | {k: np.full(len(sums["days"]), v, object) for k, v in labels.items()}
            )
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in COLUMNS})


def _sums(
    days: Days, errors: ErrorModel, start_of_day: NDArray[Any], months: int
) -> dict[str, NDArray[Any]]:
    starts, period, count = np.unique(start_of_day, return_inverse=True, return_counts=True)
    start, after = starts.astype("M8[D]"), (starts + months).astype("M8[D]")
    by_source_mm = np.array(
        [np.bincount(period, days["pan_mm"] * (days["source"] == source)) for source in Source]
    )
    by_source_days = np.array([np.bincount(period, days["source"] == source) for source in Source])
    total_mm = by_source_mm.sum(axis=0)
    shares = np.divide(by_source_mm, total_mm, out=by_source_days / count, where=total_mm > 0)
    margin_mm = Z_90 * np.sqrt(errors.variance_of_sums(period))
    return {
        "start": start,
        "end": after - 1,
        "days": count,
        "complete": count == (after - start).astype(int),
        "pan_mm": total_mm.round(3),
        "lower_mm": np.maximum(total_mm - margin_mm, by_source_mm[Source.OBSERVED]).round(3),
        "upper_mm": (total_mm + margin_mm).round(3),
        **dict(zip(_SHARES, shares.round(3), strict=True)),
        "shifted_days": np.bincount(period, days["flags"] & Flag.SHIFTED > 0).astype(int),
    }
