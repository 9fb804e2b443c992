"""The covariance of the errors of monthly sums, for months up to a year apart."""

from __future__ import annotations

import numpy as np

from service.model import parameters as p
from service.model.arrays import YEAR_DAYS, Floats, Structs
from service.model.hindsight.design import WEATHER_CORRELATION
from service.model.hindsight.smoother import LEVEL_SHAPES, Index
from service.model.hindsight.variances import LAGS
from service.model.terms import noise_shape
from service.record.estimate import Flag, Source

N_LAGS = 12
_PLACES = np.arange(31)
_NOISE_SHARE = 0.85  # of a live estimate's variance, while its pan is being read


def of_live_rows(rows: Structs, month: Index) -> Floats:
    """For a live series, which has only its days' intervals to go by.

    What a day's variance has beyond the pan's noise is taken to be as persistent as its cause.
    """
    source, flags, shape = rows["source"], rows["flags"], noise_shape(rows["estimate_mm"])
    reach_mm = np.maximum(
        rows["pan_upper_mm"] - rows["pan_mm"], rows["pan_mm"] - rows["pan_lower_mm"]
    )
    read = (source == Source.OBSERVED) | (source == Source.SPLIT) | (source == Source.EDITED)
    usual = (((rows["upper_mm"] - rows["estimate_mm"]) / p.Z_90) ** 2 / shape)[read]
    noise = _NOISE_SHARE * usual.mean() if len(usual) else p.NOISE_MM2
    ambiguous = flags & Flag.AMBIGUOUS > 0
    variance = (reach_mm / p.Z_90) ** 2 * (ambiguous | ~read)
    noise_mm2 = np.minimum(variance, noise * shape) * ~ambiguous
    rest_mm = np.sqrt(variance - noise_mm2)

    # Split days belong to the next reading if it covers them, and otherwise to their month.
    ends = np.append(np.flatnonzero(rows["pan_days"]), len(rows))
    day = np.arange(len(rows))
    following = ends[np.searchsorted(ends, day)]
    covered = following - day < np.append(rows["pan_days"], 0)[following]
    covariance = of_sharing(np.where(covered, following, -1), noise * shape, month)
    covariance[:, 0] += np.bincount(month, noise_mm2)
    lasting = ambiguous | (source == Source.EXTRAPOLATED) | (flags & Flag.UNCALIBRATED > 0)
    seasonal = (source == Source.SEASONAL) & ~lasting
    for days, correlation in (
        (lasting, np.ones(len(LAGS))),
        (seasonal, WEATHER_CORRELATION),
        (~lasting & ~seasonal, LEVEL_SHAPES.mean(axis=0)),
    ):
        covariance += of_correlated_errors(rest_mm * days, correlation, month)
    return covariance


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
