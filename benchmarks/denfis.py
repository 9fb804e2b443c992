"""`DENFIS` beside River's regressors: the time to predict and learn, and the error.

No stream here was used to choose its defaults. Every sample is predicted before it is learned, and
errors are taken after the first fifth of a stream.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from river import base, compose, forest, linear_model, preprocessing, rules, stream, tree

from benchmarks import streams
from benchmarks.figure import Figure
from benchmarks.tables import publish
from evolving import DENFIS

Samples = Iterable[tuple[dict[str, float], float]]

LINEAR = "River scaler and linear regression"


def scaled(model: base.Regressor) -> base.Regressor:
    return preprocessing.StandardScaler() | model


def bayesian() -> base.Regressor:
    """River's has no intercept, so it is given a constant feature."""
    with_one = compose.FuncTransformer(lambda x: {**x, "one": 1.0})
    return with_one | linear_model.BayesianLinearRegression()


RIVALS: list[tuple[str, Callable[[], base.Regressor]]] = [
    ("linear", lambda: scaled(linear_model.LinearRegression())),
    ("Bayesian linear", bayesian),
    ("Bayesian linear", lambda: scaled(bayesian())),
    ("AMRules", lambda: scaled(rules.AMRules())),
    ("adaptive tree", lambda: scaled(tree.HoeffdingAdaptiveTreeRegressor(seed=0))),
    ("adaptive forest", lambda: scaled(forest.ARFRegressor(seed=0))),
]


def run() -> Iterator[Figure]:
    yield from speeds()
    header = ["Stream", "DENFIS", "River's best", "Its RMSE", "Ratio", "Inside the 95 % interval"]
    publish("library-streams", header, accuracy(streams.held_out()))


def speeds() -> Iterator[Figure]:
    for n_inputs, n_samples in (2, 10_000), (5, 500), (5, 20_000), (30, 5000):
        samples = surface(n_inputs, n_samples).samples()
        ours, theirs = microseconds(
            n_samples,
            lambda samples=samples: partial(predict_and_learn, DENFIS(), samples),
            lambda samples=samples: partial(predict_and_learn, RIVALS[0][1](), samples),
        )
        work = f"DENFIS, {n_inputs} inputs, {n_samples:,} samples: predict and learn"
        yield Figure(work, "µs", ours, LINEAR, theirs)

    batch = surface(5, 20_000)
    samples = batch.samples()
    many, ready, from_frame = microseconds(
        len(samples),
        lambda: partial(DENFIS().learn_many, batch.x, batch.y),
        lambda: partial(learn, DENFIS(), samples),
        lambda: partial(learn, DENFIS(), stream.iter_pandas(batch.x, batch.y)),
    )
    work = "DENFIS, 5 inputs, 20,000 samples: learn_many"
    yield Figure(work, "µs", many, "learn_one over the frame's rows", from_frame)
    yield Figure(work, "µs", many, "learn_one over ready dictionaries", ready)


def microseconds(n_samples: int, *jobs: Callable[[], Callable[[], object]]) -> list[float]:
    """Processor time for each sample. Taking turns keeps a busy moment from favouring one job."""

    def cost(job: Callable[[], object]) -> float:
        start = time.process_time()
        job()
        return (time.process_time() - start) / n_samples * 1e6

    return np.min([[cost(prepare()) for prepare in jobs] for _ in range(9)], axis=0).tolist()


def predict_and_learn(model: base.Regressor, samples: Samples) -> None:
    for x, y in samples:
        model.predict_one(x)
        model.learn_one(x, y)


def learn(model: base.Regressor, samples: Samples) -> None:
    for x, y in samples:
        model.learn_one(x, y)


def accuracy(chosen: Iterable[streams.Stream]) -> Iterator[list[str]]:
    ratios = []
    for each in chosen:
        samples = each.samples()
        ours = rmse(DENFIS(), samples)
        best, rival = min((rmse(make(), samples), name) for name, make in RIVALS)
        ratios.append(ours / best)
        figures = [f"{ours:.4g}", rival, f"{best:.4g}", f"{ours / best:.3f}"]
        yield [each.name, *figures, f"{100 * coverage(samples):.0f} %"]
    yield ["**Geometric mean**", "", "", "", f"**{np.exp(np.log(ratios).mean()):.3f}**", ""]


def rmse(model: base.Regressor, samples: Samples) -> float:
    errors = []
    for x, y in samples:
        errors.append(model.predict_one(x) - y)
        model.learn_one(x, y)
    return float(np.sqrt(np.mean(np.square(errors[len(errors) // 5 :]))))


def coverage(samples: Samples) -> float:
    model, inside = DENFIS(), []
    for x, y in samples:
        interval = model.predict_one(x, with_interval=True)
        inside.append(interval.lower <= y <= interval.upper)
        model.learn_one(x, y)
    return float(np.mean(inside[len(inside) // 5 :]))


def surface(n_inputs: int, n_samples: int) -> streams.Stream:
    """A noisy plane through all the inputs, with a ripple across the first two."""
    rng = np.random.default_rng(n_inputs)
    x = rng.random((n_samples, n_inputs))
    y = x @ rng.normal(size=n_inputs) + np.cos(4 * x[:, 0] + 3 * x[:, 1])
    noisy = pd.Series(y + rng.normal(0, 0.2, n_samples))
    return streams.Stream("surface", pd.DataFrame(x).rename(columns=str), noisy)
