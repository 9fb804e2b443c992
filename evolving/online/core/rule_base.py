"""A Takagi-Sugeno rule base as named arrays, which Python and compiled code both read."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

KERNEL_FILES = tuple(
    Path(__file__).with_name(f"{name}.py")
    for name in ("ecm", "least_squares", "rule_base", "rules")
)
"""For `evolving.compiled.entry_point`, wherever the rules are compiled in."""


class Clusters(NamedTuple):
    """The clusters of ECM. The arrays have room for the cap, and the first `size[0]` exist."""

    dthr: float  # the largest radius
    size: Integers
    scales: Floats  # [input]: what it is multiplied by before a distance is taken
    centres: Floats  # [input, cluster], so that the distances to all clusters vectorise
    radii: Floats  # [cluster]
    idle: Floats  # [cluster]: samples since it was last the nearest
    # Working space, which describes the latest sample.
    distances: Floats  # [cluster]
    nearest: Integers  # [rank]: the few nearest clusters
    nearest_distances: Floats  # [rank]


class RuleBase(NamedTuple):
    """A rule for each cluster: IF the premise is about its centre THEN y = coefficients · terms."""

    clusters: Clusters
    width: float  # the half-width of a triangular membership, in multiples of dthr
    forgetting: float  # what a rule keeps of its past each time that it learns
    inherit: bool  # whether a new rule copies the nearest one, as published, or starts at zero
    centred: bool  # whether a new rule's slopes pivot on its first sample. Term 0 must then be 1.
    prior_variance: Floats  # [term]
    coefficients: Floats  # [rule, term]
    factors: Floats  # [rule, term, term]: the coefficients' covariance, see `least_squares`
    # Working space.
    shares: Floats  # [rank]: the say of each of the nearest rules
    gain: Floats  # [term]


def create(
    *,
    n_premise: int,
    prior_variance: ArrayLike,
    dthr: float,
    max_rules: int,
    n_blended: int = 3,
    width: float = 2.0,
    forgetting: float = 1.0,
    inherit: bool = False,
    centred: bool = False,
) -> RuleBase:
    """A rule base with no rules yet.

    Each of the `n_premise` inputs should span about one unit. A rule has a coefficient for as many
    of the leading terms as have a `prior_variance`. The `n_blended` nearest rules answer, and learn
    from, each sample.
    """
    prior_variance = np.array(prior_variance, dtype=float)
    n_terms = len(prior_variance)
    return RuleBase(
        clusters=Clusters(
            dthr=float(dthr),
            size=np.zeros(1, np.int64),
            scales=np.ones(n_premise),
            centres=np.zeros((n_premise, max_rules)),
            radii=np.zeros(max_rules),
            idle=np.zeros(max_rules),
            distances=np.zeros(max_rules),
            nearest=np.zeros(n_blended, np.int64),
            nearest_distances=np.zeros(n_blended),
        ),
        width=float(width),
        forgetting=float(forgetting),
        inherit=inherit,
        centred=centred,
        prior_variance=prior_variance,
        coefficients=np.zeros((max_rules, n_terms)),
        factors=np.zeros((max_rules, n_terms, n_terms)),
        shares=np.zeros(n_blended),
        gain=np.zeros(n_terms),
    )
