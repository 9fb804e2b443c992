"""Which inputs the rules should tell apart.

Rules are needed only along inputs where a plane does not fit. With r the error of the linear part
and u the standardised inputs, a bend shows as a correlation of r with one of

    uᵢ² - 1,    uᵢ³ - 2uᵢ,    uᵢuⱼ

For each such product v, t² = (Σ r v)² / Σ (r v)² is about 1 by chance. An input's evidence is the
sum of the t² that it takes part in, beyond chance. The t² of its slope adds a little, since an
input with an effect is likely to have a bent one too. Its relevance is the root of its evidence.

`curvature[i, j]` holds the two sums for uᵢuⱼ with j ≤ i, and `curvature[i, 0]` those for the cubic.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import inlined, kernel
from evolving.online import parameters as p
from evolving.online.core.rule_base import Floats
from evolving.online.inputs import Input, Inputs


@kernel
def gather(
    curvature: NDArray[np.void], table: Inputs, terms: Floats, error: float, u: Floats
) -> None:
    """Add one sample's evidence. `u` is overwritten."""
    for i in range(1, len(curvature)):
        standard = (terms[i] - table[i]["mean"]) * table[i]["precision"]
        u[i] = min(max(standard, -p.RELEVANCE_CLIP_SD), p.RELEVANCE_CLIP_SD)
        if table[i]["precision"]:
            _add(curvature[i, i], error * (u[i] * u[i] - 1.0))
            _add(curvature[i, 0], error * (u[i] * u[i] - 2.0) * u[i])
            for j in range(1, i):
                _add(curvature[i, j], error * u[i] * u[j])


@inlined
def _add(evidence: Input, value: float) -> None:
    kept = p.RELEVANCE_FORGETTING
    evidence["sum"] = kept * evidence["sum"] + value
    evidence["square_sum"] = kept * kept * evidence["square_sum"] + value * value


@kernel
def weigh(curvature: NDArray[np.void], table: Inputs, slopes: Floats, noise: float) -> None:
    """Set the relevances, whose mean square is one. `noise` is the variance of the errors."""
    n_terms, total = len(curvature), 0.0
    for i in range(1, n_terms):
        n_samples = min(table[i]["count"], 1.0 / (1.0 - p.RELEVANCE_FORGETTING))
        t_square = min(slopes[i] * table[i]["variance"] * slopes[i] / noise, 1e100) * n_samples
        evidence = p.LEAST_EVIDENCE + p.SLOPE_EVIDENCE * max(t_square - p.CHANCE_EVIDENCE, 0.0)
        for j in range(n_terms):
            sums = curvature[max(i, j), min(i, j)]
            if sums["square_sum"]:
                t_square = sums["sum"] / sums["square_sum"] * sums["sum"]
                evidence += max(t_square - p.CHANCE_EVIDENCE, 0.0)
        evidence /= 1.0 + evidence / p.AMPLE_EVIDENCE
        table[i]["relevance"] = evidence
        total += evidence
    for i in range(1, n_terms):
        table[i]["relevance"] = math.sqrt(table[i]["relevance"] * (n_terms - 1) / total)
