"""How good the fills, intervals and alarms are, found by hiding and spoiling real readings.

The table `validation` is what `panfill validate` gives on each network. The table `accuracy` holds
the trials that only a benchmark can make. Figures are taken for each station and then averaged.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from benchmarks.figure import DATA
from benchmarks.hiding import KEY, is_daily, load, retired_after, winters
from benchmarks.tables import publish
from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.validation import Refill, network_means, validate
from service.record.estimate import Flag
from service.record.tables import join_estimates, records_of

NETWORKS = ("australia", "usa", "colima", "india")
UNSCORED_READINGS, LEAST_SCORED_DAYS = 30, 100
STEP_ROUNDS = 8  # a step in winter takes far longer to catch, so a median of few is unsteady
Scores = dict[str, float]


class Trials:
    """A network with a row for every day, and its readings that can serve as truth."""

    def __init__(self, record: pd.DataFrame, settings: Settings) -> None:
        by_station = record.astype({"station": str}).set_index("date").groupby("station")
        self.days = pd.concat({name: rows.asfreq("D") for name, rows in by_station}, names=KEY)
        self.days = self.days.drop(columns="station").reset_index()
        self.station, self.settings = self.days["station"], settings
        self.nth_reading = self.days["pan_mm"].notna().groupby(self.station).cumsum()
        scored = is_daily(self.days) & (self.nth_reading > UNSCORED_READINGS)
        self.truth_mm = self.days["pan_mm"].where(scored)

    def daily(self) -> Scores:
        """Every estimate, against the reading that came after it."""
        out = self._fill(self.days, live=True)
        before = {"pan_mm": "estimate_mm", "pan_lower_mm": "lower_mm", "pan_upper_mm": "upper_mm"}
        scores = self._score(out.assign(**{a: out[b] for a, b in before.items()}), self.truth_mm)
        return {name: scores[name] for name in ("RMSE, mm", "coverage, %")}

    def winter(self) -> Scores:
        return self._unread(winters(self.days, np.random.default_rng(0)))

    def retired(self) -> Scores:
        return self._unread(retired_after(1000)(self.days, np.random.default_rng(0)))

    def totals(self) -> Scores:
        """Two to four days in one reading, with nothing to say so."""
        spell = self._spells(np.random.default_rng(0), [2, 3, 3, 4], (4, 12))
        spell = spell[self.truth_mm.notna().groupby(spell).transform("all").eq(True)]
        total_mm = self.truth_mm.groupby(spell).transform("sum").round(2)
        days = self.days.copy()
        days.loc[spell.index, "pan_mm"] = total_mm[spell.drop_duplicates(keep="last").index]
        out = self._fill(days)
        lost_mm = (out["pan_mm"] - self.truth_mm).groupby(spell).sum().abs()
        rmse = self._score(out, self.truth_mm.where(total_mm.notna()))["RMSE, mm"]
        return {"RMSE, mm": rmse, "sums kept, %": 100 * (lost_mm < 0.05).mean()}

    def drift(self) -> Scores:
        """From some reading after its second year's worth on, each pan reads 20 % high or low."""
        rng, read = np.random.default_rng(0), self.days["pan_mm"].notna()
        untouched, delays = self._fill(self.days, live=True)["flags"], []
        room = self.nth_reading.groupby(self.station).transform("max") - self.nth_reading
        for factor, flag in [(1.2, Flag.DRIFT_UP), (0.8, Flag.DRIFT_DOWN)] * STEP_ROUNDS:
            free = read & (self.nth_reading > 730) & (room >= 365) & (untouched & flag == 0)
            starts = self.nth_reading[free].groupby(self.station).sample(random_state=rng)
            since = self.nth_reading - self.station.map(starts.set_axis(self.station[starts.index]))
            spoilt_mm = self.days["pan_mm"].mask(
                since >= 0, (factor * self.days["pan_mm"]).round(1)
            )
            raised = self._fill(self.days.assign(pan_mm=spoilt_mm), live=True)["flags"] & flag > 0
            caught = (since + 1).where(raised & read, np.inf)[since >= 0]
            delays += caught.groupby(self.station).min().tolist()
        alarms = sum(
            (untouched[read] & flag).groupby(self.station).diff().gt(0).sum()
            for flag in (Flag.DRIFT_UP, Flag.DRIFT_DOWN)
        )
        return {
            "median delay, readings": np.median(delays),
            "caught within 90, %": 100 * np.mean(np.array(delays) <= 90),
            "alarms a year, untouched": alarms / read.sum() * 365.25,
        }

    def spell(self) -> Scores:
        """For 150 readings each long record reads 25 % high or 20 % low, and is then mended."""
        rng, errors = np.random.default_rng(0), []
        count = self.nth_reading.groupby(self.station).max()
        for factor in (1.25, 0.8):
            first = count[count > 1460].map(lambda n: rng.integers(730, n - 600))
            inside = (self.nth_reading - self.station.map(first)).between(0, 149)
            spoilt_mm = self.days["pan_mm"].mask(inside, (factor * self.days["pan_mm"]).round(1))
            out = self._fill(self.days.assign(pan_mm=spoilt_mm)).assign(truth_mm=self.truth_mm)
            scored = out[inside & self.truth_mm.notna()]
            sums = scored.groupby("station")[["adjusted_mm", "truth_mm"]].sum()
            errors += (sums["adjusted_mm"] / sums["truth_mm"] - 1).abs().tolist()
        out = self._fill(self.days)[self.truth_mm.notna()]
        moved = (out["adjusted_mm"] - out["pan_mm"]).abs().sum() / out["pan_mm"].sum()
        return {
            "error of its adjusted total, %": 100 * np.mean(errors),
            "untouched record moved by, %": 100 * moved,
        }

    def _fill(self, days: pd.DataFrame, live: bool = False) -> pd.DataFrame:
        stations = fill_network(records_of(days), self.settings, live=live)
        filled = join_estimates({station.name: station.rows for station in stations})
        return days[KEY].merge(filled.astype({"station": str, "flags": int}), how="left")

    def _unread(self, days: pd.DataFrame) -> Scores:
        return self._score(self._fill(days), self.truth_mm.where(days["pan_mm"].isna()))

    def _score(self, out: pd.DataFrame, truth_mm: pd.Series) -> Scores:
        """All of a station's hidden days count as one gap."""
        scored = out.assign(gap=0, truth_mm=truth_mm)[truth_mm.notna()]
        columns = "gap", "truth_mm", "pan_mm", "pan_lower_mm", "pan_upper_mm"
        mean = pd.DataFrame(
            Refill(*(days[name].to_numpy() for name in columns)).accuracy()
            for _, days in scored.groupby("station")
            if len(days) >= LEAST_SCORED_DAYS
        ).mean()
        return {
            "RMSE, mm": mean["rmse_mm"],
            "coverage, %": 100 * mean["coverage"],
            "error of the total, %": mean["total_error_pct"],
        }

    def _spells(
        self, rng: np.random.Generator, lengths: list[int], apart: tuple[int, int]
    ) -> pd.Series:
        """A number for each spell of days within the stations' pan records, NaN between them."""
        spell = np.full(len(self.days), np.nan)
        for rows in self.station[self.truth_mm.notna()].groupby(self.station).groups.values():
            span = np.arange(rows[0] + 60, rows[-1])
            pairs = np.column_stack(
                [rng.choice(lengths, len(span)), rng.integers(*apart, len(span))]
            )
            part = np.searchsorted(pairs.cumsum(), np.arange(len(span)), side="right")
            spell[span] = np.where(part % 2 == 0, rows[0] + part, np.nan)
        return pd.Series(spell)


