"""How often the 90 % interval of a sum holds the truth, found by hiding real readings."""

from __future__ import annotations

import numpy as np
import pandas as pd

from benchmarks import hiding
from benchmarks.figure import DATA
from benchmarks.hiding import KEY, Hider, load
from benchmarks.tables import publish
from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.sums import period_sums
from service.record.tables import records_of

NETWORKS = ("australia", "usa", "colima", "india")
FEWEST_SUMS = 10
ROUNDING_MM = 0.002
SURER = 3  # a sum with gaps of its own serves as truth if its interval is this much narrower

TRIALS: dict[str, Hider] = {
    "Short gaps": hiding.short_gaps,
    "Whole months": hiding.whole_months,
    "Months, with their weather": hiding.silent_months,
    "The four coldest months": hiding.winters,
    "The seven coldest": hiding.long_winters,
    "The seven coldest, with their weather": hiding.silent_winters,
    "All after 1,000 readings": hiding.retired_after(1000),
    "All after 100 readings": hiding.retired_after(100),
    "All readings": hiding.retired_after(0),
    "Weekends, in totals": hiding.weekend_totals,
}


def sums_of(days: pd.DataFrame) -> pd.DataFrame:
    sums = period_sums(fill_network(records_of(days), Settings()))
    sums["width_mm"] = sums["upper_mm"] - sums["lower_mm"]
    return sums.set_index(["station", "period", "start", "days"])


def sums_in_doubt(days: pd.DataFrame, truth: pd.DataFrame, hide: Hider) -> pd.DataFrame:
    """The sums that hiding puts in doubt, and whether each holds the sum with nothing hidden."""
    sums = sums_of(hide(days, np.random.default_rng(0)).sort_values(KEY))
    sums = sums.join(truth[["pan_mm", "width_mm"]].add_prefix("true_"), how="inner")
    sums["inside"] = sums["true_pan_mm"].between(
        sums["lower_mm"] - ROUNDING_MM, sums["upper_mm"] + ROUNDING_MM
    )
    in_doubt = ~sums["inside"] | (sums["width_mm"] > 0.1)
    return sums[in_doubt & (sums["width_mm"] >= SURER * sums["true_width_mm"])].reset_index()


def coverage(days: pd.DataFrame, truth: pd.DataFrame, hide: Hider) -> pd.Series:
    """The shares of months and of years, water and calendar, that hold the truth."""
    sums = sums_in_doubt(days, truth, hide)
    inside = sums["inside"].groupby(sums["period"].str.split("_").str[-1])
    return inside.mean().where(inside.size() >= FEWEST_SUMS).reindex(["month", "year"])


def run() -> None:
    cells: dict[str, list[str]] = {trial: [] for trial in TRIALS}
    for network in NETWORKS:
        days = load(DATA / network)
        truth = sums_of(days)
        for trial, hide in TRIALS.items():
            shares = (f"{100 * share:.0f}" for share in coverage(days, truth, hide))
            cells[trial].append(" / ".join(shares).replace("nan", "too few"))
    header = ["Hidden", "Australia", "USA", "Colima", "India"]
    publish("sums", header, [[trial, *row] for trial, row in cells.items()])
