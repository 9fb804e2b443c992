"""Finding where a pan's level changed more, and more sharply, than it usually wanders.

The readings' departures from the weather's estimate are averaged by week. Every box of up to two
years and every step is scored by generalised least squares, and the best is kept if it raises the
likelihood enough. The wander is sized anew with and without it, so a fault cannot hide in its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from service.model import parameters as p
from service.model.arrays import Floats
from service.model.hindsight import parameters as hp
from service.model.hindsight.levels import Levels
from service.model.kalman import FAST, MIDDLE

WEEK = 7
_LONGEST = p.LONGEST_SPELL_DAYS // WEEK
_REACH = 32  # weeks apart, beyond which the precision matrix is taken as zero
_WANDER_SHARES = (1.0, 0.35, 0.1)  # of the slower levels' variances, as the record shows them
_MOST_FAILURES = 2
_FAST_SHARE = 0.7  # of the fast level's variance, what a week's mean keeps


class Change(NamedTuple):
    """A box from the index `start` up to `stop`, or a step, which has no `stop`."""

    start: int
    stop: int | None
    is_offset: bool = False

    def shape(self, estimate_mm: Floats) -> Floats:
        """What it adds to each reading, in mm for a size of 1."""
        shape = np.zeros(len(estimate_mm))
        days = slice(self.start, self.stop)
        shape[days] = hp.OFFSET_MM if self.is_offset else estimate_mm[days]
        return shape


class Departures(NamedTuple):
    """For each day or week: the estimate, the reading's error, and its precision (0 if unread)."""

    estimate_mm: Floats
    error_mm: Floats
    precision: Floats

    def weekly(self) -> Departures:
        week = np.arange(len(self.precision)) // WEEK
        precision = np.bincount(week, self.precision).astype(float)
        weight = self.precision / np.maximum(precision, 1e-12)[week]
        estimate_mm, error_mm = (np.bincount(week, weight * each) for each in self[:2])
        return Departures(estimate_mm.astype(float), error_mm.astype(float), precision)


def find_changes(days: Departures, level_variance: Floats) -> list[Change]:
    """The changes in order of date. Boxes do not overlap."""
    weeks = days.weekly()
    if np.count_nonzero(weeks.precision) < 3 * hp.LEAST_SPELL_WEEKS:
        return []
    # The fast level is gone in a week, so it is noise here.
    fast_mm2 = _FAST_SHARE * level_variance[FAST] * (weeks.estimate_mm + hp.SCALE_FLOOR_MM) ** 2
    weeks = weeks._replace(precision=weeks.precision / (1 + weeks.precision * fast_mm2))
    wanders = [_Wander(weeks, level_variance[MIDDLE:] * share) for share in _WANDER_SHARES]
    scan, found, failures = _Scan(weeks, wanders[1]), [], 0
    scan.explain(weeks.estimate_mm)
    fit = max(wander.try_term(weeks.estimate_mm) for wander in wanders)
    for wander in wanders:
        wander.keep_term()
    while failures < _MOST_FAILURES and (change := scan.best()):
        term = change.shape(weeks.estimate_mm)
        wider = max(wander.try_term(term) for wander in wanders)
        inside_mm = weeks.estimate_mm[change.start : change.stop].sum()
        needed = hp.SPELL_EVIDENCE + change.is_offset * hp.OFFSET_EVIDENCE
        large = abs(wider.sizes[-1] * term.sum()) > hp.LEAST_SHIFT * inside_mm
        if large and wider.likelihood > fit.likelihood + needed:
            fit = wider
            found.append(change)
            scan.explain(term)
            for wander in wanders:
                wander.keep_term()
        else:
            failures += 1
        scan.exclude(change)
    return sorted(_dated(days, found, fit), key=lambda change: change.start)


@dataclass(order=True)
class _ChangeFit:
    """The best fit of some terms: the first is the estimate, and the others are changes."""

    likelihood: float  # its logarithm, up to a constant
    sizes: Floats = field(compare=False)
    wander: _Wander = field(compare=False)


