"""How good the fills are at a station: hide its own readings, fill them, and compare."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.filled import Filled
from service.physics.formulas import penman_monteith_mm
from service.record.edits import Edit
from service.record.entries import is_measured
from service.record.estimate import Flag, Source
from service.record.tables import records_of

Floats = NDArray[np.floating]

MIN_READINGS = 60  # a station with fewer sound daily readings has too little to hide
_LEAST_APART_DAYS = 10
_APART_LENGTHS = 3  # so that about a fifth of a record is hidden at once


class Trial(NamedTuple):
    name: str
    gap_days: int
    hides_weather: bool = False


TRIALS = (
    Trial("1 day", 1),
    Trial("7 days", 7),
    Trial("30 days", 30),
    Trial("90 days", 90),
    Trial("outage", 30, hides_weather=True),
)


class Accuracy(NamedTuple):
    """Fills against the readings that were hidden."""

    gaps: int
    days: int
    rmse_mm: float
    bias_mm: float  # fill minus reading
    total_error_pct: float  # the gaps' errors of their totals, without sign, over all those totals
    coverage: float  # the share of readings inside the 90 % interval; NaN without one


class Refill(NamedTuple):
    """One method's fill of each hidden reading, with its interval and the number of its gap."""

    gap: NDArray[np.int64]
    truth_mm: Floats
    fill_mm: Floats
    lower_mm: Floats
    upper_mm: Floats

    def accuracy(self) -> Accuracy:
        errors_mm = self.fill_mm - self.truth_mm
        gaps, gap = np.unique(self.gap, return_inverse=True)
        missed_mm, total_mm = np.abs(np.bincount(gap, errors_mm)).sum(), self.truth_mm.sum()
        is_inside = (self.lower_mm <= self.truth_mm) & (self.truth_mm <= self.upper_mm)
        return Accuracy(
            gaps=len(gaps),
            days=len(errors_mm),
            rmse_mm=float(np.sqrt(np.mean(errors_mm**2))),
            bias_mm=float(errors_mm.mean()),
            total_error_pct=float(100 * missed_mm / total_mm) if total_mm else np.nan,
            coverage=np.nan if np.isnan(self.lower_mm).all() else float(is_inside.mean()),
        )


COLUMNS = ("station", "hidden", "method", *Accuracy._fields)


def validate(
    table: pd.DataFrame,
    edits: Sequence[Edit],
    settings: Settings,
    *,
    live: bool = False,
    seed: int = 0,
    repeats: int = 1,
    advance: Callable[[int], None] = lambda _: None,
) -> pd.DataFrame:
    """The `Accuracy` of each method, for each station of a readings table and each of `TRIALS`.

    `advance` counts stations filled: each one once as it is, and once in each trial and repeat.
    """

    def fill(readings: pd.DataFrame, live: bool) -> Iterator[Filled]:
        for station in fill_network(records_of(readings, edits), settings, live=live):
            yield station
            advance(1)

    # Which readings are sound does not depend on the series that is being tried.
    readings = {station.name: _believed(station.rows) for station in fill(table, live=False)}
    readings = {
        name: own for name, own in readings.items() if own["is_sound"].sum() >= MIN_READINGS
    }
    refills: dict[tuple[str, str, str], list[Refill]] = defaultdict(list)
    for (number, trial), repeat in product(enumerate(TRIALS), range(repeats) if readings else ()):
        starts = {
            name: _gap_starts(own["day"], trial, [seed, number, repeat, zlib.crc32(name.encode())])
            for name, own in readings.items()
        }
        for station in fill(_hide(table, starts, trial), live):
            if (own := readings.get(station.name)) is not None:
                gap = _gap_numbers(own["day"], starts[station.name], trial)
                is_scored = (gap >= 0) & own["is_sound"]
                truth = gap[is_scored] * repeats + repeat, own["pan_mm"][is_scored]
                for method, fills in _fills(station, own[gap < 0], own["day"][is_scored]):
                    refills[station.name, trial.name, method].append(Refill(*truth, *fills))
    rows = [
        (*key, *Refill(*map(np.concatenate, zip(*parts, strict=True))).accuracy())
        for key, parts in refills.items()
    ]
    found = pd.DataFrame(rows, columns=list(COLUMNS))
    return found.sort_values("station", kind="stable", ignore_index=True)


