"""The whole state of a `DENFIS` or an `ECM`, as named arrays, and how it grows."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolving.online import parameters as p
from evolving.online.core import rule_base
from evolving.online.core.rule_base import Clusters, Floats, RuleBase
from evolving.online.inputs import INPUT, Inputs

_State = TypeVar("_State", bound=tuple[Any, ...])

MAX_BYTES = 2**31

N_PARTS = 5
RULES, AVERAGED, LOCAL_MEAN, RECENT, LAST_ERROR = range(N_PARTS)
"""The corrections to the lasting linear part, in the order of their weights."""

SUMMARY = np.dtype(
    [
        ("zoom", float),  # what distances are multiplied by
        ("n_errors", float),  # the sum of their weights, up to `ERROR_MEMORY`
        ("square_error", float),  # the mean of the recent ones
        ("last_error", float),
        ("square_step", float),  # the usual one from a sample to the next
        ("interval_sd", float),  # the half-width of the interval, in standard deviations
    ]
)
NEIGHBOURHOOD = np.dtype(
    [
        ("age", float),  # the sum of the rule's shares
        ("weight", float),  # of the samples that the next two still hold
        ("mean", float),  # of their targets, from the target's origin
        ("square_error", float),
    ]
)
"""Of the samples near one rule."""

EVIDENCE = np.dtype([("sum", float), ("square_sum", float)])

WORKING_SPACE = frozenset(
    {"distances", "nearest", "nearest_distances", "shares", "gain", "values", "terms", "parts"}
)
"""The arrays that hold nothing from one call to the next."""


class SystemSettings(NamedTuple):
    """The user's settings, with defaults for those that were left out."""

    tuned: bool
    dthr: float
    n_blended: int
    width: float
    forgetting: float
    max_rules: int
    shared: bool
    confidence_level: float


class Linear(NamedTuple):
    """A linear function that is learned by `least_squares.update`."""

    coefficients: Floats
    factors: Floats
    prior_variance: Floats
    forgetting: float


class System(NamedTuple):
    """The rules, the linear parts that they share, and all that tunes them."""

    tuned: bool
    miss_rate: float  # the share of targets that may fall outside the interval
    inputs: Inputs
    summary: NDArray[np.void]  # one `SUMMARY`
    lasting: Linear
    recent: Linear
    weights: Linear  # of the corrections
    rules: RuleBase  # of deviations from the lasting part
    averages: Floats  # [rule, term]: its deviation, averaged over time
    neighbourhoods: NDArray[np.void]  # [rule]
    curvature: NDArray[np.void]  # [term, term] of `EVIDENCE`: see `relevance`
    # Working space.
    values: Floats  # [input]
    terms: Floats  # [term]
    parts: Floats  # [correction]
    gain: Floats

    @property
    def clusters(self) -> Clusters:
        return self.rules.clusters


class Clustering(NamedTuple):
    """The state of an `ECM`."""

    inputs: Inputs
    clusters: Clusters
    terms: Floats  # working space


def create(settings: SystemSettings, n_inputs: int) -> System:
    """A system that has learned nothing."""
    tuned, n_terms = settings.tuned, 1 + n_inputs
    n_premise = min(n_inputs, p.MAX_RULE_INPUTS) if tuned else n_inputs

    if 8 * settings.max_rules * (1 + n_premise) ** 2 > MAX_BYTES:
        raise ValueError(f"{settings.max_rules} rules on {n_premise} inputs would take over 2 GiB")

    def prior(level: float, slope: float, n_slopes: int = n_inputs) -> Floats:
        return np.array([level, *[slope] * n_slopes])

    slopes = (p.LOCAL_SLOPES if tuned else p.FIXED_LOCAL_SLOPES) / max(n_premise, 1)
    local = prior(p.LOCAL_LEVEL, slopes, n_premise)
    if tuned:
        lasting = _linear(0.0, prior(p.VAGUE, p.LASTING_SLOPE), p.LASTING_FORGETTING)
        weights = _linear(p.PRIOR_WEIGHTS, p.PRIOR_WEIGHT_VARIANCES, p.WEIGHT_FORGETTING)
    else:
        lasting = _linear(0.0, prior(p.VAGUE, p.FIXED_SHARED_SLOPE), p.FIXED_SHARED_FORGETTING)
        weights = _linear(np.arange(N_PARTS) == RULES, np.zeros(N_PARTS), 1.0)
    if not settings.shared:
        lasting, local = _linear(0.0, prior(0.0, 0.0), 1.0), prior(p.VAGUE, p.VAGUE)

    rules = rule_base.create(
        n_premise=n_premise,
        prior_variance=local,
        dthr=settings.dthr,
        max_rules=settings.max_rules,
        n_blended=settings.n_blended,
        width=settings.width,
        forgetting=settings.forgetting,
        inherit=not settings.shared,
        centred=tuned,
    )
    rules.clusters.scales[:] = 0.0  # until an input has varied
    rules.factors[:] = np.diag(local)
    inputs, summary = np.zeros(n_terms, INPUT), np.zeros(1, SUMMARY)
    inputs["relevance"] = 1.0
    summary["zoom"] = p.FIRST_ZOOM
    summary["interval_sd"] = NormalDist().inv_cdf((1 + settings.confidence_level) / 2)
    return System(
        tuned=tuned,
        miss_rate=1.0 - settings.confidence_level,
        inputs=inputs,
        summary=summary,
        lasting=lasting,
        recent=_linear(0.0, prior(p.VAGUE, p.RECENT_SLOPE, n_inputs * tuned), p.RECENT_FORGETTING),
        weights=weights,
        rules=rules,
        averages=np.zeros_like(rules.coefficients),
        neighbourhoods=np.zeros(settings.max_rules, NEIGHBOURHOOD),
        curvature=np.zeros((1 + n_premise * tuned,) * 2, EVIDENCE),
        values=np.zeros(n_terms),
        terms=np.zeros(n_terms),
        parts=np.zeros(N_PARTS),
        gain=np.zeros(max(n_terms, N_PARTS)),
    )


def _linear(mean: ArrayLike, variance: ArrayLike, forgetting: float) -> Linear:
    variance = np.array(variance, dtype=float)
    return Linear(np.full(len(variance), mean, float), np.diag(variance), variance, forgetting)


def learned_arrays(state: Any, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays of a named tuple and of those within it, but for the working space."""
    for name, field in zip(state._fields, state, strict=True):
        if isinstance(field, tuple):
            yield from learned_arrays(field, f"{prefix}{name}.")
        elif isinstance(field, np.ndarray) and name not in WORKING_SPACE:
            yield prefix + name, field


def carry_over(narrow: _State, wide: _State) -> _State:
    """Copy what one state has learned into a new one with room for more inputs, and return it."""
    for (_, old), (_, new) in zip(learned_arrays(narrow), learned_arrays(wide), strict=True):
        new[tuple(map(slice, old.shape))] = old
    return wide


def with_own_working_space(state: Any) -> Any:
    """The same state, for a caller that reads the working space while other threads predict."""

    def own(name: str, field: Any) -> Any:
        if isinstance(field, tuple):
            return with_own_working_space(field)
        return np.zeros_like(field) if name in WORKING_SPACE else field

    return type(state)(*map(own, state._fields, state))
