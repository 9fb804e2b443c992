"""The banded solution for the levels, against the textbook's dense one."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from service.model.hindsight.levels import Levels

KEPT, VARIANCE = np.array([0.8, 0.97, 0.998]), np.array([0.002, 0.001, 0.004])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(n_days=st.integers(1, 90), seed=st.integers(0, 999), carried=st.floats(-0.5, 0.5))
def test_means_and_covariances_are_those_of_the_dense_gaussian(n_days, seed, carried):
    rng = np.random.default_rng(seed)
    day, read = np.arange(n_days), rng.random(n_days) < 0.7
    scale_mm, sd_mm, residual_mm, weight = rng.uniform(0.5, 8, (4, n_days))
    levels = Levels(
        np.tile(KEPT, (n_days - 1, 1)),
        VARIANCE,
        scale_mm,
        read / sd_mm**2,
        carried * (read[1:] & read[:-1]),
    )

    apart, run = np.abs(day[:, None] - day), np.cumsum(~read)
    prior = KEPT ** apart[..., None] @ VARIANCE * np.outer(scale_mm, scale_mm)
    noise = carried**apart * (run[:, None] == run) * np.outer(sd_mm, sd_mm)
    gain = prior[:, read] @ np.linalg.inv((prior + noise)[read][:, read])
    posterior = prior - gain @ prior[read]
    np.testing.assert_allclose(
        levels.smooth(levels.weigh(residual_mm)), gain @ residual_mm[read], atol=1e-8
    )
    uncertainty, period = levels.uncertainty(), (day + 3) // 7
    np.testing.assert_allclose(uncertainty.variance, posterior.diagonal())

    summing = (period == np.arange(period[-1] + 1)[:, None]) * weight
    of_sums, banded = summing @ posterior @ summing.T, uncertainty.of_sums(weight, period, 4)
    for lag in range(4):
        expected = of_sums.diagonal(lag)
        np.testing.assert_allclose(banded[: len(expected), lag], expected, atol=1e-7)


def test_compiling_changes_no_bit(monkeypatch):
    rng = np.random.default_rng(0)
    (scale_mm, precision), series = rng.uniform(0.5, 8, (2, 60)), rng.normal(size=(35, 60))
    results = []
    for choose in (lambda loop: loop, lambda loop: getattr(loop, "py_func", loop)):
        monkeypatch.setattr("service.model.hindsight.levels.in_step", choose)
        levels = Levels(np.tile(KEPT, (59, 1)), VARIANCE, scale_mm, precision, np.full(59, 0.2))
        results.append(np.vstack([levels.smooth(series), levels.uncertainty().variance]))
    np.testing.assert_array_equal(*results)
