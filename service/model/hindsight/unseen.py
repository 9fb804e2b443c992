"""Errors that a pan's readings cannot reveal: of seasons never read, and of years far from any."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from service.model.arrays import Floats
from service.model.hindsight import parameters as hp
from service.model.hindsight.history import History
from service.model.hindsight.imputation import Mask, season_errors
from service.model.hindsight.variances import LAGS

LASTING_CORRELATION = np.exp(-LAGS / hp.LASTING_DAYS)


class Unseen(NamedTuple):
    """Curves for the seasons and the lasting level's deviation, as shares of each day's scale,
    and the factor on the noise's variance."""

    seasons: Floats
    lasting_sd: Floats
    noise: Floats


def unseen_errors(history: History, read: Mask, wander: float, doubt: float) -> Unseen:
    """For a pan whose middle and slow levels have the variance `wander`."""
    seasons = season_errors(history.waves, read)
    seasons /= np.maximum(np.linalg.norm(seasons, axis=0) / hp.SEASON_SD[1], 1)
    # As for a process that is known at both ends of a gap, or at one.
    since, until = days_from(history, read) + 1e-9
    age = -np.expm1(-2 / hp.LASTING_DAYS / (1 / since + 1 / until + 1e-12))
    # While readings are few, the coefficients' own uncertainty already holds these errors.
    settled = read.sum() / (read.sum() + hp.SETTLED_READINGS)
    lasting = (wander + (hp.LASTING_SD * doubt**2) ** 2) * settled
    seasons *= hp.UNREAD_SEASON_SD * doubt**2 * np.sqrt(settled)
    return Unseen(seasons, np.sqrt(lasting * age), 1 + hp.LASTING_NOISE * age)


def days_from(history: History, read: Mask) -> Floats:
    """The days since the last reading and until the next, which are infinite if there is none."""
    day = history.day
    before = np.maximum.accumulate(np.where(read, day, -np.inf))
    after = np.minimum.accumulate(np.where(read, day, np.inf)[::-1])[::-1]
    return np.array([day - before, after - day])
