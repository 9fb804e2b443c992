"""The kernels, called from Python, against the published algorithm written plainly."""

import subprocess
import sys

import numba
import numpy as np
import pytest

from evolving.online.core import ecm, rules
from evolving.online.core.rule_base import create


def stream(base, premises, terms, targets):
    """Each sample's prediction, from before it was learned."""
    predictions = np.zeros(len(targets))
    for t in range(len(targets)):
        predictions[t] = rules.predict(base, premises[t], terms[t])
        rules.learn(base, premises[t], terms[t], targets[t], 1.0)
    return predictions


def samples(n):
    rng = np.random.default_rng(0)
    x = rng.random((n, 2))
    return x, np.c_[np.ones(n), x], np.sin(5 * x[:, 0]) + x[:, 1] + rng.normal(0, 0.05, n)


def small(**settings):
    return create(n_premise=2, prior_variance=[1, 2, 3], dthr=0.1, max_rules=8, **settings)


def published(x, z, y, dthr, n_blended, width, forgetting, prior):
    """DENFIS with full covariance matrices, and nothing shared with the code under test."""
    centres, radii, betas, ps, predictions = [], [], [], [], []

    def teach(j, terms, target, weight):
        pz = ps[j] @ terms
        ps[j] = (
            ps[j] - weight * np.outer(pz, pz) / (forgetting + weight * terms @ pz)
        ) / forgetting
        betas[j] = betas[j] + weight * ps[j] @ terms * (target - betas[j] @ terms)

    for point, terms, target in zip(x, z, y, strict=True):
        d = np.array([np.sqrt(np.mean((point - centre) ** 2)) for centre in centres])
        near = np.argsort(d)[:n_blended]
        fired = [np.prod(np.maximum(0, 1 - abs(point - centres[j]) / width / dthr)) for j in near]
        outputs, weights = [betas[j] @ terms for j in near], fired if any(fired) else 1 - d[near]
        predictions.append(np.average(outputs, weights=weights) if centres else 0)
        for j in near:
            teach(j, terms, target, 1 - d[j])
        if np.any(d <= radii):
            continue
        if centres and min(d + radii) <= 2 * dthr:
            j = np.argmin(d + radii)
            radii[j] = (d[j] + radii[j]) / 2
            centres[j] = point + (centres[j] - point) * radii[j] / d[j]
        else:
            betas.append(betas[near[0]] if centres else np.zeros(len(terms)))
            ps.append(ps[near[0]] if centres else prior * np.eye(len(terms)))
            centres.append(point)
            radii.append(0.0)
            teach(-1, terms, target, 1)
    return np.array(predictions), np.array(centres), radii


@pytest.mark.parametrize(
    ("n_blended", "width", "forgetting"), [(3, 2, 0.9), (5, 1.2, 1), (1, 2, 1)]
)
def test_with_inheritance_it_is_the_published_algorithm(n_blended, width, forgetting):
    x, z, y = samples(300)
    settings = {"dthr": 0.08, "n_blended": n_blended, "width": width, "forgetting": forgetting}
    base = create(n_premise=2, prior_variance=[1e7] * 3, max_rules=100, inherit=True, **settings)
    predictions = stream(base, x, z, y)
    expected, centres, radii = published(x, z, y, prior=1e7, **settings)
    # In the first steps the published covariance grows past the prior, and ours may not.
    assert predictions[3:] == pytest.approx(expected[3:], abs=1e-4)
    assert base.clusters.centres.T[: base.clusters.size[0]] == pytest.approx(centres)
    assert base.clusters.radii[: base.clusters.size[0]] == pytest.approx(radii)


def test_compiled_kernels_give_the_same_bits_as_plain_python():
    plain, compiled = small(centred=True, forgetting=0.99), small(centred=True, forgetting=0.99)
    expected = stream(plain, *samples(300))
    np.testing.assert_array_equal(numba.njit(stream)(compiled, *samples(300)), expected)
    np.testing.assert_equal(compiled, plain)


def test_a_centred_rule_puts_its_first_sample_down_to_its_level_alone():
    base = small(centred=True)
    rules.learn(base, np.array([0.5, 0.9]), np.array([1, 0.5, 0.9]), 4.0, 1.0)
    assert base.coefficients[0].tolist() == [2, 0, 0]  # the prior and the noise weigh the same


def test_the_nearest_are_listed_in_order_and_ties_go_to_the_older():
    clusters = small().clusters
    clusters.size[0], clusters.centres[:, :4] = 4, [5, 1, 3, -1]
    assert ecm.find_nearest(clusters, np.zeros(2)) == 3
    assert clusters.nearest.tolist() == [1, 3, 2]
    assert clusters.distances[:4].tolist() == [5, 1, 3, 1]


def test_the_core_imports_neither_river_nor_pandas():
    code = (
        "import sys, evolving.online.core.rules; assert not {'river', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