class _Wander:
    """Weekly errors as the terms kept so far, plus levels of the given variances, plus noise."""

    def __init__(self, weeks: Departures, variance: Floats) -> None:
        n_weeks, scale_mm = len(weeks.precision), weeks.estimate_mm + hp.SCALE_FLOOR_MM
        kept = np.tile(np.exp(-WEEK / np.array(p.LEVEL_DAYS[MIDDLE:])), (n_weeks - 1, 1))
        self._levels = Levels(kept, variance, scale_mm, weeks.precision, np.zeros(n_weeks - 1))
        self._series = weeks.error_mm[None]  # and then the terms
        self._products = self.whiten(self._series) @ self._series.T
        self._tried = self._series, self._products

    def whiten(self, series: Floats) -> Floats:
        """The inverse of the errors' covariance, times each series."""
        weighed = self._levels.weigh(series)
        return weighed - self._levels.weigh(self._levels.smooth(weighed))

    def try_term(self, term: Floats) -> _ChangeFit:
        series, products = np.vstack([self._series, term]), np.pad(self._products, (0, 1))
        products[-1] = products[:, -1] = series @ self.whiten(term)
        products[-1, -1] += hp.FAULT_SD**-2
        self._tried = series, products
        sizes = np.linalg.solve(products[1:, 1:], products[0, 1:])
        misfit = products[0, 0] - sizes @ products[0, 1:]
        return _ChangeFit(-(misfit + self._levels.log_determinant) / 2, sizes.astype(float), self)

    def keep_term(self) -> None:
        self._series, self._products = self._tried

    def levels_mm(self, sizes: Floats) -> Floats:
        return self._levels.smooth(self._levels.weigh(np.append(1, -sizes) @ self._series))


