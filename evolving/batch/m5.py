"""The M5 model tree (Quinlan 1992): a regression tree with linear models at its leaves."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from evolving.batch.base import Floats, ScaledLearner, with_intercept

_PURE = 0.05  # A node is not split if its deviation is under this share of the whole target's.
_TIE = 1e-12  # Errors that differ by rounding alone are equal, and the simpler model wins.


@dataclass(frozen=True)
class _Node:
    """A subtree: its own linear model, its expected error, and its split unless it is a leaf."""

    rows: int
    coefficients: Floats
    error: float
    split: tuple[int, float, _Node, _Node] | None = None  # column, threshold, below, above


class M5Tree(ScaledLearner):
    """Grows a tree, fits a linear model at every node, and prunes where that model is as good.

    scikit-learn grows the tree, so splits lower the variance where Quinlan's lower the standard
    deviation. A node's model may use the inputs that are tested below it.

    Parameters
    ----------
    min_rows
        The fewest training rows in a leaf.
    smoothing
        How many rows' worth of weight each node's model has against the estimate from below it.
        With 0, the leaf answers alone.

    Attributes
    ----------
    n_leaves_
        How many linear models are left after pruning.
    """

    def __init__(self, min_rows: int = 4, smoothing: float = 15.0) -> None:
        self.min_rows = min_rows
        self.smoothing = smoothing

    @property
    def n_leaves_(self) -> int:
        return _leaves(self.root_)

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("min_rows")
        grower = DecisionTreeRegressor(min_samples_leaf=self.min_rows, random_state=0)
        tree = grower.fit(x, y).tree_
        pure = _PURE * y.std()

        def pruned(node: int, x: Floats, y: Floats) -> tuple[_Node, set[int]]:
            """The subtree on these rows, and the columns that it tested before pruning."""
            if tree.children_left[node] < 0 or y.std() <= pure:
                return _leaf(x, y, set()), set()
            column, threshold = int(tree.feature[node]), float(tree.threshold[node])
            low = _goes_below(x, column, threshold)
            below, tested = pruned(tree.children_left[node], x[low], y[low])
            above, tested_above = pruned(tree.children_right[node], x[~low], y[~low])
            tested |= {column, *tested_above}
            leaf = _leaf(x, y, tested)
            error = (below.rows * below.error + above.rows * above.error) / len(y)
            if leaf.error <= error + _TIE:
                return leaf, tested
            return _Node(
                len(y), leaf.coefficients, error, (column, threshold, below, above)
            ), tested

        self.root_, _ = pruned(0, x, y)

    def _predict(self, x: Floats) -> Floats:
        return self._smoothed(self.root_, x)

    def _smoothed(self, node: _Node, x: Floats) -> Floats:
        estimates = with_intercept(x) @ node.coefficients
        if node.split and len(x):
            column, threshold, below, above = node.split
            low = _goes_below(x, column, threshold)
            for child, rows in ((below, low), (above, ~low)):
                trust = child.rows / (child.rows + self.smoothing)
                estimates[rows] += trust * (self._smoothed(child, x[rows]) - estimates[rows])
        return estimates


def _leaf(x: Floats, y: Floats, columns: set[int]) -> _Node:
    """The linear model on these columns, less those that it is expected to do better without."""
    design, kept = with_intercept(x), [0, *(1 + column for column in sorted(columns))]
    best = _Node(len(y), np.zeros(design.shape[1]), math.inf)
    while True:
        inverse = np.linalg.pinv(design[:, kept])
        coefficients = np.zeros(design.shape[1])
        coefficients[kept] = inverse @ y
        # The training error flatters a model that has many parameters for its rows.
        allowance = (len(y) + len(kept)) / max(len(y) - len(kept), 0.1)
        error = allowance * float(np.abs(y - design @ coefficients).mean())
        if len(kept) < len(y) or len(kept) == 1:
            if error > best.error + _TIE:
                return best
            best = _Node(len(y), coefficients, error)
        if len(kept) == 1:
            return best
        cost_of_dropping = coefficients[kept] ** 2 / (np.sum(inverse**2, axis=1) + _TIE)
        del kept[1 + int(cost_of_dropping[1:].argmin())]


def _goes_below(x: Floats, column: int, threshold: float) -> NDArray[np.bool_]:
    # In single precision, as scikit-learn divided the rows.
    return x[:, column].astype(np.float32) <= np.float64(threshold)


def _leaves(node: _Node) -> int:
    return _leaves(node.split[2]) + _leaves(node.split[3]) if node.split else 1
