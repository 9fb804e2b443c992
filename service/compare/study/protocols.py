"""Running one model on one sample, without letting it see a reading that it is tested on."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.model_selection import ParameterGrid
from threadpoolctl import threadpool_limits

from evolving import evaluation
from evolving.batch.base import Floats
from evolving.evaluation import Split
from evolving.retraining import WARM_UP
from service.compare.baselines import Formula, Persistence
from service.compare.messages import DENFIS, LIBRARY_DENFIS
from service.compare.registry import Comparator, find_model, is_online, usable_mm
from service.compare.rival import OneByOne, Rival
from service.compare.study.design import Protocol, StudyDesign
from service.compare.study.sample import Sample
from service.errors import PanfillError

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
        Why the model could not run, or the last thing that went wrong as it ran.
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
    usual = _WARM_UP_MONTHS if sample.monthly else _WARM_UP_DAYS
    warm_up = max(min(usual, round(0.3 * rows)), untrained_readings(sample, protocol))
    return evaluation.holdout(rows, warm_up / rows)


def untrained_readings(sample: Sample, protocol: Protocol) -> int:
    """How many readings go by before every model is trained. They are never scored."""
    if protocol is not Protocol.PREQUENTIAL:
        return 0
    return _MONTHS_BETWEEN_REFITS if sample.monthly else WARM_UP


def reference(sample: Sample, design: StudyDesign) -> str:
    """The DENFIS that the others are tested against. The station's only takes days, in order."""
    in_order = design.protocol is Protocol.PREQUENTIAL
    return DENFIS if in_order and not sample.monthly else LIBRARY_DENFIS


def run_model(sample: Sample, name: str, design: StudyDesign) -> Run:
    """Test a model. One that raises an error has no estimates, and the study goes on."""
    started = time.process_time()
    try:
        # Sums round differently on different numbers of threads, and training magnifies that.
        with threadpool_limits(1), np.errstate(all="ignore"):
            if name == DENFIS:
                run = _station_model(sample, design)
            elif design.protocol is Protocol.PREQUENTIAL:
                run = _prequential(sample, name, design)
            else:
                run = _trained_apart(sample, name, design)
    except Exception as error:
        return Run(name, np.full(len(sample.table), np.nan), failure=f"left out: {error}")
    tested = np.concatenate([test for _, test in splits(sample, design.protocol)])
    estimates_mm = np.full(len(sample.table), np.nan)
    estimates_mm[tested] = run.estimates_mm[tested]
    return replace(run, estimates_mm=estimates_mm, cpu_seconds=time.process_time() - started)


def validation_rmse_mm(model: Comparator, choice: Choice, x: Floats, y: Floats) -> float:
    """The error on rows held out from these training rows; infinite if the model diverged."""
    few = len(y) < _ROWS_FOR_ONE_SPLIT
    inner = evaluation.contiguous_folds(len(y)) if few else evaluation.holdout(len(y))
    errors_mm = np.concatenate([_held_out(model, choice, x, y, s) - y[s[1]] for s in inner])
    return math.inf if np.isnan(errors_mm).any() else math.sqrt(np.mean(errors_mm**2))


def _station_model(sample: Sample, design: StudyDesign) -> Run:
    if reference(sample, design) != DENFIS:
        raise PanfillError(
            "the station's model needs --protocol prequential and daily readings; "
            f"the library's is called {LIBRARY_DENFIS}"
        )
    return Run(DENFIS, sample.table["estimate_mm"].to_numpy())


def _prequential(sample: Sample, name: str, design: StudyDesign) -> Run:
    """The estimates that a live comparison would make."""
    model = find_model(name)
    every = _MONTHS_BETWEEN_REFITS if sample.monthly else design.refit_every
    rival = Rival(model, sample.station, every, design.refit_window)
    estimates_mm = rival.estimates_mm(sample.inputs(model.inputs_or(design.inputs)), sample.pan_mm)
    failure = rival.learner.last_failure
    if failure and np.isnan(estimates_mm).all():
        raise PanfillError(failure)
    return Run(name, estimates_mm, failure=failure and f"it failed at times, last with {failure}")


def _trained_apart(sample: Sample, name: str, design: StudyDesign) -> Run:
    """Each test period's estimates, from settings and a fit that its training rows decide."""
    model = find_model(name)
    x, y = sample.inputs(model.inputs_or(design.inputs)), sample.pan_mm
    run = Run(name, np.full(len(y), np.nan))
    for train, test in splits(sample, design.protocol):
        run.chosen.append(_best(model, x[train], y[train]))
        run.estimates_mm[test] = _held_out(model, run.chosen[-1], x, y, (train, test))
    return run


def _best(model: Comparator, x: Floats, y: Floats) -> Choice:
    if not model.choices:
        return {}
    choices: list[Choice] = list(ParameterGrid(dict(model.choices)))
    return min(choices, key=lambda choice: validation_rmse_mm(model, choice, x, y))


def _held_out(model: Comparator, choice: Choice, x: Floats, y: Floats, split: Split) -> Floats:
    train, test = split
    learner = model.make(**choice)
    if isinstance(learner, Persistence):  # frozen, it would repeat one reading for years
        return OneByOne(learner).predict_learn_many(x, y)[test]
    if isinstance(learner, Formula) or is_online(learner):
        sequential = learner if isinstance(learner, Formula) else OneByOne(learner)
        sequential.learn_rows(x[train], y[train])
        return usable_mm(sequential.predict_rows(x[test]))
    return usable_mm(learner.fit(x[train], y[train]).predict(x[test]))