class _Scan:
    """The score of every change, given those explained so far. Boxes are by start and length."""

    def __init__(self, weeks: Departures, wander: _Wander) -> None:
        n_weeks = len(weeks.precision)
        self._wander, self._error_mm = wander, weeks.error_mm
        self._shapes = np.array([weeks.estimate_mm, np.full(n_weeks, hp.OFFSET_MM)])
        self._explained = np.zeros((0, 2, n_weeks))  # orthonormal terms, and the same whitened
        self._score = self._sums(wander.whiten(weeks.error_mm))

        # The precision matrix's band, by its answer to combs whose teeth are too far apart to meet.
        week, lag = np.arange(n_weeks), np.arange(_REACH)[:, None]
        combs = wander.whiten(1.0 * (week % (2 * _REACH) == np.arange(2 * _REACH)[:, None]))
        band = combs[(week - lag) % (2 * _REACH), week] * (week >= lag) * np.where(lag, 2, 1)
        # `added[shape, lag, week]`: a week's information for a box begun `lag` weeks before.
        earlier = self._shapes.take(np.maximum(week - lag, 0), axis=1)
        added = (band * earlier * self._shapes[:, None]).cumsum(axis=1)
        length = np.arange(_LONGEST)
        last = np.minimum(week[:, None] + length, n_weeks - 1)
        places = np.minimum(length, _REACH - 1) * n_weeks + last
        boxes = added.reshape(2, -1).take(places, axis=1).cumsum(axis=2)
        steps = wander.whiten(self._shapes[0])  # a step's is the whole record's, less its past's
        before = np.append(0, (2 * steps * self._shapes[0] - added[0, -1]).cumsum()[:-1])
        self._information = [boxes.astype(np.float32), steps @ self._shapes[0] - before]

        read = weeks.precision > 0
        first, final = np.flatnonzero(read)[[0, -1]]
        count = np.append(0, read.cumsum())
        inside = count[last + 1] - count[:-1, None]
        self._open = [
            read[:, None]
            & read[last]
            & (week[:, None] + length < n_weeks)
            & (inside >= hp.LEAST_SPELL_WEEKS)
            & (2 * inside < count[-1]),
            read & (week - first > _LONGEST) & (final - week >= _LONGEST),
        ]

    def _sums(self, whitened: Floats) -> list[Floats]:
        """The product of a series with every box and every step."""
        running = np.cumsum(whitened * self._shapes, axis=1)
        before = running - whitened * self._shapes
        windows = sliding_window_view(
            np.pad(running, ((0, 0), (0, _LONGEST - 1)), "edge"), _LONGEST, 1
        )
        return [
            np.subtract(windows, before[..., None], dtype=np.float32),
            running[0, -1] - before[0],
        ]

    def explain(self, term: Floats) -> None:
        """From now on, score each change by what it adds to this term."""
        pair = np.array([term, self._wander.whiten(term)])
        pair -= np.tensordot(self._explained[:, 1] @ term, self._explained, 1)
        pair /= np.sqrt(max(pair[0] @ pair[1], 1e-9))
        self._explained = np.append(self._explained, pair[None], axis=0)
        for kind, shared in enumerate(self._sums(pair[1])):
            self._score[kind] -= shared * float(pair[1] @ self._error_mm)
            self._information[kind] -= shared**2

    def exclude(self, change: Change) -> None:
        boxes, steps = self._open
        start = np.arange(len(steps))[:, None]
        stop = start + 1 + np.arange(_LONGEST)
        if change.stop is None:
            steps &= np.abs(start[:, 0] - change.start) > _LONGEST
        else:
            boxes &= (stop <= change.start) | (start >= change.stop)

    def best(self) -> Change | None:
        boxes, steps = (
            score**2 / (np.abs(information) + hp.FAULT_SD**-2) * is_open / 2
            for score, information, is_open in zip(
                self._score, self._information, self._open, strict=True
            )
        )
        boxes[1] -= hp.OFFSET_EVIDENCE
        if max(boxes.max(), steps.max()) < hp.SPELL_EVIDENCE * 0.7:
            return None
        if steps.max() + hp.STEP_EVIDENCE > boxes.max() and steps.max():
            return Change(int(steps.argmax()), None)
        is_offset, start, length = map(int, np.unravel_index(boxes.argmax(), boxes.shape))
        return Change(start, start + length + 1, bool(is_offset))


def _dated(days: Departures, found: list[Change], fit: _ChangeFit) -> Iterator[Change]:
    """Weekly changes with each edge moved to the reading where it fits best."""
    week, sizes = np.arange(len(days.precision)) // WEEK, fit.sizes
    daily = [
        each._replace(start=WEEK * each.start, stop=each.stop and WEEK * each.stop)
        for each in found
    ]
    left_mm = days.error_mm - sizes[0] * days.estimate_mm - fit.wander.levels_mm(sizes)[week]
    for change, size in zip(daily, sizes[1:], strict=True):
        left_mm -= size * change.shape(days.estimate_mm)
    taken = np.zeros(len(week), bool)
    for change, size in zip(daily, sizes[1:], strict=True):
        shift_mm = size * Change(0, None, change.is_offset).shape(days.estimate_mm)
        own_mm = left_mm + size * change.shape(days.estimate_mm)
        gain = np.append(0, np.cumsum(days.precision * shift_mm * (2 * own_mm - shift_mm)))
        near = np.arange(-WEEK, WEEK + 1)
        starts = (change.start + near).clip(0, len(week))
        start = int(starts[gain[starts].argmin()])
        if change.stop is None:
            yield Change(start, None)
            continue
        stops = (change.stop + near).clip(start + 1, len(week))
        inside = np.arange(start, stops[gain[stops].argmax()])
        inside = inside[(days.precision[inside] > 0) & ~taken[inside]]
        if len(inside):
            taken[inside[0] : inside[-1] + 1] = True
            yield Change(int(inside[0]), int(inside[-1]) + 1, change.is_offset)
