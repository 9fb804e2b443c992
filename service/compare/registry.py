"""Every model by name, for live comparison and for the study. A new one needs one line here."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from river.base import Estimator, Regressor

import evolving
from evolving.batch.base import Learner
from evolving.batch.catalogue import LEARNERS
from service.compare.baselines import Climatology, Formula, Persistence
from service.compare.messages import DENFIS, LIBRARY_DENFIS
from service.errors import PanfillError
from service.physics import formulas

if TYPE_CHECKING:
    from typing_extensions import TypeIs

DIVERGED_MM = 100.0  # several times what any pan loses in a day
_RIVER = "river:"


@dataclass(frozen=True)
class Comparator:
    """How to make a model, and what it may be given.

    Attributes
    ----------
    make
        Returns a formula, or an untrained and seeded River or scikit-learn regressor whose features
        are numbered.
    inputs
        The features that it needs, in order; None if it learns from whichever are chosen.
    choices
        Arguments of `make`, with the values that a study tries on its training rows.
    """

    make: Callable[..., Regressor | Learner | Formula]
    inputs: tuple[str, ...] | None = None
    choices: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def inputs_or(self, chosen: tuple[str, ...]) -> tuple[str, ...]:
        return chosen if self.inputs is None else self.inputs


def _denfis(**settings: Any) -> Regressor:
    return evolving.DENFIS(**settings)  # looked up late, since that loads compiled code


def _arguments(formula: Callable[..., Any]) -> tuple[str, ...]:
    """The features that a formula takes. FAO-56's own gets the radiation that FAO-56 would."""
    own = {"solar_mj_m2": "fao_solar_mj_m2"} if formula is formulas.penman_monteith_mm else {}
    return tuple(own.get(name, name) for name in inspect.signature(formula).parameters)


_FORMULAS: dict[str, Callable[..., Any]] = {
    "penman-monteith": formulas.penman_monteith_mm,
    "penman": formulas.penman_mm,
    "penpan": formulas.penpan_mm,
    "priestley-taylor": formulas.priestley_taylor_mm,
    "makkink": formulas.makkink_mm,
    "hamon": formulas.hamon_mm,
    "brutsaert-stricker": formulas.brutsaert_stricker_mm,
    "stephens-stewart": formulas.stephens_stewart_terms_mm,
}
_LEARNER_CHOICES: dict[str, dict[str, Sequence[float]]] = {
    "anfis-subtractive": {"radius": (0.8, 0.5, 0.35)},
    "lmann": {"hidden": (1, 3, 5, 9)},
    "rbnn": {"hidden": (5, 9, 20), "sigma": (1.5, 0.85, 0.5)},
    "grnn": {"sigma": (0.2, 0.14, 0.1, 0.07, 0.05)},
    "ls-svr": {"sigma": (2.0, 1.0, 0.5)},
    "mars": {"degree": (1, 2)},
    "m5": {"min_rows": (4, 16, 64)},
    "som": {"side": (2, 3, 5)},
}
_DENFIS_CHOICES = {"dthr": (0.3, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01), "forgetting": (1.0, 0.97, 0.9)}
# With room for many rules, or the cap would hide what a small Dthr does.
_textbook_denfis = partial(_denfis, shared=False, forgetting=0.9, max_rules=2000)

# The station's own model is not among them: it runs on a record, and not on a table of inputs.
MODELS: dict[str, Comparator] = {
    LIBRARY_DENFIS: Comparator(_denfis),  # it tunes itself
    "textbook-denfis": Comparator(_textbook_denfis, None, _DENFIS_CHOICES),
    "textbook-anfis": Comparator(partial(LEARNERS["anfis"], ridge=1e-9)),  # type: ignore[call-arg]
    **{
        name: Comparator(make, None, _LEARNER_CHOICES.get(name, {}))
        for name, make in LEARNERS.items()
    },
    **{
        name + suffix: Comparator(partial(Formula, formula, fitted), _arguments(formula))
        for name, formula in _FORMULAS.items()
        for suffix, fitted in (("", False), ("-fitted", True))
    },
    "persistence": Comparator(Persistence, ()),
    "climatology": Comparator(Climatology, ("day_of_year",)),
}


def find_model(name: str) -> Comparator:
    """A model of `MODELS`, or one of River's regressors by a name such as river:rules.AMRules."""
    if name.startswith(_RIVER):
        return _river_model(name.removeprefix(_RIVER))
    if name not in MODELS:
        raise PanfillError(
            f"no model is called {name!r}; choose from {DENFIS}, {', '.join(MODELS)}, "
            f"or name a River regressor as in {_RIVER}rules.AMRules"
        )
    return MODELS[name]


def parse_names(text: str) -> tuple[str, ...]:
    """The models in a list separated by commas, where `all` stands for all of `MODELS`."""
    words = [word.strip() for word in text.split(",") if word.strip()]
    names = [name for word in words for name in (MODELS if word == "all" else [word])]
    for name in names:
        if name != DENFIS:
            find_model(name)
    return tuple(dict.fromkeys(names))


def is_online(learner: object) -> TypeIs[Regressor]:
    """Whether it learns a reading at a time. River's pipelines do, without being a Regressor."""
    return isinstance(learner, Estimator)


def usable_mm(estimates: ArrayLike) -> NDArray[np.float64]:
    """Estimates as they are scored: like a fill, never negative; NaN if the model has diverged."""
    estimates = np.asarray(estimates, dtype=float)
    return np.where(np.abs(estimates) <= DIVERGED_MM, np.maximum(estimates, 0.0), np.nan).round(3)


def _river_model(path: str) -> Comparator:
    from river.preprocessing import StandardScaler  # it brings in much of River

    module, _, name = path.rpartition(".")
    try:
        kind = getattr(importlib.import_module(f"river.{module}"), name)
        if not issubclass(kind, Regressor):
            raise TypeError("it is not a regressor")
        seed = {"seed": 0} if "seed" in inspect.signature(kind).parameters else {}
        model = StandardScaler() | kind(**seed)
    except (ImportError, AttributeError, TypeError) as error:
        raise PanfillError(f"cannot use {_RIVER}{path}: {error}") from error
    return Comparator(model.clone)
