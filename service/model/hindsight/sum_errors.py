"""The covariance of the errors of monthly sums, for months up to a year apart."""

from __future__ import annotations

import numpy as np

from service.model.arrays import YEAR_DAYS, Floats
from service.model.hindsight.smoother import Index

N_LAGS = 12
_PLACES = np.arange(31)


def of_common_errors(loadings: Floats, month: Index) -> Floats:
    """Of daily errors that are `loadings` times a few independent standard normals."""
    sums = np.zeros((len(loadings), month[-1] + N_LAGS))
    starts = np.flatnonzero(np.diff(month, prepend=-1))
    sums[:, month[starts]] = np.add.reduceat(loadings, starts, axis=1)
    later = np.lib.stride_tricks.sliding_window_view(sums, N_LAGS, axis=1)
    return np.asarray(np.einsum("tm,tml->ml", later[..., 0], later))


def of_correlated_errors(sd_mm: Floats, correlation: Floats, month: Index) -> Floats:
    """Of daily errors whose `correlation` depends only on how many days lie between them."""
    n_months = month[-1] + 1
    by_month = np.zeros((n_months + N_LAGS, len(_PLACES)))
    by_month[month, np.arange(len(month)) - np.searchsorted(month, month)] = sd_mm
    covariance = np.empty((n_months, N_LAGS))
    for lag in range(N_LAGS):
        apart = np.abs(int(np.ceil(lag * YEAR_DAYS / 12)) + _PLACES - _PLACES[:, None])
        onward = by_month[:n_months] @ correlation[apart]
        covariance[:, lag] = np.einsum("md,md->m", onward, by_month[lag : lag + n_months])
    return covariance


def of_sharing(owner: Index, variance: Floats, month: Index) -> Floats:
    """Of independent daily errors that sum to 0 over each total, so only cross a month's edge."""
    covariance, days = np.zeros((month[-1] + 1, N_LAGS)), np.flatnonzero(owner >= 0)
    pieces, piece = np.unique(owner[days] * len(covariance) + month[days], return_inverse=True)
    total, start = np.divmod(pieces, len(covariance))
    inside = np.bincount(piece, variance[days])
    share = inside / np.bincount(total, inside)[total]
    np.add.at(covariance[:, 0], start, inside * (1 - share))
    for step in range(1, N_LAGS):
        lag = start[step:] - start[:-step]
        pairs = np.flatnonzero((total[step:] == total[:-step]) & (lag < N_LAGS))
        np.add.at(covariance, (start[pairs], lag[pairs]), -inside[pairs] * share[pairs + step])
    return covariance
