"""How good the fills, intervals and alarms are, found by hiding and spoiling real readings.

Errors are taken for each station and then averaged. The peer is the same engine with one rule.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from benchmarks.figure import DATA, Figure
from benchmarks.hiding import KEY, is_daily, load, load_california, retired_after, winters
from service.engine.network import fill_network
from service.model.settings import Settings
from service.record.estimate import Flag
from service.record.tables import join_estimates

UNSCORED_READINGS, LEAST_SCORED_DAYS = 30, 100
SEEDS = range(5)
Scores = dict[str, float]


class Trials:
    """A network with a row for every day, and its readings that can serve as truth."""

    def __init__(self, record: pd.DataFrame, settings: Settings | None = None) -> None:
        by_station = record.astype({"station": str}).set_index("date").groupby("station")
        self.days = pd.concat({name: rows.asfreq("D") for name, rows in by_station}, names=KEY)
        self.days = self.days.drop(columns="station").reset_index()
        self.station, self.settings = self.days["station"], settings
        self.nth_reading = self.days["pan_mm"].notna().groupby(self.station).cumsum()
        scored = is_daily(self.days) & (self.nth_reading > UNSCORED_READINGS)
        self.truth_mm = self.days["pan_mm"].where(scored)

    def daily(self) -> Scores:
        """Every estimate, against the reading that came after it."""
        out = self._fill(self.days)
        replaced = ((out["pan_mm"] - self.truth_mm).abs() > 0.001).sum() / self.truth_mm.count()
        scores = self._score(out.assign(pan_mm=out["estimate_mm"]), self.truth_mm)
        return scores | {"readings replaced, %": 100 * replaced}

    def gaps(self, seed: int) -> Scores:
        """Gaps of a day to a season, three in four of them without the sun's record."""
        rng, days = np.random.default_rng(seed), self.days.copy()
        spell = self._spells(rng, [1, 1, 2, 3, 7, 14, 30, 90], (20, 90))
        sunless = spell.isin(np.flatnonzero(rng.random(len(days)) < 0.75))
        days.loc[spell.notna(), "pan_mm"] = np.nan
        days.loc[sunless, days.columns.intersection(["sunshine_h", "solar_mj_m2"])] = np.nan
        out, hidden_mm = self._fill(days), self.truth_mm.where(spell.notna())
        long_mm = hidden_mm.where(hidden_mm.groupby(spell).transform("count") >= 25)
        return self._score(out, hidden_mm) | _total_error(out, long_mm, spell)

    def winter(self) -> Scores:
        return self._unread(winters(self.days, np.random.default_rng(0)))

    def retired(self) -> Scores:
        return self._unread(retired_after(1000)(self.days, np.random.default_rng(0)))

    def totals(self, seed: int) -> Scores:
        """Two to four days in one reading, with nothing to say so."""
        spell = self._spells(np.random.default_rng(seed), [2, 3, 3, 4], (4, 12))
        spell = spell[self.truth_mm.notna().groupby(spell).transform("all").eq(True)]
        total_mm = self.truth_mm.groupby(spell).transform("sum").round(2)
        days = self.days.copy()
        days.loc[spell.index, "pan_mm"] = total_mm[spell.drop_duplicates(keep="last").index]
        out = self._fill(days)
        lost_mm = (out["pan_mm"] - self.truth_mm).groupby(spell).sum().abs()
        rmse = self._score(out, self.truth_mm.where(total_mm.notna()))["RMSE, mm"]
        return {"RMSE, mm": rmse, "sums kept, %": 100 * (lost_mm < 0.05).mean()}

    def drift(self, seed: int) -> Scores:
        """From some reading after its second year's worth on, each pan reads 20 % high or low."""
        rng, read = np.random.default_rng(seed), self.days["pan_mm"].notna()
        untouched, delays = self._fill(self.days)["flags"], []
        room = self.nth_reading.groupby(self.station).transform("max") - self.nth_reading
        for factor, flag in [(1.2, Flag.DRIFT_UP), (0.8, Flag.DRIFT_DOWN)] * 2:
            free = read & (self.nth_reading > 730) & (room >= 365) & (untouched & flag == 0)
            starts = self.nth_reading[free].groupby(self.station).sample(random_state=rng)
            since = self.nth_reading - self.station.map(starts.set_axis(self.station[starts.index]))
            spoilt_mm = self.days["pan_mm"].mask(
                since >= 0, (factor * self.days["pan_mm"]).round(1)
            )
            raised = self._fill(self.days.assign(pan_mm=spoilt_mm))["flags"] & flag > 0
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
            "days shifted, untouched, %": 100 * (untouched[read] & Flag.SHIFTED > 0).mean(),
        }

    def _fill(self, days: pd.DataFrame) -> pd.DataFrame:
        filled = join_estimates({name: rows for name, _, rows in fill_network(days, self.settings)})
        return days[KEY].merge(filled.astype({"station": str, "flags": int}), how="left")

    def _unread(self, days: pd.DataFrame) -> Scores:
        out, hidden_mm = self._fill(days), self.truth_mm.where(days["pan_mm"].isna())
        return self._score(out, hidden_mm) | _total_error(out, hidden_mm, self.station)

    def _score(self, out: pd.DataFrame, truth_mm: pd.Series) -> Scores:
        enough = truth_mm.notna() & (
            truth_mm.groupby(self.station).transform("count") >= LEAST_SCORED_DAYS
        )
        square = ((out["pan_mm"] - truth_mm) ** 2)[enough].groupby(self.station).mean()
        inside = truth_mm.between(out["lower_mm"], out["upper_mm"])[enough].groupby(self.station)
        return {"RMSE, mm": np.sqrt(square).mean(), "coverage, %": 100 * inside.mean().mean()}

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


def _total_error(out: pd.DataFrame, truth_mm: pd.Series, by: pd.Series) -> Scores:
    known = truth_mm.notna()
    ratio = out["pan_mm"][known].groupby(by).sum() / truth_mm[known].groupby(by).sum()
    return {"error of totals, %": 100 * (ratio - 1).abs().mean()}


def over_seeds(trial: Callable[[int], Scores]) -> Scores:
    return pd.DataFrame([trial(seed) for seed in SEEDS]).mean().to_dict()


def all_trials(trials: Trials) -> dict[str, Scores]:
    return {
        "daily": trials.daily(),
        "gaps": over_seeds(trials.gaps),
        "winter": trials.winter(),
        "retired": trials.retired(),
        "totals": over_seeds(trials.totals),
        "drift": over_seeds(trials.drift),
    }


def run() -> Iterator[Figure]:
    australia = load(DATA / "australia")
    thinner = {
        "without x_ columns": australia.filter(regex="^(?!x_)"),
        "without those or a latitude": australia.filter(regex="^(?!x_|latitude)"),
        "temperature only": australia[[*KEY, "pan_mm", "tmax_c", "tmin_c", "latitude"]],
    }
    networks = {"australia": australia, "india": load(DATA / "india")}
    for name, record in (networks | {"california": load_california()}).items():
        ours, linear = (all_trials(Trials(record, Settings(max_rules=n))) for n in (32, 1))
        for trial, scores in ours.items():
            for what, value in scores.items():
                yield Figure(f"{name}, {trial}: {what}", "", value, "one rule", linear[trial][what])
    for name, record in thinner.items():
        for what, value in Trials(record).daily().items():
            yield Figure(f"australia {name}, daily: {what}", "", value)
