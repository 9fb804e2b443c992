"""Which stations a station borrows from: those nearby whose days really predict its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.model.arrays import Floats
from service.model.channels import N_CHANNELS
from service.model.hindsight import parameters as hp
from service.model.hindsight.history import History
from service.model.hindsight.imputation import fit_season
from service.model.hindsight.variances import running_mean
from service.model.terms import effect_size, noise_shape
from service.record.days import Site
from service.record.estimate import Flag, Source

# The rows of an offer, after the channels.
PAN, LEVEL, PENPAN = range(N_CHANNELS, N_CHANNELS + 3)
# The rows of a station that the same or another row of a donor's is tried on.
_OWN, _THEIRS = [*range(N_CHANNELS), PAN, PAN], [*range(N_CHANNELS), PAN, PENPAN]

_EARTH_RADIUS_KM = 6371.0
_PAN_CLIP_SD = 3.0
_USUAL_LEVEL_DAYS = 365
_SEASON_DAYS = 300  # of a channel, before its season is worth lending


class Offer(NamedTuple):
    """What a station can tell others. It depends on that station's record alone.

    Attributes
    ----------
    anomalies
        For each of `day`: the channels less their seasons, NaN where not measured; then `PAN`, the
        reading's error about its own recent level, so that a faulty pan's level is not passed on;
        `LEVEL`, that level; and `PENPAN`, the weather's effect on any pan.
    seasons
        The channels' harmonic coefficients, NaN for one that is seldom measured.
    """

    day: NDArray[np.int64]
    anomalies: NDArray[np.float32]
    seasons: Floats

    def on(self, day: NDArray[np.int64]) -> NDArray[np.float32]:
        """The anomalies on another station's days."""
        place = np.searchsorted(self.day, day).clip(max=len(self.day) - 1)
        anomalies = self.anomalies.take(place, axis=1)
        anomalies[:, self.day[place] != day] = np.nan
        return anomalies


def offer_of(history: History) -> Offer:
    rows, waves, channels = history.live.rows, history.waves, history.channels[:N_CHANNELS]
    source, expected_mm = history.padded(rows["source"], Source.SEASONAL), rows["expected_mm"]
    read = (source == Source.OBSERVED) | (source == Source.SPLIT)
    read &= history.padded(rows["flags"]) & Flag.AMBIGUOUS == 0
    errors = (
        history.padded((rows["pan_mm"] - expected_mm) / np.sqrt(noise_shape(expected_mm))) * read
    )
    errors /= np.abs(errors).sum() / max(read.sum(), 1) * np.sqrt(np.pi / 2) + 1e-9
    level = running_mean(errors.clip(-_PAN_CLIP_SD, _PAN_CLIP_SD), read, hp.DONOR_PAN_DAYS, 0.1)
    passing = level - running_mean(level, read, _USUAL_LEVEL_DAYS, 1.0)
    daily = read & (source == Source.OBSERVED)
    pan = np.where([daily, read], [errors - level, passing], np.nan).clip(
        -_PAN_CLIP_SD, _PAN_CLIP_SD
    )

    has_air = history.padded(history.live.notes["has_air"])
    size = effect_size(history.padded(history.live.notes["penpan_mm"])) * has_air
    usual = fit_season(size, waves, has_air) @ waves
    penpan = np.where(has_air, size - usual, np.nan)

    seasons = history.seasons[:N_CHANNELS]
    anomalies = np.vstack([channels - seasons @ waves, pan, penpan], dtype=np.float32)
    known = np.count_nonzero(~np.isnan(channels), axis=1) >= _SEASON_DAYS
    return Offer(history.day, anomalies, np.where(known[:, None], seasons, np.nan))


def candidates(
    sites: Mapping[str, Site], named: Mapping[str, Sequence[str]]
) -> dict[str, tuple[str, ...]]:
    """For each station, the donors that it names, or else the nearest stations from the nearest."""
    found = dict.fromkeys(sites, tuple[str, ...]())
    placed = sorted(name for name, site in sites.items() if np.isfinite(site[:2]).all())
    latitude, longitude = np.radians([sites[name][:2] for name in placed]).reshape(-1, 2).T
    east, north = np.cos(latitude) * [np.sin(longitude), np.cos(longitude)]
    points_km = _EARTH_RADIUS_KM * np.column_stack([east, north, np.sin(latitude)])
    # Only stations in the same or an adjacent cube of space can be near enough.
    cubes: dict[tuple[int, ...], list[int]] = {}
    for station, cube in enumerate((points_km // hp.DONOR_KM).astype(int).tolist()):
        cubes.setdefault(tuple(cube), []).append(station)
    for cube, stations in cubes.items():
        around = np.array(cube) + np.array(list(np.ndindex(3, 3, 3))) - 1
        others = np.sort(
            [other for each in around.tolist() for other in cubes.get(tuple(each), ())]
        )
        for station in stations:
            apart_km = np.linalg.norm(points_km[others] - points_km[station], axis=1)
            near = np.flatnonzero((apart_km <= hp.DONOR_KM) & (others != station))
            nearest = near[np.argsort(apart_km[near], kind="stable")[: hp.CANDIDATES]]
            found[placed[station]] = tuple(placed[other] for other in others[nearest])
    for name, donors in named.items():
        if donors:
            present = [donor for donor in dict.fromkeys(donors) if donor in sites and donor != name]
            found[name] = tuple(present)
    return found


def choose(own: Offer, offers: Mapping[str, Offer]) -> tuple[str, ...]:
    """Donors, by forward selection: each explains the most of what the ones before it leave."""
    names = list(offers)
    series = np.empty((len(_OWN), len(names) + 1, len(own.day)), np.float32)
    series[:, -1] = own.anomalies[_OWN]
    for place, offer in enumerate(offers.values()):
        series[:, place] = offer.on(own.day)[_THEIRS]
    known = np.isfinite(series)
    known &= known[:, -1:]
    np.copyto(series, 0, where=~known)
    products = (series @ series.mT).astype(float) + 1e-9 * np.eye(len(names) + 1)

    squares = products.diagonal(axis1=1, axis2=2).copy()
    shared = np.einsum("rsd,rd->rs", known.astype(np.float32), series[:, -1] ** 2) + 1e-9
    correlation = products[:, -1] / np.sqrt(squares * shared)
    persistence = np.einsum("rsd,rsd->rs", series[..., 1:], series[..., :-1]) / squares
    alike = (persistence * persistence[:, -1:]).clip(0, 1)
    independent = np.count_nonzero(known, axis=2) * (1 - alike) / (1 + alike)  # Bartlett's formula
    real = (correlation > hp.LEAST_CORRELATION) & (correlation**2 * independent > hp.LEAST_Z**2)

    chosen: list[str] = []
    while len(chosen) < hp.MOST_DONORS:
        left = products.diagonal(axis1=1, axis2=2) + 1e-4 * squares
        gain = (real * products[:, -1] ** 2 / (left * squares[:, -1:])).sum(axis=0)[:-1]
        best = int(gain.round(5).argmax())  # the nearer of two that are as good
        if gain[best] < hp.LEAST_GAIN:
            break
        chosen.append(names[best])
        real[:, best] = False
        products -= products[:, :, best, None] * products[:, None, best] / left[:, best, None, None]
    return tuple(chosen)
