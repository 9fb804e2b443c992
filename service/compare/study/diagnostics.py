"""A look inside the two fuzzy models, on the first 70 % of a sample."""

from __future__ import annotations

from dataclasses import dataclass

from sklearn.model_selection import ParameterGrid
from threadpoolctl import threadpool_limits

from evolving import evaluation, selection
from evolving.batch.anfis import ANFIS
from evolving.batch.base import Floats
from service.compare.messages import LIBRARY_DENFIS
from service.compare.registry import MODELS
from service.compare.study.protocols import validation_rmse_mm
from service.compare.study.sample import Sample

_FEW_INPUTS = 3


@dataclass(frozen=True)
class Diagnostics:
    """How Dthr, the choice of inputs and training shape the models.

    Attributes
    ----------
    sweep
        The textbook DENFIS's validation RMSE by Dthr, at the best of its other settings.
    self_tuned_rmse_mm
        That of the library's DENFIS, which has no Dthr to set.
    stepwise, principal
        The inputs that stepwise regression and principal components choose.
    subsets
        The training RMSE of a one-epoch ANFIS on each few inputs, best first.
    anfis
        Fully trained on the inputs `anfis_inputs`.
    """

    sweep: dict[float, float]
    self_tuned_rmse_mm: float
    stepwise: list[str]
    principal: list[str]
    subsets: dict[tuple[str, ...], float]
    anfis: ANFIS
    anfis_inputs: tuple[str, ...]


def diagnose(sample: Sample, inputs: tuple[str, ...]) -> Diagnostics:
    [(train, _)] = evaluation.holdout(len(sample.table))
    x, y = sample.inputs(inputs)[train], sample.pan_mm[train]
    few = min(_FEW_INPUTS, len(inputs))
    with threadpool_limits(1):
        subsets = {
            tuple(inputs[column] for column in subset.columns): subset.rmse
            for subset in selection.anfis_search(x, y, few)
        }
        # A grid's rules double with each input.
        anfis_inputs = inputs if len(inputs) <= 6 else next(iter(subsets))
        return Diagnostics(
            sweep=_sweep(x, y),
            self_tuned_rmse_mm=validation_rmse_mm(MODELS[LIBRARY_DENFIS], {}, x, y),
            stepwise=[inputs[column] for column in selection.stepwise(x, y)],
            principal=[inputs[column] for column in selection.principal_inputs(x, few)],
            subsets=subsets,
            anfis=ANFIS().fit(sample.inputs(anfis_inputs)[train], y),
            anfis_inputs=anfis_inputs,
        )


def _sweep(x: Floats, y: Floats) -> dict[float, float]:
    model = MODELS["textbook-denfis"]
    return {
        dthr: min(
            validation_rmse_mm(model, choice, x, y)
            for choice in ParameterGrid({**model.choices, "dthr": [dthr]})
        )
        for dthr in model.choices["dthr"]
    }