def network_means(validation: pd.DataFrame) -> pd.DataFrame:
    """A validation table with its counts summed, and its figures averaged, over the stations."""
    how = {name: "sum" if name in ("gaps", "days") else "mean" for name in Accuracy._fields}
    return validation.groupby(["hidden", "method"], sort=False, as_index=False).agg(how)


def _believed(rows: NDArray[np.void]) -> NDArray[np.void]:
    """The days that have a reading or a share of one. Those that are sound can serve as truth."""
    rows = rows[np.isin(rows["source"], (Source.OBSERVED, Source.SPLIT))]
    is_sound = (rows["source"] == Source.OBSERVED) & (rows["flags"] & Flag.AMBIGUOUS == 0)
    believed = np.empty(len(rows), [("day", "i8"), ("pan_mm", "f8"), ("is_sound", "?")])
    believed["day"], believed["pan_mm"] = rows["date"], rows["pan_mm"]
    believed["is_sound"] = is_sound
    return believed


def _gap_starts(days: NDArray[np.int64], trial: Trial, seed: list[int]) -> NDArray[np.int64]:
    """Where gaps begin, at random between the first reading and the last."""
    rng, first, last = np.random.default_rng(seed), int(days[0]), int(days[-1])
    apart = max(_LEAST_APART_DAYS, _APART_LENGTHS * trial.gap_days)
    steps = trial.gap_days + rng.integers(apart, 2 * apart, (last - first) // apart + 1)
    steps[0] = rng.integers(1, max(2, min(apart, last - first - trial.gap_days)))
    starts: NDArray[np.int64] = first + steps.cumsum()
    return starts[starts + trial.gap_days <= last]


def _gap_numbers(
    days: NDArray[np.int64], starts: NDArray[np.int64], trial: Trial
) -> NDArray[np.int64]:
    """The gap that each day is in, or -1."""
    gap = np.searchsorted(starts, days, side="right") - 1
    ends = np.append(starts + trial.gap_days, 0)
    return np.where(days < ends[gap], gap, -1)


def _hide(
    table: pd.DataFrame, starts: Mapping[str, NDArray[np.int64]], trial: Trial
) -> pd.DataFrame:
    days = table["date"].to_numpy().astype("M8[D]").view(np.int64)
    is_hidden = np.zeros(len(table), bool)
    for name, rows in table.groupby("station", observed=True).indices.items():
        if name in starts:
            is_hidden[rows] = _gap_numbers(days[rows], starts[str(name)], trial) >= 0
    fields = [
        name
        for name in table.columns
        if name in ("pan_mm", "pan_days") or (trial.hides_weather and is_measured(name))
    ]
    return table.assign(**{name: table[name].mask(is_hidden) for name in fields})


def _fills(
    station: Filled, known: NDArray[np.void], days: NDArray[np.int64]
) -> Iterator[tuple[str, tuple[Floats, Floats, Floats]]]:
    """Each method's values and interval on some hidden days, given the readings still `known`."""
    if not len(days):
        return
    dates, no_bound = station.rows["date"].astype(np.int64), np.full(len(days), np.nan)
    hidden, shown = np.searchsorted(dates, days), np.searchsorted(dates, known["day"])
    rows, known_mm = station.rows[hidden], known["pan_mm"]
    yield "panfill", (rows["pan_mm"], rows["pan_lower_mm"], rows["pan_upper_mm"])
    yield "interpolation", (np.interp(days, known["day"], known_mm), no_bound, no_bound)

    month = station.rows["date"].astype("M8[M]").astype(np.int64) % 12
    sums_mm, counts = np.bincount(month[shown], known_mm, 12), np.bincount(month[shown], None, 12)
    means_mm = np.where(counts, sums_mm / np.maximum(counts, 1), known_mm.mean())
    yield "monthly means", (means_mm[month[hidden]], no_bound, no_bound)

    inputs = "tmax_c", "tmin_c", "vapour_kpa", "wind_ms", "solar_mj_m2", "top_solar_mj_m2"
    reference_mm = penman_monteith_mm(*(station.weather[n] for n in (*inputs, "elevation_m")))
    reference_mm = np.maximum(reference_mm, 0.0)
    coefficient = known_mm.sum() / max(reference_mm[shown].sum(), 1e-9)
    yield "penman-monteith", (coefficient * reference_mm[hidden], no_bound, no_bound)
