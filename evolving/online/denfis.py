"""DENFIS as a River regressor."""

from __future__ import annotations

import math
import struct
from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from river import base, utils

from evolving.online import explanation, format_1, inputs, mending, prediction, steps, system
from evolving.online import parameters as p
from evolving.online.columns import TARGET, WEIGHT, Features, number, numbers, series
from evolving.online.core.rule_base import Floats
from evolving.online.estimator import EvolvingEstimator, require_count, require_positive
from evolving.online.handle import handle_of
from evolving.online.system import System, SystemSettings

if TYPE_CHECKING:
    from river.conf import Interval
    from river.proba import Gaussian

_MIN_WEIGHT, _MAX_WEIGHT = 1e-30, 1e30


class DENFIS(EvolvingEstimator[System], base.Regressor):
    """Dynamic evolving neural-fuzzy inference system.

    ECM clusters the inputs as they arrive, and each cluster is a first-order Takagi-Sugeno rule
    with triangular memberships. The nearest rules are blended to predict, and learn by weighted
    recursive least squares. No sample is kept, and features need no scaling.

    By default it tunes itself. It finds the inputs along which rules are needed, how large the
    rules should be, how far to trust them, and how much to favour the recent past. Giving `dthr` or
    `forgetting`, or `shared=False`, turns all of that off.

    Parameters
    ----------
    dthr
        The largest radius of a cluster, as a share of the inputs' ranges. Smaller values give more
        and narrower rules. With fixed settings it defaults to 0.1.
    n_blended
        How many of the nearest rules answer, and learn from, each sample.
    width
        How far a membership reaches from its centre, in multiples of the largest radius. It
        defaults to 5, or with fixed settings to 2.
    forgetting
        How much of its past a rule keeps each time it learns. Lower values follow change faster,
        and noise too. With fixed settings it defaults to 0.97.
    max_rules
        The cap on rules: by default 64, or with fixed settings 32. There, a new rule replaces the
        one that has gone longest without being the nearest, if that is over 32 times `max_rules`
        samples; else none is founded.
    shared
        Whether each consequent is a linear part that all rules share plus a deviation of its own.
        If not, rules stand alone and a new one copies its nearest neighbour, as published.
    confidence_level
        The share of targets that the predictive interval should hold.

    Examples
    --------
    >>> from river import datasets, evaluate, metrics
    >>> from evolving import DENFIS
    >>> evaluate.progressive_val_score(datasets.TrumpApproval(), DENFIS(), metrics.MAE())
    MAE: 0.234418

    References
    ----------
    [^1]: Kasabov, N. and Song, Q. (2002). IEEE Transactions on Fuzzy Systems 10(2), 144-154.
    """

    def __init__(
        self,
        dthr: float | None = None,
        n_blended: int = 3,
        width: float | None = None,
        forgetting: float | None = None,
        max_rules: int | None = None,
        shared: bool = True,
        confidence_level: float = 0.95,
    ) -> None:
        self.dthr = dthr
        self.n_blended = n_blended
        self.width = width
        self.forgetting = forgetting
        self.max_rules = max_rules
        self.shared = shared
        self.confidence_level = confidence_level
        super().__init__()

    def learn_one(self, x: Features, y: float | None, w: float = 1.0) -> None:
        """Learn one sample, which counts as `w` samples. One with no target teaches nothing."""
        columns = self._columns
        values_of, pack = columns.values, columns.pack
        # The usual sample, with a number for each known feature, takes no Python loop. Only a plain
        # dict can be trusted to say that a key is absent: a defaultdict would add it.
        if type(x) is dict and len(x) == columns.count and _MIN_WEIGHT < w < _MAX_WEIGHT:
            try:
                if _learn(self._handle, pack(*(y, w) + values_of(x)), 0):  # noqa: RUF005
                    return
            except (KeyError, struct.error):
                pass
        values, y, w = numbers(x), number("the target", y), number("the weight", w)
        _require_weights(np.array([w]))
        self._prepare(values)
        row = self._columns.row(values, y, w)
        while not _learn(self._handle, row, 0):
            self._mend()

    def learn_many(self, X: Any, y: Any, w: Any = 1.0) -> None:  # noqa: N803
        """Learn the rows of a data frame in order. `w` is one weight, or one for each row."""
        n_rows = len(X)
        values = {name: series(f"feature {name!r}", X[name], n_rows) for name in _names(X)}
        targets = series("the target", y, n_rows)
        weights = series("the weight", w if np.ndim(w) else np.full(n_rows, w), n_rows)
        _require_weights(weights)
        if n_rows:
            self._prepare(values)
            rows = self._columns.rows(values, n_rows)
            rows[:, TARGET], rows[:, WEIGHT] = targets, weights
            packed, done = rows.tobytes(), 0
            while (done := steps.learn_many(self._handle, packed, done, n_rows)) < n_rows:
                self._mend()

    @overload
    def predict_one(self, x: Features, with_interval: Literal[False] = False) -> float: ...
    @overload
    def predict_one(self, x: Features, with_interval: Literal[True]) -> Interval: ...
    def predict_one(self, x: Features, with_interval: bool = False) -> float | Interval:
        """Predict the target, or 0 before any learning. The model is left as it was.

        `with_interval` asks instead for the interval that should hold it at `confidence_level`.
        """
        if with_interval:
            from river.conf import Interval

            y, sd = self._mean_and_sd(x)
            reach = sd * float(self._state.summary[0]["interval_sd"])
            return Interval(lower=y - reach, upper=y + reach)
        columns = self._columns
        values_of, pack = columns.values, columns.pack_query
        try:
            row = pack(*values_of(x)) if type(x) is dict else columns.query(x)
        except (KeyError, struct.error):
            row = columns.query(x)
        return _predict(self._handle, row, 0)

    def predict_dist_one(self, x: Features) -> Gaussian:
        """The prediction and the size of its error, as a normal distribution."""
        from river.proba import Gaussian

        (y, sd), distribution = self._mean_and_sd(x), Gaussian()
        # River makes a distribution from values only. These two have that mean and deviation.
        for side in (-1, 1):
            distribution.update(y + side * min(sd, inputs.MAX_MAGNITUDE) / math.sqrt(2))
        return distribution

    def predict_many(self, X: Any) -> Any:  # noqa: N803
        """A series of predictions for the rows of a data frame."""
        names, predictions = self._columns.wanted(_names(X)), np.zeros(len(X))
        values = {name: series(f"feature {name!r}", X[name], len(X)) for name in names}
        if len(X):
            rows = self._columns.rows(values, len(X)).tobytes()
            steps.predict_many(self._handle, rows, predictions)
        like = utils.dataframe.into_frame(X)
        return utils.dataframe.to_native_series(predictions, name=None, like=like)

    @property
    def n_rules(self) -> int:
        """How many rules there are."""
        return int(self._state.clusters.size[0])

    @property
    def relevance(self) -> dict[str, float]:
        """How much each input counts in telling the rules apart, as shares that sum to one."""
        return explanation.relevance(self._state, self._columns)

    def rules(self, target: str = "y") -> list[str]:
        """Each rule as a line of IF-THEN text, in the features' own names and units."""
        return explanation.rules(self._state, self._columns, target)

    def debug_one(self, x: Features) -> str:
        """How the prediction for `x` comes about: the inputs used, and each rule's say."""
        return explanation.account(self._state, self._columns, x)

    def _mean_and_sd(self, x: Features) -> tuple[float, float]:
        state, row = system.with_own_working_space(self._state), self._columns.query(x)
        y = _predict(handle_of(state), row, 0)
        return y, prediction.error_sd(state, min(self.n_blended, self.n_rules))

    def _prepare(self, names: Collection[Hashable]) -> None:
        """Make inputs of the new features, and of the presence of those that have been absent."""
        n_known = len(self._state.inputs)
        self._admit(names)
        table, columns = self._state.inputs, self._columns
        given = {columns.places.get(name) for name in columns.pooled(dict.fromkeys(names, 0.0))}
        places, has_learned = table["place"].tolist(), bool(table[0]["count"])
        unwatched = np.flatnonzero((table["presence_of"] | table["has_presence"]) == 0)[1:].tolist()
        self._watch(
            [j for j in unwatched if places[j] not in given or (has_learned and j >= n_known)]
        )

    def _watch(self, features: list[int]) -> None:
        """Add the presence of each of these inputs as an input."""
        if features:
            first = len(self._state.inputs)
            self._add_inputs(self._state.inputs["place"][features].tolist())
            for j, feature in enumerate(features, first):
                mending.start_presence(self._state.inputs, j, feature)

    def _mend(self) -> None:
        """Do what kept `steps.learn` from learning the sample that it has just read."""
        table, values = self._state.inputs, self._state.values
        for j in range(1, len(table)):
            if inputs.has_stray(table[j]):
                mending.forget_stray_input(self._state, j)
        if inputs.has_stray(table[0]):
            self._adopt(mending.forget_stray_target(self._state, self._create(len(table) - 1)))
        if self._state.tuned:
            needs = map(inputs.needs_presence, table, values)
            self._watch([j for j, is_needed in enumerate(needs) if is_needed])

    def _adopt(self, state: System) -> None:
        self._state, self._handle = state, handle_of(state)

    def _create(self, n_inputs: int) -> System:
        tuned = bool(self.shared) and self.dthr is None and self.forgetting is None
        width, max_rules = (p.WIDTH, p.MAX_RULES) if tuned else (p.FIXED_WIDTH, p.FIXED_MAX_RULES)
        forgetting = p.FORGETTING if tuned else p.FIXED_FORGETTING
        settings = SystemSettings(
            tuned=tuned,
            dthr=require_positive("dthr", _given(self.dthr, p.DTHR)),
            n_blended=require_count("n_blended", self.n_blended),
            width=require_positive("width", _given(self.width, width)),
            forgetting=require_positive("forgetting", _given(self.forgetting, forgetting), 1),
            max_rules=require_count("max_rules", _given(self.max_rules, max_rules)),
            shared=bool(self.shared),
            confidence_level=require_positive("confidence_level", self.confidence_level, 0.9999),
        )
        return system.create(settings, n_inputs)

    def _from_format_1(self, model: Floats, table: Floats) -> System:
        return format_1.read_system(model, table, self._create(self._columns.count))


def _given(value: Any, default: float) -> Any:
    return default if value is None else value


def _names(frame: Any) -> list[Hashable]:
    if not hasattr(frame, "columns"):
        raise TypeError(f"X must be a data frame, not {type(frame).__name__}: try pd.DataFrame(X)")
    return list(frame.columns)


def _require_weights(weights: Floats) -> None:
    wrong = ~((weights == 0) | ((weights > _MIN_WEIGHT) & (weights < _MAX_WEIGHT)))
    if wrong.any():
        raise ValueError(f"a weight must be 0, or between 1e-30 and 1e30, not {weights[wrong][0]}")


_predict = steps.direct(steps.predict, DENFIS()._handle, b"", 0)
_learn = steps.direct(steps.learn, DENFIS()._handle, b"", 0)
