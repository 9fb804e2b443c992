"""Evolving fuzzy models and their batch rivals, for any data stream."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evolving.batch.anfis import ANFIS
    from evolving.batch.crow import CrowANFIS
    from evolving.batch.m5 import M5Tree
    from evolving.batch.mars import MARS
    from evolving.batch.networks import GRNN, LMANN, RBNN, BackPropagation
    from evolving.batch.regression import LSSVR, PowerLaw
    from evolving.batch.som import LocalLinearSOM
    from evolving.batch.streamed import Streamed
    from evolving.online.denfis import DENFIS
    from evolving.online.ecm import ECM
    from evolving.retraining import Retrained

__all__ = [
    "ANFIS",
    "DENFIS",
    "ECM",
    "GRNN",
    "LMANN",
    "LSSVR",
    "MARS",
    "RBNN",
    "BackPropagation",
    "CrowANFIS",
    "LocalLinearSOM",
    "M5Tree",
    "PowerLaw",
    "Retrained",
    "Streamed",
]

_MODULES = {
    "ANFIS": "batch.anfis",
    "CrowANFIS": "batch.crow",
    "M5Tree": "batch.m5",
    "MARS": "batch.mars",
    "BackPropagation": "batch.networks",
    "GRNN": "batch.networks",
    "LMANN": "batch.networks",
    "RBNN": "batch.networks",
    "LSSVR": "batch.regression",
    "PowerLaw": "batch.regression",
    "LocalLinearSOM": "batch.som",
    "Streamed": "batch.streamed",
    "DENFIS": "online.denfis",
    "ECM": "online.ecm",
    "Retrained": "retraining",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that code which needs only the kernels does not wait for River."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    """So that a notebook can complete the names that are not yet imported."""
    return [*globals(), *__all__]
