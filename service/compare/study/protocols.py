"""Running one model on one sample, without letting it see a reading that it is tested on."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import ParameterGrid
from threadpoolctl import threadpool_limits

from evolving import evaluation
from evolving.evaluation import Split
from evolving.retraining import Retrained
from service.compare.baselines import Persistence
from service.compare.lineup import refit_offset
from service.compare.messages import DENFIS
from service.compare.registry import Model, find_model, is_online, usable_mm
from service.compare.rival import require_a_fit
from service.compare.study.design import Design, Protocol
from service.compare.study.sample import Sample
from service.errors import PanfillError

Floats = NDArray[np.float64]
Choice = dict[str, float]

_WARM_UP_DAYS, _WARM_UP_MONTHS = 365, 36
_MONTHS_BETWEEN_REFITS = 12
_ROWS_FOR_ONE_SPLIT = 1000  # with fewer, one validation split would choose by luck


@dataclass(frozen=True)
class Run:
    """What a model said of each reading: NaN where it was not tested, or failed.

    Attributes
    ----------
    chosen
        For each split, the settings that did best on its training rows.
    failure
        Why the model could not run, or what stood in for it and why.
    """

    model: str
    estimates_mm: Floats
    chosen: list[Choice] = field(default_factory=list)
    cpu_seconds: float = 0.0
    failure: str = ""


def splits(sample: Sample, protocol: Protocol) -> list[Split]:
    """The training and test rows. Prequential training is a warm-up, after which it goes on."""
    rows = len(sample.table)
    if protocol is Protocol.FOLDS:
        return evaluation.contiguous_folds(rows)
    if protocol is Protocol.SPLIT:
        return evaluation.holdout(rows)
    warm_up = _WARM_UP_MONTHS if sample.monthly else _WARM_UP_DAYS
    return evaluation.holdout(rows, min(warm_up / rows, 0.3))


def scores_the_engine(sample: Sample, design: Design) -> bool:
    """Whether `denfis` is the station engine, which can only take days, and in order."""
    return design.protocol is Protocol.PREQUENTIAL and not sample.monthly


def run_model(sample: Sample, name: str, design: Design) -> Run:
    """Test a model. One that raises an error has no estimates, and the study goes on."""
    model, started = find_model(name), time.process_time()
    estimates_mm = np.full(len(sample.table), np.nan)
    chosen, failure = [], ""
    try:
        x, y = sample.inputs(model.inputs_or(design.inputs)), sample.pan_mm
        # Sums round differently on different numbers of threads, and training magnifies that.
        with threadpool_limits(1), np.errstate(all="ignore"):
            for train, test in splits(sample, design.protocol):
                if design.protocol is Protocol.PREQUENTIAL:
                    everywhere_mm, failure = _prequential(sample, name, x, design)
                    estimates_mm[test] = everywhere_mm[test]
                else:
                    chosen.append(_best(model, x[train], y[train]))
                    estimates_mm[test] = _held_out(model, chosen[-1], x, y, (train, test))
    except Exception as error:
        return Run(name, np.full(len(sample.table), np.nan), failure=f"left out: {error}")
    return Run(name, estimates_mm, chosen, time.process_time() - started, failure)


def validation_rmse_mm(model: Model, choice: Choice, x: Floats, y: Floats) -> float:
    """The error on rows held out from these training rows; infinite if the model diverged."""
    few = len(y) < _ROWS_FOR_ONE_SPLIT
    inner = evaluation.contiguous_folds(len(y)) if few else evaluation.holdout(len(y))
    errors_mm = np.concatenate([_held_out(model, choice, x, y, s) - y[s[1]] for s in inner])
    return math.inf if np.isnan(errors_mm).any() else math.sqrt(np.mean(errors_mm**2))


def _best(model: Model, x: Floats, y: Floats) -> Choice:
    if not model.choices:
        return {}
    choices: list[Choice] = list(ParameterGrid(dict(model.choices)))
    return min(choices, key=lambda choice: validation_rmse_mm(model, choice, x, y))


def _held_out(model: Model, choice: Choice, x: Floats, y: Floats, split: Split) -> Floats:
    train, test = split
    learner = model.make(**choice)
    if not is_online(learner):
        return usable_mm(learner.fit(x[train], y[train]).predict(x[test]))
    if isinstance(learner, Persistence):  # frozen, it would repeat one reading for years
        return evaluation.prequential(learner, x, y)[test]
    for row, target in zip(x[train].tolist(), y[train].tolist(), strict=True):
        learner.learn_one(dict(enumerate(row)), target)
    return usable_mm([learner.predict_one(dict(enumerate(row))) for row in x[test].tolist()])


def _prequential(sample: Sample, name: str, x: Floats, design: Design) -> tuple[Floats, str]:
    """The estimates that a live comparison would make, and what stood in for a fit, if any did."""
    if name == DENFIS and scores_the_engine(sample, design):
        return sample.table["estimate_mm"].to_numpy(), ""
    learner = find_model(name).make()
    if is_online(learner):
        return usable_mm(evaluation.prequential(learner, x, sample.pan_mm)), ""
    every = _MONTHS_BETWEEN_REFITS if sample.monthly else design.refit_every
    refitted = Retrained(learner, every, design.refit_window, refit_offset(sample.station))
    first_fit = f"its first fit, which takes {refitted.warm_up} readings"
    if len(x) <= refitted.warm_up:
        raise PanfillError(f"the record ends before {first_fit}")
    estimates_mm = usable_mm(evaluation.prequential(refitted, x, sample.pan_mm))
    require_a_fit(refitted)
    if refitted.n_failures:
        return estimates_mm, f"an older fit stood in for one that failed: {refitted.last_failure}"
    [(unscored, _)] = splits(sample, design.protocol)
    starts_cold = len(unscored) < refitted.warm_up
    return estimates_mm, f"the mean stood in until {first_fit}" if starts_cold else ""
