"""Cholesky's method for narrow band matrices, in place.

`band[row, step]` is the element `step` places to the right of the diagonal. LAPACK does the same,
but for one right-hand side at a time, and SciPy lets no other thread run meanwhile.
"""

from __future__ import annotations

import math

from evolving.compiled import inlined, kernel
from service.model.arrays import Floats, add_scaled


@kernel
def factorise(band: Floats) -> None:
    """Replace A by the upper triangular U, where A = UᵀU."""
    for row in range(len(band)):
        width, root = _width(band, row), math.sqrt(band[row, 0])
        for step in range(width):
            band[row, step] /= root
        for step in range(1, width):
            for further in range(step, width):
                band[row + step, further - step] -= band[row, step] * band[row, further]


@kernel
def substitute_forwards(factor: Floats, values: Floats) -> None:
    """Replace B by U⁻ᵀB."""
    for row in range(len(factor)):
        for step in range(min(row, factor.shape[1] - 1), 0, -1):
            add_scaled(values[row], values[row - step], -factor[row - step, step])
        _scale(values[row], 1 / factor[row, 0])


@kernel
def substitute_backwards(factor: Floats, values: Floats) -> None:
    """Replace B by U⁻¹B."""
    for row in range(len(factor) - 1, -1, -1):
        for step in range(_width(factor, row) - 1, 0, -1):
            add_scaled(values[row], values[row + step], -factor[row, step])
        _scale(values[row], 1 / factor[row, 0])


@kernel
def invert(factor: Floats, inverse: Floats) -> None:
    """Write the band of A⁻¹, by Takahashi's recursion on U A⁻¹ = U⁻ᵀ."""
    for row in range(len(factor) - 1, -1, -1):
        width, reciprocal = _width(factor, row), 1 / factor[row, 0]
        for step in range(width - 1, -1, -1):
            total = 0.0 if step else reciprocal
            for other in range(1, width):
                total -= factor[row, other] * inverse[row + min(step, other), abs(step - other)]
            inverse[row, step] = total * reciprocal


@inlined
def _width(band: Floats, row: int) -> int:
    return int(min(band.shape[1], len(band) - row))


@inlined
def _scale(values: Floats, factor: float) -> None:
    for i in range(len(values)):
        values[i] *= factor
