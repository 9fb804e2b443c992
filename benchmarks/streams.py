"""Regression streams: those on which the defaults of `DENFIS` were chosen, and those held out."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from river import datasets
from river.datasets import synth
from sklearn import datasets as sklearn_datasets

from benchmarks.figure import DATA

LENGTH = 3000  # River's forest would take minutes over more
WEATHER = ["tmax_c", "tmin_c", "rh_pct", "wind_ms", "sunshine_h", "rain_mm"]


class Stream(NamedTuple):
    name: str
    x: pd.DataFrame
    y: pd.Series

    def samples(self) -> list[tuple[dict[str, float], float]]:
        return list(zip(self.x.to_dict("records"), self.y.tolist(), strict=True))


def tuning() -> Iterator[Stream]:
    rng = np.random.default_rng(1)
    yield _river("approval ratings", datasets.TrumpApproval())
    yield _river("chick weights", datasets.ChickWeights())
    yield _lagged("airline passengers", [y for _, y in datasets.AirlinePassengers()], [1, 2, 12])
    yield _river("Friedman 1", synth.Friedman(seed=1))
    yield _river("Friedman 1, recurring drift", synth.FriedmanDrift("gra", (1000, 2000), seed=1))
    yield _river("2D planes", synth.Planes2D(seed=1))
    yield _lagged("Mackey-Glass", _mackey_glass(), [6, 12, 18, 24])
    yield _stream("diabetes", *sklearn_datasets.load_diabetes(return_X_y=True))
    yield _one_column("image segments", datasets.ImageSegments(), "hedge-mean")
    yield _one_column("phishing pages", datasets.Phishing(), "popup_window")
    yield _one_column("shuttle", datasets.Shuttle(), "f4")
    yield _one_column("bananas", datasets.Bananas(), "2")
    x, noise = rng.normal(size=(LENGTH, 20)), rng.normal(size=LENGTH)
    yield _stream("noisy plane", x, x[:, :5].sum(axis=1) + 2 * noise)
    yield _stream("heavy-tailed noise", x[:, :6], rng.standard_t(3, LENGTH))
    slopes = np.repeat(rng.normal(size=(5, 5)), LENGTH // 5, axis=0)
    yield _stream("jumping plane", x[:, :5], (x[:, :5] * slopes).sum(axis=1) + 0.5 * noise)
    steps = 3.0 * (x[:, 0] > 0.5) + 2 * (x[:, 1] > 0) * (x[:, 2] < 0.3)
    yield _stream("steps", x[:, :6], steps + 0.5 * noise)
    yield _stream("ripple", x[:, :4], np.sin(2.5 * x[:, 0]) + np.abs(x[:, 1]) + 0.2 * noise)
    yield _stream("skewed inputs", np.exp(1.2 * x[:, :5]), x[:, :3].sum(axis=1) + 0.5 * noise)
    claims = (rng.random(LENGTH) < 0.1 + 0.1 * np.tanh(x[:, 0])) * rng.exponential(size=LENGTH)
    yield _stream("rare claims", x[:, :4], claims)
    yield _stream("skewed target", x[:, :4], np.exp(0.4 * x[:, 0] + noise))
    signs = np.sign(x[:, :6]) + (x[:, :6] > 1)
    yield _stream("table of categories", signs, np.sin(signs[:, :3] @ [1, 2.3, 4.1]) + 0.3 * noise)
    angles = rng.uniform(-1.5, 1.5, (LENGTH, 6))
    reach = np.abs(np.exp(1j * angles.cumsum(axis=1)).sum(axis=1) - 3j)
    yield _stream("robot arm", angles, reach + rng.normal(0, 0.2, LENGTH))
    x, turn = rng.normal(size=(LENGTH, 4)), np.arange(LENGTH) / 300
    plane = x[:, 0] * np.cos(turn) + x[:, 1] * np.sin(turn)
    yield _stream("turning plane", x, plane + rng.normal(0, 0.3, LENGTH))
    yield _lagged("water flow", [y for _, y in datasets.WaterFlow()], [1, 2, 3])
    if DATA.is_dir():
        yield _air("urban NO₂", "NO2(GT)")
        liver = pd.read_csv(DATA / "classic" / "bupa.data")
        yield _stream("liver tests", liver.iloc[:, :5], liver.iloc[:, 5])
        furnace = pd.read_csv(DATA / "classic" / "gas-furnace.csv")
        yield _stream("gas furnace", furnace[["gas", "co2_prev"]], furnace.co2)
        yield from _pans("australia", "Darwin", "Mildura", "Woomera")
        yield from _pans("usa", "USC00053005")
        yield from _pans("colima", "C06001")


def held_out() -> Iterator[Stream]:
    rng = np.random.default_rng(2)
    yield _stream("Friedman 2", *sklearn_datasets.make_friedman2(LENGTH, noise=50, random_state=0))
    yield _stream("Friedman 3", *sklearn_datasets.make_friedman3(LENGTH, noise=0.1, random_state=0))
    yield _river("River's Mv", synth.Mv(seed=0))
    x, peaks = rng.random((LENGTH, 7)), rng.random((6, 4))
    hills = np.exp(-8 * np.square(x[:, None, :4] - peaks).sum(axis=2)).sum(axis=1)
    yield _stream("hills", x, hills + rng.normal(0, 0.05, LENGTH))
    ratio = (1 + x[:, 0] * x[:, 1]) / (0.3 + x[:, 2] + x[:, 3] * x[:, 4]) * np.sqrt(x[:, 5])
    yield _stream("ratio of products", x, ratio + rng.normal(0, 0.1, LENGTH))
    pixels = sklearn_datasets.load_digits().data
    yield _stream("digits' pixels", pixels[:, [19, 20, 21, 27, 29, 35, 36, 37]], pixels[:, 28])
    x, walk = rng.normal(size=(LENGTH, 6)), rng.normal(0, 0.03, (LENGTH, 6)).cumsum(axis=0)
    yield _stream("wandering plane", x, (x * (1 + walk)).sum(axis=1) + rng.normal(0, 0.5, LENGTH))
    sparse = sklearn_datasets.make_sparse_uncorrelated(LENGTH, random_state=0)
    yield _stream("plane with idle inputs", *sparse)
    local = synth.FriedmanDrift("lea", (750, 1500, 2250), seed=2)
    yield _river("Friedman 1, local drift", local)
    yield _river("S&P 500 returns", datasets.SP500Stocks())
    flares = ((x, sum(y.values())) for x, y in datasets.SolarFlare())
    yield _river("solar flares", flares)
    cells = sklearn_datasets.load_breast_cancer(as_frame=True).data
    yield _stream("cell shapes", cells.iloc[:, :10], cells["worst concavity"])
    yield _one_column("yeast genes", datasets.Yeast(), "Att1", n_inputs=20)
    if DATA.is_dir():
        yield _air("urban CO", "CO(GT)")
        yield from _pans("india", "ICRISAT")
        yield from _pans("australia", "AliceSprings", "Cairns", "Hobart")
        yield from _pans("usa", "USC00381770")
        yield from _pans("colima", "C06040")


def _stream(name: str, x: ArrayLike, y: ArrayLike) -> Stream:
    inputs = pd.DataFrame(x).astype(float).rename(columns=str).reset_index(drop=True)
    return Stream(name, inputs[:LENGTH], pd.Series(np.asarray(y, dtype=float)[:LENGTH]))


def _river(name: str, samples: Iterable[tuple[Any, Any]]) -> Stream:
    x, y = zip(*itertools.islice(samples, LENGTH), strict=True)
    return _stream(name, pd.get_dummies(pd.DataFrame(x)), y)


def _one_column(
    name: str, samples: Iterable[tuple[Any, Any]], target: str, n_inputs: int | None = None
) -> Stream:
    """One input of a classification set, from the others."""
    x = pd.DataFrame([x for x, _ in itertools.islice(samples, LENGTH)])
    return _stream(name, x.drop(columns=target).iloc[:, :n_inputs], x[target])


def _lagged(name: str, values: ArrayLike, lags: list[int]) -> Stream:
    series = pd.Series(values)
    past = pd.DataFrame({lag: series.shift(lag) for lag in lags}).dropna()
    return _stream(name, past, series[past.index])


def _mackey_glass() -> list[float]:
    values = [1.2] * 18
    for _ in range(LENGTH + 200):
        values.append(0.9 * values[-1] + 0.2 * values[-18] / (1 + values[-18] ** 10))
    return values[200:]


def _air(name: str, target: str) -> Stream:
    hours = pd.read_csv(
        DATA / "classic" / "AirQualityUCI.csv", sep=";", decimal=",", na_values=-200
    )
    sensors = [*hours.filter(like="PT08"), "T", "RH", "AH"]
    hours = hours.dropna(subset=[*sensors, target])
    return _stream(name, hours[sensors], hours[target])


def _pans(network: str, *stations: str) -> Iterator[Stream]:
    days = pd.read_csv(DATA / network / "daily.csv")
    for station in stations:
        record = days[days.station == station].filter([*WEATHER, "pan_mm"])
        record = record.dropna(axis="columns", how="all").dropna()
        yield _stream(f"pan at {station}", record.drop(columns="pan_mm"), record.pan_mm)
