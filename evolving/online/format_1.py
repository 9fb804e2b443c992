"""Reading the two arrays in which version 0.2 saved a `DENFIS` or an `ECM`.

`model` is a header of 23 numbers and then the parts, each starting where the header says. `table`
has a row for each fact about the inputs, and a column for the target and for each feature.
"""

from __future__ import annotations

import numpy as np

from evolving.online.columns import FIRST_FEATURE
from evolving.online.core.rule_base import Clusters, Floats
from evolving.online.inputs import Inputs
from evolving.online.system import Clustering, System

_N_RULES, _N_SAMPLES, _FIRST_START, _HEADER_SIZE = 10, 11, 12, 23
_PARTS = "scales centres radii last_used local_prior deviations shared_prior shared"


def read_clustering(model: Floats, table: Floats, into: Clustering) -> Clustering:
    """Fill in a new state of the same size."""
    _read_clusters(model, table, into.inputs, into.clusters)
    return into


def read_system(model: Floats, table: Floats, into: System) -> System:
    """Fill in a new state of the same size, with fixed settings."""
    parts, rules, lasting = _parts(model), into.rules, into.lasting
    _read_clusters(model, table, into.inputs, rules.clusters)
    rules.prior_variance[:] = parts["local_prior"].reshape(rules.prior_variance.shape)
    lasting.prior_variance[:] = parts["shared_prior"].reshape(lasting.prior_variance.shape)
    blocks = parts["deviations"].reshape(len(rules.coefficients), -1)
    _read_blocks(blocks, rules.coefficients, rules.factors)
    _read_blocks(parts["shared"], lasting.coefficients, lasting.factors)
    return into


def _parts(model: Floats) -> dict[str, Floats]:
    if model.ndim != 1 or len(model) < _HEADER_SIZE or not np.isfinite(model).all():
        raise ValueError("its arrays are damaged")
    starts = model[_FIRST_START:_HEADER_SIZE].astype(int)
    return dict(zip(_PARTS.split(), np.split(model, starts)[1:], strict=False))


def _read_clusters(model: Floats, table: Floats, inputs: Inputs, clusters: Clusters) -> None:
    parts = _parts(model)
    clusters.size[0] = np.clip(model[_N_RULES], -1, len(clusters.radii) + 1)
    clusters.scales[:] = parts["scales"].reshape(clusters.scales.shape)
    clusters.centres[:] = parts["centres"].reshape(clusters.centres.shape)
    clusters.radii[:] = parts["radii"].reshape(clusters.radii.shape)
    clusters.idle[:] = model[_N_SAMPLES] - parts["last_used"].reshape(clusters.idle.shape)

    count, origin, mean, low, high, margin, prior_range, _ = table.reshape(8, len(inputs))
    inputs["place"][1:] = FIRST_FEATURE + np.arange(len(inputs) - 1)
    inputs["count"], inputs["origin"], inputs["mean"] = count, origin, mean
    inputs["low"] = inputs["next_low"] = origin + low
    inputs["high"] = inputs["next_high"] = origin + high
    inputs["margin"], inputs["prior_range"] = margin, prior_range


def _read_blocks(blocks: Floats, coefficients: Floats, factors: Floats) -> None:
    """A block is its coefficients, and then the lower triangle of its factors, row by row."""
    n_terms = coefficients.shape[-1]
    rows, columns = np.tril_indices(n_terms)
    if blocks.shape[-1] != n_terms + len(rows):
        raise ValueError("its arrays do not fit its parameters and features")
    coefficients[...] = blocks[..., :n_terms]
    factors[..., rows, columns] = blocks[..., n_terms:]
