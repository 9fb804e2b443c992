"""A batch learner as a River regressor, refitted on a sliding window."""

from __future__ import annotations

import functools
import json
import math
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from river import base
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from threadpoolctl import ThreadpoolController

from evolving.batch.base import Floats, Learner, extent
from evolving.online.columns import number

WARM_UP = 30  # Readings before the first fit, unless `every` is smaller.

_thread_pools = functools.cache(ThreadpoolController)  # Finding them takes milliseconds.


class Retrained(base.Regressor):
    """Refits a batch learner on the latest readings, on a schedule that counts readings.

    A fit that raises or diverges is counted, and the last good one stays in use. Until there is
    one, the estimate is the mean target. An absent input takes its mean in the training rows.

    Parameters
    ----------
    learner
        A scikit-learn regressor. Each fit uses a clone. It must be seeded for `restore` to give
        the same model back.
    every
        Readings between fits.
    window
        How many of the latest readings a fit sees.
    offset
        Any integer, such as a checksum of a station's name. It shifts the schedule, so that
        streams which run in step do not all refit at once.
    guess
        If false, the estimate is NaN until there is a fit, and not the mean.

    Attributes
    ----------
    age
        Readings learned since the fit in use, or since the start.
    n_fits, n_failures
        How many fits were good, and how many were not.
    fit_seconds, last_failure
        How long the latest attempt took, and why the latest failure failed. Neither is saved.
    """

    def __init__(
        self,
        learner: Learner,
        every: int = 90,
        window: int = 1095,
        offset: int = 0,
        guess: bool = True,
    ) -> None:
        if every < 1 or window < 1:
            raise ValueError(f"every and window must be at least 1, not {every} and {window}")
        self.learner = learner
        self.every = every
        self.window = window
        self.offset = offset
        self.guess = guess
        self.age = self.n_fits = self.n_failures = self._seen = 0
        self.fit_seconds = 0.0
        self.last_failure = ""
        self._columns: dict[Any, int] = {}
        # Both hold the target and then the inputs, with NaN for those that were absent.
        self._recent: Floats = np.empty((0, 1))
        self._fitted_on: Floats = np.empty((0, 1))
        self._fit: _Fit | None = None

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"learner": LinearRegression()}

    @property
    def ready(self) -> bool:
        """Whether estimates come from a fit."""
        return len(self._fitted_on) > 0

    @property
    def warm_up(self) -> int:
        """How many readings come before the first fit."""
        return min(WARM_UP, self.every)

    def learn_one(self, x: dict[Any, Any], y: float | None) -> None:
        self._add_columns(x)
        if math.isfinite(target := number("the target", y)):
            self._learn(np.column_stack([[target], self._row(x)]))

    def predict_one(self, x: dict[Any, Any]) -> float:
        return float(self._predict(self._row(x))[0])

    def learn_rows(self, x: ArrayLike, y: ArrayLike) -> None:
        """Learn rows, as `predict_learn_many` takes them, skipping fits that a later one replaces.

        The model is the same as after a loop. Only the fits that were made are counted.
        """
        inputs, targets = self._table(x), _targets(x, y)
        self._learn(np.column_stack([targets, inputs])[np.isfinite(targets)])

    def predict_rows(self, x: ArrayLike) -> Floats:
        """The present fit's estimate for each row. The columns are the features 0, 1, 2..."""
        return self._predict(self._table(x))

    def predict_learn_many(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Predict each row and then learn it, with one call to the learner between refits.

        The columns are the features 0, 1, 2... A row whose target is NaN is only predicted.
        """
        inputs, targets = self._table(x), _targets(x, y)
        known = np.flatnonzero(np.isfinite(targets))
        estimates, start = np.empty(len(targets)), 0
        while start < len(targets):
            guessing = self.guess and not self.ready  # The mean moves with every reading.
            block = 1 if guessing else self._until_due()
            learned, known = known[:block], known[block:]
            stop = learned[-1] + 1 if len(learned) == block else len(targets)
            estimates[start:stop] = self._predict(inputs[start:stop])
            self._learn(np.column_stack([targets[learned], inputs[learned]]))
            start = stop
        return estimates

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The whole state, as arrays that need no pickling. Features must be text or integers.

        The model is saved as the rows that it was fitted on, which works for any learner.
        """
        return {
            "features": np.array(json.dumps(list(self._columns))),
            "counts": np.array([self._seen, self.age, self.n_fits, self.n_failures]),
            "recent": self._recent.copy(),
            "fitted_on": self._fitted_on.copy(),
        }

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Take up a state from `to_arrays`. The fit is repeated when it is first needed."""
        features = json.loads(arrays["features"].item())
        self._columns = {name: column for column, name in enumerate(features)}
        self._seen, self.age, self.n_fits, self.n_failures = arrays["counts"].tolist()
        self._recent, self._fitted_on = arrays["recent"].copy(), arrays["fitted_on"].copy()
        self._fit = None

    def _add_columns(self, names: Iterable[Any]) -> None:
        # Sorted, so that the order of a reading's keys cannot change the fit.
        for name in sorted(set(names) - self._columns.keys(), key=str):
            self._columns[name] = len(self._columns)
            self._recent = np.pad(self._recent, [(0, 0), (0, 1)], constant_values=np.nan)

    def _row(self, x: dict[Any, Any]) -> Floats:
        return np.array([[number(f"feature {name!r}", x.get(name)) for name in self._columns]])

    def _table(self, x: ArrayLike) -> Floats:
        given = np.asarray(x, dtype=float)
        if given.ndim != 2:
            raise ValueError(f"x needs a row per target, not the shape {given.shape}")
        self._add_columns(range(given.shape[1]))
        inputs = np.full((len(given), len(self._columns)), np.nan)
        inputs[:, [self._columns[name] for name in range(given.shape[1])]] = given
        return inputs

    def _until_due(self) -> int:
        if self._seen < self.warm_up:
            return self.warm_up - self._seen
        return self.every - (self._seen - self.offset) % self.every

    def _learn(self, rows: Floats) -> None:
        """Take in readings, and make the latest good fit of those that fall due among them."""
        history = np.vstack([self._recent, rows])
        counts = self._seen + np.arange(1, len(rows) + 1)
        due = (counts > self.warm_up) & ((counts - self.offset) % self.every == 0)
        self._recent = history[-self.window :].copy()
        self._seen += len(rows)
        self.age += len(rows)
        for count in counts[due | (counts == self.warm_up)][::-1].tolist():
            age = self._seen - count
            window = history[: len(history) - age][-self.window :].copy()
            if self._try_fit(window):
                self._fitted_on, self.age = window, age
                self.n_fits += 1
                return

    def _try_fit(self, rows: Floats) -> bool:
        started = time.perf_counter()
        try:
            self._fit = _Fit(self.learner, rows)
        except Exception as error:  # Whatever a learner does, the stream goes on.
            self.n_failures += 1
            self.last_failure = f"{type(error).__name__}: {error}"
            return False
        finally:
            self.fit_seconds = time.perf_counter() - started
        return True

    def _predict(self, x: Floats) -> Floats:
        if self.ready and self._fit is None and not self._try_fit(self._fitted_on):
            self._fitted_on = self._fitted_on[:0]  # The learner has changed since it was saved.
        if self._fit is not None:
            return self._fit.predict(x)
        mean = self._recent[:, 0].mean() if len(self._recent) else 0.0
        return np.full(len(x), mean if self.guess else np.nan)


def _targets(x: ArrayLike, y: ArrayLike) -> Floats:
    targets = np.asarray(y, dtype=float)
    if targets.shape != np.shape(x)[:1]:
        raise ValueError(f"x needs a row per target, not shapes {np.shape(x)}, {targets.shape}")
    return targets


class _Fit:
    """A fitted learner, with the means that stand in for absent inputs."""

    def __init__(self, learner: Learner, rows: Floats) -> None:
        y, x = rows[:, 0], np.ma.masked_invalid(rows[:, 1:])
        self._columns = np.flatnonzero(x.count(axis=0))
        self._means = x[:, self._columns].mean(axis=0).filled()
        # Sums round differently on different numbers of threads, and training magnifies that.
        with _thread_pools().limit(limits=1):
            self._model: Learner = clone(learner).fit(self._complete(x.data), y)
        rmse = np.sqrt(np.mean((self.predict(x.data) - y) ** 2))
        # Any constant among the targets is within their range, so a fit that is not has diverged.
        if not rmse <= extent(y)[1]:
            raise ArithmeticError(f"the fit diverged, to a training RMSE of {rmse:.3g}")

    def predict(self, x: Floats) -> Floats:
        with _thread_pools().limit(limits=1):
            return self._model.predict(self._complete(x))

    def _complete(self, x: Floats) -> Floats:
        used = x[:, self._columns]
        return np.where(np.isfinite(used), used, self._means)
