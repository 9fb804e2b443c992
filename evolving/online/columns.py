"""From River's dictionaries and data frames of features to rows of floats."""

from __future__ import annotations

import math
import operator
import struct
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from evolving.online.core.rule_base import Floats

Features: TypeAlias = Mapping[Hashable, Any]

_Value = TypeVar("_Value", float, Floats)

MAX_FEATURES = 256
"""Time and memory grow with the square of the features, so any more are hashed into `POOLS`."""

POOLS = tuple(f"other features {number}" for number in range(128))

ABSENT = -1.2345e300
"""Stands in a row for a feature that the sample does not name. NaN is one that it calls missing."""

TARGET, WEIGHT, FIRST_FEATURE = range(3)
"""The places in a row. It is handed to compiled code as bytes, which costs the least."""


class Columns:
    """A fixed order of feature names."""

    def __init__(self, names: Iterable[Hashable] = ()) -> None:
        self.names = tuple(names)
        self.count = len(self.names)
        self.places = {name: place for place, name in enumerate(self.names, FIRST_FEATURE)}
        self.pack = struct.Struct(f"<{FIRST_FEATURE + self.count}d").pack
        self.pack_query = struct.Struct(f"<{8 * FIRST_FEATURE}x{self.count}d").pack
        self.values: Callable[[Features], tuple[Any, ...]] = (
            operator.itemgetter(*self.names) if self.count > 1 else self._few_values
        )

    def __reduce__(self) -> tuple[type[Columns], tuple[tuple[Hashable, ...]]]:
        return Columns, (self.names,)

    def including(self, names: Iterable[Hashable]) -> Columns:
        """These columns and then the new ones, sorted so that the given order does not matter."""
        new = sorted((name for name in names if name not in self.places), key=repr)
        if not new or self.count > MAX_FEATURES:
            return self
        room = MAX_FEATURES - self.count
        return Columns([*self.names, *new[:room], *(POOLS if len(new) > room else ())])

    def pooled(self, x: Mapping[Hashable, _Value]) -> Mapping[Hashable, _Value]:
        """Where there are pools, with each feature that has no column added to one of them."""
        if self.count <= MAX_FEATURES:
            return x
        pools: dict[Hashable, Any] = dict.fromkeys(POOLS, 0.0)
        for name in sorted(x.keys() - self.places.keys(), key=str):
            pool = POOLS[zlib.crc32(str(name).encode(errors="replace")) % len(POOLS)]
            pools[pool] = pools[pool] + np.where(np.isfinite(x[name]), x[name], 0.0)
        return {**x, **pools}

    def wanted(self, names: Iterable[Hashable]) -> list[Hashable]:
        """Those of these features that a prediction depends on."""
        return [name for name in names if name in self.places or self.count > MAX_FEATURES]

    def row(self, x: Mapping[Hashable, float], y: float = math.nan, w: float = 1.0) -> bytes:
        """One sample."""
        x = self.pooled(x)
        return self.pack(y, w, *[x.get(name, ABSENT) for name in self.names])

    def query(self, x: Features) -> bytes:
        """The row of a sample to predict."""
        return self.row(numbers({name: x[name] for name in self.wanted(x.keys())}))

    def rows(self, x: Mapping[Hashable, Floats], n_rows: int) -> Floats:
        """Many samples, without their targets and weights."""
        x = self.pooled(x)
        rows = np.full((n_rows, FIRST_FEATURE + self.count), ABSENT, "<f8")
        for name in x.keys() & self.places.keys():
            rows[:, self.places[name]] = x[name]
        return rows

    def _few_values(self, x: Features) -> tuple[Any, ...]:
        return tuple([x[name] for name in self.names])


def numbers(x: Features) -> dict[Hashable, float]:
    """A sample's values as floats."""
    return {
        name: value if type(value) is float else number(f"feature {name!r}", value)
        for name, value in x.items()
    }


def number(what: str, value: Any) -> float:
    """A value as a float, with NaN for None and for pandas' NA."""
    try:
        return math.nan if value is None else math.ldexp(value, 0)  # unlike float, refuses text
    except (TypeError, OverflowError):
        import pandas as pd

        if value is pd.NA:
            return math.nan
        raise TypeError(f"{what} must be a float or None, not {value!r:.50}") from None


def series(what: str, values: Any, n_rows: int) -> Floats:
    """A column of values as floats, each read as by `number`."""
    array = np.asarray(values)
    if array.shape != (n_rows,):
        raise ValueError(f"{what} must have a value for each of {n_rows} rows, not {array.shape}")
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    return np.array([number(what, value) for value in array], dtype=float)
