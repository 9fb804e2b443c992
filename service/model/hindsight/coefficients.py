"""The slow drift of the coefficients about their values for the whole record."""

from __future__ import annotations

import numpy as np
from scipy.linalg import solveh_banded

from service.model import parameters as p
from service.model import terms
from service.model.arrays import Floats
from service.model.hindsight import parameters as hp

_YEAR = 365
_KEPT = np.exp(-_YEAR / hp.DRIFT_DAYS)
_VARIANCE = np.square(terms.PRIOR_SD) * p.COEFFICIENT_DRIFT * hp.DRIFT_DAYS / 2


def drift_mm(values: Floats, observed: Floats, errors_mm: Floats, weight: Floats) -> Floats:
    """What the drift adds to each day. It is solved for each year, and joined by straight lines.

    `values` are the live model's terms, and `observed` the same as the readings saw them.
    """
    n_terms, n_days = values.shape
    n_years, root = -(-n_days // _YEAR), np.sqrt(weight)
    weighed = np.zeros((n_terms + 1, n_years * _YEAR))
    weighed[:-1, :n_days], weighed[-1, :n_days] = observed * root, errors_mm * root
    years = weighed.reshape(n_terms + 1, n_years, _YEAR).swapaxes(0, 1)
    products = years @ years.mT

    term, shock = np.arange(n_terms)[:, None], _VARIANCE * (1 - _KEPT**2)
    other = term + np.arange(n_terms + 1)
    band = products[:, term, np.minimum(other, n_terms)] * (other < n_terms)
    band[0, :, 0] += 1 / _VARIANCE
    band[1:, :, 0] += 1 / shock
    band[:-1, :, 0] += _KEPT**2 / shock
    band[:, :, -1] = -_KEPT / shock
    pull = products[:, -1, :-1].ravel()
    drift = solveh_banded(band.reshape(-1, n_terms + 1).T, pull, lower=True, check_finite=False)

    year, part = np.divmod((np.arange(n_days) / _YEAR - 0.5).clip(0, n_years - 1), 1)
    drift = drift.reshape(n_years, n_terms)
    at_start, change = (
        np.einsum("dt,td->d", each.take(year.astype(np.intp), axis=0), values)
        for each in (drift, np.diff(drift, axis=0, append=0))
    )
    return np.asarray(at_start + part * change)
