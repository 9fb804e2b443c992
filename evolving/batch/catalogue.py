"""Every batch learner by name. A new one needs only a line here; it must be seeded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from evolving.batch.anfis import ANFIS
from evolving.batch.base import Learner
from evolving.batch.crow import CrowANFIS
from evolving.batch.m5 import M5Tree
from evolving.batch.mars import MARS
from evolving.batch.networks import GRNN, LMANN, RBNN, BackPropagation
from evolving.batch.regression import LSSVR, PowerLaw
from evolving.batch.som import LocalLinearSOM

LEARNERS: dict[str, Callable[[], Learner]] = {
    "anfis": ANFIS,
    "anfis-subtractive": partial(ANFIS, partition="subtractive"),
    "anfis-crow": CrowANFIS,
    "lmann": LMANN,
    "rbnn": RBNN,
    "grnn": GRNN,
    "backprop": BackPropagation,
    "linear": LinearRegression,
    "power-law": PowerLaw,
    "ls-svr": LSSVR,
    "mars": MARS,
    "m5": M5Tree,
    "som": LocalLinearSOM,
    "boosting": partial(HistGradientBoostingRegressor, random_state=0),
}
