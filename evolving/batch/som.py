"""A self-organising map (Kohonen 1982) with a local linear model at each unit."""

from __future__ import annotations

import numpy as np
from minisom import MiniSom
from scipy.spatial.distance import cdist

from evolving.batch.base import Floats, Indices, ScaledLearner, with_intercept


class LocalLinearSOM(ScaledLearner):
    """MiniSom lays a square map over the inputs, and the nearest unit's linear model answers.

    A unit's model is fitted to its own rows and, with less weight, to those of the units around it
    on the map. So a unit with few rows or none still has a sound model.

    Parameters
    ----------
    side
        The map has this many units along each side. With 1 it is linear regression.
    reach
        The width of the Gaussian that weights other units' rows, in steps across the map.
    steps
        How many training rows, drawn at random, the map is shown.
    random_state
        Seeds the first map and those draws.

    Attributes
    ----------
    units_
        Where each unit lies among the scaled inputs, row by row of the map.
    """

    def __init__(
        self, side: int = 3, reach: float = 0.7, steps: int = 1000, random_state: int = 0
    ) -> None:
        self.side = side
        self.reach = reach
        self.steps = steps
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("side", "reach", "steps")
        side, inputs = self.side, x.shape[1]
        som = MiniSom(side, side, inputs, sigma=side / 2, random_seed=self.random_state)
        som.random_weights_init(x)
        drawn = np.random.default_rng(self.random_state).integers(len(x), size=self.steps)
        som.train(x[drawn], self.steps)
        self.units_: Floats = som.get_weights().reshape(-1, inputs)

        places = np.indices((side, side)).reshape(2, -1).T
        squares = cdist(places, places[self._nearest(x)], "sqeuclidean")
        # The square roots of the weights, relative to the nearest row's so that they cannot vanish.
        roots = np.exp((squares.min(axis=1, keepdims=True) - squares) / (4 * self.reach**2))
        design = with_intercept(x)
        self.coefficients_ = np.array(
            [np.linalg.lstsq(design * root[:, None], y * root)[0] for root in roots]
        )

    def _predict(self, x: Floats) -> Floats:
        return np.asarray(np.sum(with_intercept(x) * self.coefficients_[self._nearest(x)], axis=1))

    def _nearest(self, x: Floats) -> Indices:
        return np.asarray(cdist(x, self.units_, "sqeuclidean").argmin(axis=1))
