"""How often the 90 % interval of a sum holds the truth, found by hiding real readings."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.figure import DATA, Figure
from benchmarks.hiding import (
    KEY,
    Hider,
    is_daily,
    load,
    load_california,
    long_winters,
    retired_after,
    short_gaps,
    silent_months,
    silent_winters,
    weekend_totals,
    whole_months,
    winters,
)
from service.engine.network import fill_network
from service.network.periods import period_sums
from service.record.estimate import Source
from service.record.tables import join_estimates

ROUNDING_MM = 0.002

TRIALS: dict[str, Hider] = {
    "short gaps": short_gaps,
    "whole months": whole_months,
    "months without weather": silent_months,
    "winters": winters,
    "seven coldest months": long_winters,
    "seven coldest months without weather": silent_winters,
    "retired after 1,000 readings": retired_after(1000),
    "retired after 100 readings": retired_after(100),
    "never read": retired_after(0),
    "weekend totals": weekend_totals,
}


def estimates_with_truth(days: pd.DataFrame, hide: Hider, seed: int = 0) -> pd.DataFrame:
    """Fill the damaged record. Gaps of the record's own have no truth, so they count as 0 mm."""
    damaged = hide(days, np.random.default_rng(seed))
    table = join_estimates({name: rows for name, _, rows in fill_network(damaged)})
    truth_mm = table[KEY].merge(days.loc[is_daily(days), [*KEY, "pan_mm"]], how="left")["pan_mm"]
    truth_mm = truth_mm.mask(table["source"] == Source.OBSERVED, table["pan_mm"])
    table.loc[truth_mm.isna(), ["pan_mm", "lower_mm", "upper_mm"]] = 0.0
    return table.assign(truth_mm=truth_mm.fillna(0))


def sums_with_truth(table: pd.DataFrame) -> pd.DataFrame:
    """The sums that are in doubt: those that are wrong, or whose interval has a width."""
    sums = period_sums(table)
    sums["truth_mm"] = period_sums(table.assign(pan_mm=table["truth_mm"]))["pan_mm"]
    sums["inside"] = sums["truth_mm"].between(
        sums["lower_mm"] - ROUNDING_MM, sums["upper_mm"] + ROUNDING_MM
    )
    return sums[~sums["inside"] | (sums["upper_mm"] - sums["lower_mm"] > 0.1)]


def run() -> Iterator[Figure]:
    networks = {name: load(DATA / name) for name in ("australia", "india")}
    for network, days in (networks | {"california": load_california()}).items():
        for trial, hide in TRIALS.items():
            for period, sums in sums_with_truth(estimates_with_truth(days, hide)).groupby("period"):
                width_mm = (sums["upper_mm"] - sums["lower_mm"]).sum()
                work = (
                    f"{network}, {trial}: {len(sums)} {period} sums, "
                    f"±{50 * width_mm / sums['truth_mm'].sum():.1f} %"
                )
                yield Figure(work, "% outside (10 is right)", 100 * (1 - sums["inside"].mean()))
