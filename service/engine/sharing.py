"""What a reading means for the days that it covers. Compiled code and the fold both use these."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from service.record.estimate import Source

_SPLIT = Source.SPLIT.value  # the last of the sources that come from a reading
LONGEST_INFERRED_DAYS = 31  # a pan left longer has dried out or been refilled
_LEAST_WEIGHT_MM = 0.05  # so that days estimated at zero can take a share


def is_impossible(pan_mm: float, estimate_mm: float, n_days: int) -> bool:
    """Whether no weather could explain a reading, given the estimate for all its days."""
    return pan_mm < 0 or pan_mm > 3 * estimate_mm + 10 + 2 * (n_days - 1)


def share(rows: NDArray[np.void], first: int, last: int, total_mm: float) -> None:
    """Share a total over rows `first` to `last` of a ring, in proportion to their estimates.

    A day that has its value from another reading keeps it, and the others share what is left.
    """
    weight_mm = 0.0
    for index in range(first, last + 1):
        row = rows[index % len(rows)]
        if index < last and row["source"] <= _SPLIT:
            total_mm = max(total_mm - row["pan_mm"], 0.0)
        else:
            weight_mm += row["estimate_mm"] + _LEAST_WEIGHT_MM
    # Each share is taken from what is left, so that rounding cannot change the sum.
    for index in range(first, last + 1):
        row = rows[index % len(rows)]
        if index == last or row["source"] > _SPLIT:
            own_mm = row["estimate_mm"] + _LEAST_WEIGHT_MM
            row["pan_mm"] = np.rint(1000 * max(total_mm, 0.0) * own_mm / weight_mm) / 1000
            row["source"] = _SPLIT
            total_mm -= row["pan_mm"]
            weight_mm -= own_mm
