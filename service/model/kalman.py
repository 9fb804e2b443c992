"""A Kalman filter with one observation at a time, and the layout of the pan's state."""

from __future__ import annotations

from typing import NamedTuple

from evolving.compiled import kernel
from evolving.online.core.least_squares import dot
from service.model.arrays import Floats, add_scaled

# The state: three levels that wander, relative to the day's evaporation; the factor by which the
# pan has shifted; the share of yesterday's error that comes again; and the terms' coefficients.
FAST, MIDDLE, SLOW, SHIFT, YESTERDAY, FIRST_TERM = range(6)
N_LEVELS = 3


class Filter(NamedTuple):
    """The state's mean x and covariance P, and Ph for the latest design h."""

    mean: Floats
    covariance: Floats
    projection: Floats


@kernel
def decay(kalman: Filter, element: int, kept: float, towards: float, variance: float) -> None:
    """One element's step in time: x ← towards + kept (x - towards) + noise of this variance."""
    covariance = kalman.covariance
    kalman.mean[element] = towards + kept * (kalman.mean[element] - towards)
    for other in range(len(covariance)):
        covariance[element, other] *= kept
        covariance[other, element] *= kept
    covariance[element, element] += variance


@kernel
def project(kalman: Filter, design: Floats) -> float:
    """Work out Ph, and return h'Ph: the variance of a prediction that is due to the state."""
    projection = kalman.projection
    projection[:] = 0.0
    for element in range(len(design)):
        add_scaled(projection, kalman.covariance[element], design[element])
    return max(dot(design, projection), 0.0)


@kernel
def update(kalman: Filter, error: float, variance: float) -> None:
    """After `project`, with S the error's variance: x ← x + Ph e/S, and P ← P - Ph (Ph)'/S."""
    add_scaled(kalman.mean, kalman.projection, error / variance)
    add_outer(kalman.covariance, kalman.projection, -1 / variance)


@kernel
def add_outer(covariance: Floats, vector: Floats, factor: float) -> None:
    """Add factor v v', multiplied in an order that keeps the covariance exactly symmetric."""
    for i in range(len(vector)):
        row, element = covariance[i], vector[i]
        for j in range(len(vector)):
            row[j] += factor * (element * vector[j])


@kernel
def fix(kalman: Filter, element: int, value: float) -> None:
    """Learn that an element is exactly `value`."""
    covariance = kalman.covariance
    if covariance[element, element] > 1e-12:
        for other in range(len(covariance)):
            kalman.projection[other] = covariance[element, other]
        update(kalman, value - kalman.mean[element], covariance[element, element])
    decay(kalman, element, 0.0, value, 0.0)
