"""What a station's donors say of its days, once regression has taken out their bias."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from service.model.arrays import Floats
from service.model.channels import N_CHANNELS
from service.model.hindsight import parameters as hp
from service.model.hindsight.design import Borrowed
from service.model.hindsight.history import History
from service.model.hindsight.imputation import distinct_columns, solve_subsets, typical_given
from service.model.hindsight.variances import day_after, day_before
from service.network.donors import LEVEL, PAN, Offer

_VOTES = 3  # the fewest donors among which one can be outvoted


def borrow(history: History, own: Offer, donors: Sequence[Offer]) -> Borrowed:
    offered = np.stack([donor.on(history.day) for donor in donors], axis=1)
    anomalies = np.full((len(own.anomalies), len(history.day)), np.nan)
    anomalies[:] = own.on(history.day)

    # A channel that the station hardly measures takes the season of the best donor that does.
    seasons = history.seasons.copy()
    for channel in np.flatnonzero(np.isnan(own.seasons[:, 0])):
        lent = [
            donor.seasons[channel] for donor in donors if np.isfinite(donor.seasons[channel, 0])
        ]
        if lent:
            departure = history.channels[channel] - lent[0] @ history.waves
            measured = np.count_nonzero(~np.isnan(departure))
            bias = np.nansum(departure) / (measured + 1)
            seasons[channel], anomalies[channel] = lent[0], departure - bias
            seasons[channel, 0] += bias

    blends = [_blend(anomalies[channel], offered[channel]) for channel in range(N_CHANNELS)]
    weather, explained = np.array(blends).swapaxes(0, 1)
    pans, pans_explained = _blend(anomalies[PAN], _aligned(anomalies[PAN], offered[PAN]))
    weather = _across_channels(anomalies[:N_CHANNELS], weather)
    read, usual = np.isfinite(anomalies[PAN]), explained.sum(axis=0)
    return Borrowed(
        seasons=seasons,
        weather=typical_given(weather, np.asarray(weather.any(axis=1))),
        pans=pans,
        level=_median(offered[LEVEL]) * (np.isfinite(offered[LEVEL]).sum(axis=0) >= _VOTES),
        lack=(1 - usual / (usual.mean() + 1e-12)).clip(0, 1),
        pans_variance=(pans_explained @ read / max(read.sum(), 1) - pans_explained).clip(0),
        served=np.asarray(np.isfinite(offered[: PAN + 1]).any(axis=(0, 1))),
    )


def _blend(own: Floats, offered: Floats) -> tuple[Floats, Floats]:
    """The best linear estimate of a series from the donors present each day, and its variance."""
    present = np.isfinite(offered)
    offered, present = offered[present.any(axis=1)], present[present.any(axis=1)]
    if not len(offered):
        return np.zeros(len(own)), np.zeros(len(own))
    median = _median(offered)
    apart = np.where(present, offered - median, 0)
    limit = hp.DONOR_CLIP * np.abs(apart).sum(axis=1) / present.sum(axis=1)
    values = median + apart.clip(-limit[:, None], limit[:, None])

    known = np.isfinite(own) & present.any(axis=0)
    seen, n_days = values.compress(known, axis=1), known.sum() + hp.DONOR_PRIOR_DAYS
    typical = values @ values.T * (hp.DONOR_PRIOR_DAYS / present.any(axis=0).sum())
    products = seen @ seen.T + typical + np.diag(typical.diagonal() / 4 + 1e-9)
    with_own = seen @ own[known] + hp.DONOR_SLOPE * typical.mean(axis=1)
    masks, pattern = distinct_columns(present)
    slopes = solve_subsets(products, with_own, masks)
    return np.einsum("ds,sd->d", slopes[pattern], values), (slopes @ with_own / n_days)[pattern]


def _median(offered: Floats) -> Floats:
    """Over the donors present on each day; 0 if there are none."""
    ranked, count = np.sort(offered.T), np.isfinite(offered).sum(axis=0)
    first = np.arange(len(count)) * len(offered)
    middle = ranked.take(first + count // 2) + ranked.take(first + np.maximum(count - 1, 0) // 2)
    return np.where(count > 0, middle.astype(float) / 2, 0)


def _aligned(own: Floats, offered: Floats) -> Floats:
    """Each donor's series as a blend of three days, since observers date their readings apart."""
    known, values = np.isfinite(own), np.nan_to_num(offered)
    days = np.stack([day_before(values), values, day_after(values)], axis=1)
    seen = days.compress(known, axis=2).astype(float)
    products = seen @ seen.mT + hp.DONOR_PRIOR_DAYS * np.eye(3)
    slopes = np.linalg.solve(products, (seen @ own[known])[..., None])
    return np.where(np.isfinite(offered), (slopes.mT @ days)[:, 0], np.nan)


def _across_channels(own: Floats, blended: Floats) -> Floats:
    """Improve each channel's estimate by the other channels', and by the days on either side."""
    values = np.vstack([blended, day_before(blended), day_after(blended)])
    ridge = np.diag(hp.DONOR_PRIOR_DAYS * np.einsum("cd,cd->c", values, values) / len(own.T) + 1e-9)
    slopes = np.zeros((len(own), len(values)))
    for channel, errors in enumerate(own - blended):
        known = np.isfinite(errors)
        seen = values.compress(known, axis=1)
        slopes[channel] = np.linalg.solve(seen @ seen.T + ridge, seen @ errors[known])
    return np.asarray(blended + slopes @ values)
