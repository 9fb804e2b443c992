"""The choices that shape a study. No heavy imports: the command line's help needs these."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from service.compare.defaults import PAPER_INPUTS, REFIT_EVERY, REFIT_WINDOW

USUAL_MODELS = (
    "library-denfis",
    "textbook-denfis",
    "anfis",
    "lmann",
    "rbnn",
    "grnn",
    "ls-svr",
    "mars",
    "m5",
    "som",
    "boosting",
    "linear",
    "stephens-stewart-fitted",
    "penman-monteith-fitted",
    "climatology",
)


class Protocol(enum.StrEnum):
    """How readings are divided between training and testing."""

    FOLDS = "folds"
    SPLIT = "70/30"
    PREQUENTIAL = "prequential"

    @property
    def description(self) -> str:
        return {
            Protocol.FOLDS: "Three contiguous folds, each tested after training on the other two.",
            Protocol.SPLIT: "Trained on the first 70 % of the readings, tested on the rest.",
            Protocol.PREQUENTIAL: "Each reading after a warm-up is estimated, and then learned.",
        }[self]


@dataclass(frozen=True)
class StudyDesign:
    """A study's models, protocol and inputs.

    Attributes
    ----------
    inputs
        What the learners are given. Formulas take what they need.
    refit_every, refit_window
        The prequential schedule of batch learners, in readings. Months are refitted every 12.
    """

    models: tuple[str, ...] = USUAL_MODELS
    protocol: Protocol = Protocol.FOLDS
    inputs: tuple[str, ...] = PAPER_INPUTS
    refit_every: int = REFIT_EVERY
    refit_window: int = REFIT_WINDOW
