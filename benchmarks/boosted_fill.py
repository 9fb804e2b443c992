"""The peers of `panfill fill` and `panfill validate` that use LightGBM, a model for each station.

python benchmarks/boosted_fill.py fill|validate IN.csv OUT.csv
"""

import sys

import lightgbm
import numpy as np
import pandas as pd

SITE = ["latitude", "longitude", "elevation_m", "wind_height_m"]


def predict(days, is_known, is_wanted):
    weather = days.drop(columns=["station", "date", "pan_mm", *SITE], errors="ignore")
    weather["day_of_year"] = days["date"].dt.day_of_year
    known = lightgbm.Dataset(weather[is_known], days["pan_mm"][is_known])
    return lightgbm.train({"objective": "l2", "verbose": -1}, known).predict(weather[is_wanted])


def fill(days):
    """Every day is estimated by the trees that never saw its month, in five folds."""
    fold, estimate_mm = (
        (12 * days["date"].dt.year + days["date"].dt.month) % 5,
        days["pan_mm"].copy(),
    )
    for held in fold.unique():
        is_known = (fold != held) & days["pan_mm"].notna()
        if is_known.any():
            estimate_mm[fold == held] = predict(days, is_known, fold == held)
    filled_mm = days["pan_mm"].fillna(estimate_mm)
    return days[["station", "date"]].assign(estimate_mm=estimate_mm, pan_mm=filled_mm)


def validate(days):
    """A fifth of the days are hidden in each of five trials, and filled in three ways."""
    rng, rows = np.random.default_rng(0), []
    for gap_days, is_outage in [(1, False), (7, False), (30, False), (90, False), (30, True)]:
        is_hidden = (rng.random(len(days)) < 0.2)[np.arange(len(days)) // gap_days]
        left, is_scored = days.copy(), is_hidden & days["pan_mm"].notna()
        left.loc[is_hidden, left.columns[2:] if is_outage else "pan_mm"] = np.nan
        if is_scored.any():
            fills = {
                "trees": predict(left, left["pan_mm"].notna(), is_scored),
                "interpolation": left["pan_mm"].interpolate(limit_direction="both")[is_scored],
                "means": left.groupby(left["date"].dt.month)["pan_mm"].transform("mean")[is_scored],
            }
            for method, fill_mm in fills.items():
                errors_mm = fill_mm - days["pan_mm"][is_scored]
                rows.append((gap_days, method, np.sqrt((errors_mm**2).mean()), errors_mm.mean()))
    return pd.DataFrame(rows, columns=["gap_days", "method", "rmse_mm", "bias_mm"])


job = {"fill": fill, "validate": validate}[sys.argv[1]]
table = pd.read_csv(sys.argv[2], parse_dates=["date"])
result = pd.concat(job(days) for _, days in table.groupby("station"))
result.to_csv(sys.argv[3], index=False, float_format="%.3f")
