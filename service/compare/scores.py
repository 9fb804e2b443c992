"""Scores as tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from service.compare.messages import Score


def scores_table(scores: Mapping[str, Iterable[Score]]) -> pd.DataFrame:
    """A row for each station, scored day and model, from the latest score of each day."""
    rows = [
        (station, day, model, estimate_mm, score.observed_mm)
        for station, history in scores.items()
        for day, score in sorted({score.day: score for score in history}.items())
        if score.observed_mm is not None
        for model, estimate_mm in score.estimates_mm.items()
    ]
    table = pd.DataFrame(rows, columns=["station", "date", "model", "estimate_mm", "observed_mm"])
    table["date"] = table["date"].to_numpy(np.int64).astype("M8[D]")
    return table.astype({"estimate_mm": float, "observed_mm": float})


def error_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each station's and model's days scored, days failed, RMSE and MAE, from a scores table."""
    error = scores["estimate_mm"] - scores["observed_mm"]
    errors = scores.assign(size=error.abs(), square=error**2, failed=error.isna())
    table = errors.groupby(["station", "model"], sort=False, as_index=False).agg(
        days=("size", "count"),
        failures=("failed", "sum"),
        rmse_mm=("square", "mean"),
        mae_mm=("size", "mean"),
    )
    return table.assign(rmse_mm=table["rmse_mm"] ** 0.5)