def all_trials(record: pd.DataFrame) -> dict[str, float]:
    trials = Trials(record, Settings())
    found = {
        "Each day's estimate": trials.daily(),
        "The same with one rule": Trials(record, Settings(max_rules=1)).daily(),
        "The same without `x_` columns": Trials(record.filter(regex="^(?!x_)"), Settings()).daily(),
        "Winters unread": trials.winter(),
        "Pan retired after 1,000 readings": trials.retired(),
        "Unmarked totals": trials.totals(),
        "A step of 20 %": trials.drift(),
        "A spell of 20 to 25 %": trials.spell(),
    }
    return {f"{trial}: {what}": x for trial, scores in found.items() for what, x in scores.items()}


def validation_cells(record: pd.DataFrame) -> pd.Series:
    means = network_means(validate(record, [], Settings())).set_index(["hidden", "method"])
    cells = means["rmse_mm"].map("{:.2f}".format) + means["total_error_pct"].map(
        "; {:.1f} %".format
    )
    return cells + (100 * means["coverage"]).map("; {:.0f} %".format, na_action="ignore").fillna("")


def run() -> None:
    records = {name: load(DATA / name) for name in NETWORKS}
    cells = pd.DataFrame({name: validation_cells(record) for name, record in records.items()})
    publish("validation", ["Hidden", "Method", *NETWORKS], cells.reset_index().to_numpy())
    figures = pd.DataFrame({name: all_trials(record) for name, record in records.items()})
    publish(
        "accuracy", ["Trial", *NETWORKS], figures.map("{:#.4g}".format).reset_index().to_numpy()
    )
