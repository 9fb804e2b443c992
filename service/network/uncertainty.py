"""How far a sum of filled days may be from what the pan would have read.

Adding the days' variances would be far too confident, since neighbouring days err alike. A sum's
variance has four parts: daily errors, correlated as the station's own are; a bias common to the
period's fills, where the model is out of touch with the pan; the sharing of a total across the
period's edge; and the chance that an inferred total was only one day's reading.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import toeplitz
from scipy.optimize import nnls

from service.network.totals import Array, Days, Index, Mask, Totals
from service.record.estimate import Source

Z_90 = 1.6449

_LAGS = np.arange(366)
_DECAYS = np.exp(-_LAGS[:, None] / np.array([1, 4, 16, 64, 256]))
_USUAL_COVARIANCE = np.append(1, _DECAYS[1:] @ [0.1, 0.05, 0.05, 0.02, 0])
_USUAL_PAIRS = 200  # the usual covariance weighs as much as this many pairs of days
_CLIP_SD = 4  # so that a few slips do not hide the correlation of all other days

# Standard deviations of the common bias, as shares of an average day. A record cannot reveal these:
# they arise only where it has no readings; benchmarks/sums.py measures them by hiding some.
_NEVER_READ = 0.12
_NEW_SEASON = (0.05, 0.07, 0.15)  # where no month has been read within 0, 1 and 2 of this one
_LONG_UNREAD, _AGEING_DAYS = 0.1, 1825
_NO_WEATHER = 0.15
_BLIND = 3  # times as large, if the new season's weather is not known either
_HALVING_READINGS = 10


class ErrorModel:
    """The errors of one station's filled days."""

    def __init__(self, days: Days) -> None:
        pan_mm, source = days["pan_mm"], days["source"]
        sd_mm = np.maximum(days["upper_mm"] - days["lower_mm"], 0.001) / (2 * Z_90)
        filled = source >= Source.ESTIMATED
        read = ~np.isnan(days["observed_mm"]) & ~filled

        # `estimate_mm` leans on the last few readings, which a gap lacks, and so its errors look
        # independent. Those about the pan's slow level are the ones that a gap has.
        level_mm = days["expected_mm"] * (1 + np.nan_to_num(days["shift_pct"]) / 100)
        error = np.clip((pan_mm - level_mm) / sd_mm, -_CLIP_SD, _CLIP_SD)
        self._covariance = _autocovariance(error, (source == Source.OBSERVED) & ~np.isnan(error))
        self._sd_mm = sd_mm * filled
        # As with daily errors, a bias is a larger share of a winter's day than of a summer's.
        scale_mm = np.sqrt(pan_mm * filled * days["estimate_mm"].mean())
        self._bias_mm = scale_mm * _bias_share(days, read)
        self._totals = Totals(days, read, self._covariance[0] * sd_mm**2)

    def variance_of_sums(self, period: Index) -> Array:
        """For each period, in mm². `period` numbers the days' periods, in order from 0."""
        of_bias = np.bincount(period, self._bias_mm) ** 2
        return self._of_daily_errors(period) + of_bias + self._totals.variance_of_sums(period)

    def _of_daily_errors(self, period: Index) -> Array:
        place = np.arange(len(period)) - np.searchsorted(period, period)
        sd_mm = np.zeros((period[-1] + 1, place.max() + 1))
        sd_mm[period, place] = self._sd_mm
        return np.asarray((sd_mm @ toeplitz(self._covariance[: sd_mm.shape[1]]) * sd_mm).sum(1))


def _bias_share(days: Days, read: Mask) -> Array:
    """Each day's bias, from what the model had seen of the pan by then."""
    day = np.arange(len(read))
    unread_days = day - np.maximum.accumulate(day * read)
    month = days["date"].astype("M8[M]").astype(int) % 12
    by_month = np.cumsum(read[:, None] & (month[:, None] == np.arange(12)), axis=0)
    no_weather = days["source"] == Source.SEASONAL
    variance = (
        _NEVER_READ**2 / (1 + np.cumsum(read) / _HALVING_READINGS)
        + _LONG_UNREAD**2 * -np.expm1(-unread_days / _AGEING_DAYS)
        + _NO_WEATHER**2 * no_weather
    )
    for reach, share in enumerate(_NEW_SEASON):
        near = sum(by_month[day, (month + step) % 12] for step in range(-reach, reach + 1))
        variance += (share * np.where(no_weather, _BLIND, 1)) ** 2 / (1 + near / _HALVING_READINGS)
    return np.asarray(np.sqrt(variance))


def _autocovariance(error: Array, known: Mask) -> Array:
    """By lag, smoothed into a mix of decaying exponentials, which is always a valid covariance."""
    products, pairs = _lagged_sums(np.where(known, error, 0)), _lagged_sums(known.astype(float))
    raw = (products + _USUAL_PAIRS * _USUAL_COVARIANCE) / (pairs + _USUAL_PAIRS)
    # A sum holds more pairs of near days than of far ones.
    weight = 1 / np.sqrt(_LAGS[1:])
    mix, _ = nnls(_DECAYS[1:] * weight[:, None], raw[1:] * weight)
    return np.append(max(raw[0], mix.sum()), _DECAYS[1:] @ mix)


def _lagged_sums(series: Array) -> Array:
    """For each lag, the sum of the products of values that far apart."""
    size = 1 << (len(series) + len(_LAGS)).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(series, size)) ** 2)[: len(_LAGS)]
