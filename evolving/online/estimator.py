"""What `DENFIS` and `ECM` have in common: features that come and go, and saving."""

from __future__ import annotations

import abc
import json
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray
from river import base

from evolving.online.columns import FIRST_FEATURE, TARGET, Columns
from evolving.online.core.rule_base import Floats
from evolving.online.system import Clustering, System, carry_over, learned_arrays

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
_State = TypeVar("_State", System, Clustering)

FORMAT_VERSION = 2
MAX_COUNT = 2**17


class EvolvingEstimator(base.Estimator, Generic[_State]):
    """An estimator whose whole state is a tuple of named arrays, and the names of its features."""

    def __init__(self) -> None:
        self._columns = Columns()
        self._adopt(self._create(0))

    @abc.abstractmethod
    def _create(self, n_inputs: int) -> _State:
        """The state before any learning."""

    @abc.abstractmethod
    def _from_format_1(self, model: Floats, table: Floats) -> _State:
        """The state that version 0.2 saved as these two arrays."""

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """A copy of the whole state, which `numpy.savez` can write without pickling."""
        names = self._columns.names
        if not all(isinstance(name, str | int) for name in names):
            raise TypeError("only a model whose features are named by str or int can be saved")
        about = {"version": FORMAT_VERSION, "parameters": self._get_params(), "features": names}
        arrays = {name: array.copy() for name, array in learned_arrays(self._state)}
        return {"about": np.array(json.dumps(about, default=np.generic.item)), **arrays}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The model that `to_arrays` saved. It goes on exactly as the original would have."""
        try:
            about = json.loads(str(arrays["about"]))
            restored = cls(**about["parameters"])
            restored._restore(about["version"], about["features"], arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"not a saved {cls.__name__}: {error}") from error
        return restored

    def __getstate__(self) -> dict[str, Any]:
        arrays = dict(learned_arrays(self._state))
        return {"parameters": self._get_params(), "features": self._columns.names, "arrays": arrays}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        """Copy the arrays. Those that joblib maps from a file are read-only, and kernels write."""
        if "_model" in saved:  # pickled by version 0.2
            parameters = {name: value for name, value in saved.items() if name[0] != "_"}
            type(self).__init__(self, **parameters)
            arrays = {"model": saved["_model"], "inputs": saved["_table"]}
            self._restore(1, saved["_columns"].names, arrays)
        else:
            type(self).__init__(self, **saved["parameters"])
            self._restore(FORMAT_VERSION, saved["features"], saved["arrays"])

    def _restore(self, version: int, features: Iterable[Hashable], arrays: Arrays) -> None:
        """Compiled code checks no index, so nothing that one is computed from is taken on trust."""
        self._columns = Columns(features)
        if version == 1:
            state = self._from_format_1(arrays["model"], arrays["inputs"])
        elif version == FORMAT_VERSION:
            state = self._create(max(len(arrays["inputs"]) - 1, 0))
            for name, array in learned_arrays(state):
                saved = arrays[name]
                if (saved.shape, saved.dtype) != (array.shape, array.dtype):
                    raise ValueError("its arrays do not fit its parameters and features")
                array[...] = saved
        else:
            raise ValueError(f"its format is {version}, not 1 or {FORMAT_VERSION}")
        places = state.inputs["place"] - FIRST_FEATURE
        if not (
            state.inputs["place"][0] == TARGET
            and ((places[1:] >= 0) & (places[1:] < self._columns.count)).all()
            and np.isin(state.inputs["presence_of"], range(len(places))).all()
            and 0 <= state.clusters.size[0] <= len(state.clusters.radii)
            and all(_is_finite(array) for _, array in learned_arrays(state))
        ):
            raise ValueError("its arrays are damaged")
        self._adopt(state)

    def _adopt(self, state: _State) -> None:
        self._state: _State = state

    def _admit(self, names: Iterable[Hashable]) -> None:
        """Give each new feature a column and an input."""
        columns = self._columns.including(names)
        if added := columns.names[self._columns.count :]:
            self._add_inputs([columns.places[name] for name in added])
            self._columns = columns

    def _add_inputs(self, places: list[int]) -> None:
        """Make room for inputs that read these places in a row."""
        wider = self._create(len(self._state.inputs) - 1 + len(places))
        self._adopt(carry_over(self._state, wider))
        self._state.inputs["place"][-len(places) :] = places


def _is_finite(array: NDArray[Any]) -> bool:
    return bool(
        np.isfinite(structured_to_unstructured(array) if array.dtype.names else array).all()
    )


def require_positive(name: str, value: float, at_most: float = 1e100) -> float:
    if not 1e-100 <= value <= at_most:
        raise ValueError(f"{name} must be above 0 and at most {at_most:g}, not {value!r}")
    return float(value)


def require_count(name: str, value: int) -> int:
    if not (1 <= value <= MAX_COUNT and value == int(value)):
        raise ValueError(f"{name} must be a whole number from 1 to {MAX_COUNT}, not {value!r}")
    return int(value)
