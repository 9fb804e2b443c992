"""The evolving clustering method (ECM) of Kasabov and Song (2002), with a cap on clusters.

For a sample x of q inputs, and cluster j with centre cⱼ and radius Rⱼ:

    dⱼ = ‖x - cⱼ‖ / √q                                                  (1)
    if some dⱼ ≤ Rⱼ, nothing changes                                    (2)
    else let a be the cluster with the least sⱼ = dⱼ + Rⱼ
    if sₐ ≤ 2 Dthr,  Rₐ ← sₐ / 2  and  cₐ ← x + (cₐ - x) Rₐ / dₐ        (3)
    else x founds a cluster, with c = x and R = 0                       (4)
"""

from __future__ import annotations

import math

from evolving.compiled import inlined
from evolving.online.core.rule_base import Clusters, Floats

IDLE_SAMPLES_PER_CLUSTER = 32
"""At the cap, a cluster may be replaced once it has been idle for this many times the cap."""


@inlined
def find_nearest(clusters: Clusters, premise: Floats) -> int:
    """Fill in `distances`, and list the `nearest` in order. Return how many are listed."""
    n_clusters, n_inputs = int(clusters.size[0]), len(clusters.scales)
    centres, distances, nearest = clusters.centres, clusters.distances, clusters.nearest
    for j in range(n_clusters):
        distances[j] = 0.0
    for k in range(n_inputs):
        x, scale = premise[k], clusters.scales[k]
        if scale:
            for j in range(n_clusters):
                offset = (x - centres[k, j]) * scale
                distances[j] += offset * offset
    share = 1.0 / max(n_inputs, 1)
    for j in range(n_clusters):
        distances[j] = math.sqrt(distances[j] * share)  # (1)

    n_listed = min(len(nearest), n_clusters)
    for rank in range(n_listed):
        nearest[rank] = _least(distances, n_clusters)
        clusters.nearest_distances[rank] = distances[nearest[rank]]
        distances[nearest[rank]] = math.inf  # so that the next search passes it over
    for rank in range(n_listed):
        distances[nearest[rank]] = clusters.nearest_distances[rank]
    return n_listed


@inlined
def _least(values: Floats, n: int) -> int:
    """Where the least of the first `n` values is."""
    best, least = 0, math.inf
    for j in range(n):
        value = values[j]
        best = j if value < least else best
        least = min(least, value)
    return best


@inlined
def absorb(clusters: Clusters, premise: Floats) -> int:
    """One step of ECM, after `find_nearest`. Return the cluster that it founded, or -1."""
    n_clusters, distances, radii = int(clusters.size[0]), clusters.distances, clusters.radii
    for j in range(n_clusters):
        clusters.idle[j] += 1.0
    if n_clusters:
        clusters.idle[clusters.nearest[0]] = 0.0

    best, reach = 0, math.inf
    for j in range(n_clusters):
        if distances[j] <= radii[j]:  # (2)
            return -1
        if distances[j] + radii[j] < reach:
            best, reach = j, distances[j] + radii[j]
    if reach <= 2 * clusters.dthr:  # (3)
        radii[best] = reach / 2
        kept = radii[best] / distances[best]
        for k in range(len(clusters.scales)):
            clusters.centres[k, best] = premise[k] + (clusters.centres[k, best] - premise[k]) * kept
        return -1

    founded = _vacancy(clusters)
    if founded >= 0:  # (4)
        for k in range(len(clusters.scales)):
            clusters.centres[k, founded] = premise[k]
        radii[founded] = clusters.idle[founded] = 0.0
        clusters.size[0] = max(n_clusters, founded + 1)
    return founded


@inlined
def _vacancy(clusters: Clusters) -> int:
    """A free place for a cluster, or else that of the longest idle if it is stale, or else -1."""
    n_clusters = int(clusters.size[0])
    if n_clusters < len(clusters.radii):
        return n_clusters
    idlest, longest = -1, float(IDLE_SAMPLES_PER_CLUSTER * n_clusters)
    for j in range(n_clusters):
        if clusters.idle[j] > longest:
            idlest, longest = j, clusters.idle[j]
    return idlest
