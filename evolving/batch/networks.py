"""The papers' neural networks, with their published settings as defaults."""

from __future__ import annotations

import warnings

import numpy as np
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.utils import gen_batches

from evolving.batch.base import Floats, ScaledLearner, log_gaussian, with_intercept

_MAX_DAMPING = 1e10
_CANDIDATES = 200  # Training rows that are tried as centres.
_NOTHING_NEW = 1e-6  # A Gaussian with less variance of its own would need a huge weight.


class LMANN(ScaledLearner):
    """A network with one sigmoid layer and a linear output, trained by Levenberg-Marquardt.

    The loop is written out because SciPy's has no setting for the paper's damping or its decay.

    Parameters
    ----------
    hidden
        The number of sigmoid neurons.
    iterations
        The number of successful steps. Stopping early is all that prevents overfitting.
    damping
        Marquardt's first parameter. A larger one makes the steps more like gradient descent.
    decay
        Multiplies the damping after a step that lowers the error, and divides it otherwise.
    random_state
        Seeds the first weights.
    """

    def __init__(
        self,
        hidden: int = 5,
        iterations: int = 10,
        damping: float = 0.001,
        decay: float = 0.1,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.iterations = iterations
        self.damping = damping
        self.decay = decay
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("hidden", "iterations", "damping")
        if not 0 < self.decay < 1:
            raise ValueError(f"LMANN: decay must be between 0 and 1, not {self.decay}")
        size = self.hidden * (x.shape[1] + 2) + 1
        weights = np.random.default_rng(self.random_state).uniform(-0.5, 0.5, size)
        damping = self.damping
        for _ in range(self.iterations):
            errors, jacobian = y - self._output(weights, x), self._jacobian(weights, x)
            curvature, slope = jacobian.T @ jacobian, jacobian.T @ errors
            while damping < _MAX_DAMPING:
                trial = weights + np.linalg.lstsq(curvature + damping * np.eye(size), slope)[0]
                if np.sum((y - self._output(trial, x)) ** 2) < errors @ errors:
                    weights, damping = trial, max(damping * self.decay, 1 / _MAX_DAMPING)
                    break
                damping /= self.decay
        self.weights_ = weights

    def _predict(self, x: Floats) -> Floats:
        return self._output(self.weights_, x)

    def _layer(self, weights: Floats, x: Floats) -> Floats:
        """The neurons' activations. `weights` holds the output's bias and weights, then theirs."""
        inner = weights[self.hidden + 1 :].reshape(self.hidden, -1)
        activations: Floats = expit(with_intercept(x) @ inner.T)
        return activations

    def _output(self, weights: Floats, x: Floats) -> Floats:
        return with_intercept(self._layer(weights, x)) @ weights[: self.hidden + 1]

    def _jacobian(self, weights: Floats, x: Floats) -> Floats:
        layer = self._layer(weights, x)
        by_neuron = layer * (1 - layer) * weights[1 : self.hidden + 1]
        by_inner = by_neuron[:, :, None] * with_intercept(x)[:, None, :]
        return np.hstack([with_intercept(layer), by_inner.reshape(len(x), -1)])


class RBNN(ScaledLearner):
    """A radial basis network: Gaussians on some of the training rows, weighted by least squares.

    Centres are added one by one, each on the row where it lowers the error most. That is
    orthogonal least squares (Chen et al. 1991).

    Parameters
    ----------
    hidden
        The number of Gaussians, unless fewer leave nothing to add.
    sigma
        Their width, in scaled inputs.
    random_state
        Seeds the choice of rows that are tried as centres, where there are more than 200.
    """

    def __init__(self, hidden: int = 5, sigma: float = 0.85, random_state: int = 0) -> None:
        self.hidden = hidden
        self.sigma = sigma
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("hidden", "sigma")
        candidates = np.random.default_rng(self.random_state).permutation(x)[:_CANDIDATES]
        # What each candidate's Gaussian has that the intercept and the chosen ones do not.
        rests = np.exp(log_gaussian(candidates, x, self.sigma))
        rests -= rests.mean(axis=1, keepdims=True)
        chosen = []
        for _ in range(self.hidden):
            squares = np.einsum("cn,cn->c", rests, rests)
            gains = (rests @ y) ** 2 / np.where(squares > _NOTHING_NEW * len(x), squares, np.inf)
            if not gains[best := gains.argmax()]:
                break
            chosen.append(best)
            rests -= np.outer(rests @ rests[best] / squares[best], rests[best])
        self.centres_ = candidates[chosen]
        self.weights_ = np.linalg.lstsq(self._layer(x), y)[0]

    def _predict(self, x: Floats) -> Floats:
        return self._layer(x) @ self.weights_

    def _layer(self, x: Floats) -> Floats:
        return with_intercept(np.exp(log_gaussian(x, self.centres_, self.sigma)))


class GRNN(ScaledLearner):
    """A generalised regression network: the training targets, averaged by Gaussian nearness.

    Parameters
    ----------
    sigma
        The Gaussians' width, in scaled inputs. Toward zero, the nearest row decides alone.
    """

    def __init__(self, sigma: float = 0.14) -> None:
        self.sigma = sigma

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("sigma")
        self.patterns_, self.targets_ = x, y

    def _predict(self, x: Floats) -> Floats:
        blocks = gen_batches(len(x), 256)  # Bounds the memory that distances take.
        nearness = (log_gaussian(x[rows], self.patterns_, self.sigma) for rows in blocks)
        return np.concatenate([softmax(block, axis=1) @ self.targets_ for block in nearness])


class BackPropagation(ScaledLearner):
    """A network with one sigmoid layer, trained by gradient descent with momentum.

    Parameters
    ----------
    hidden
        The number of sigmoid neurons.
    epochs
        Passes over the rows, 32 at a time.
    learning_rate
        Too large a rate diverges.
    random_state
        Seeds the first weights and the order of the rows.
    """

    def __init__(
        self, hidden: int = 10, epochs: int = 100, learning_rate: float = 0.1, random_state: int = 0
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("hidden", "epochs", "learning_rate")
        network = MLPRegressor(
            hidden_layer_sizes=(self.hidden,),
            activation="logistic",
            solver="sgd",
            batch_size=min(32, len(x)),
            learning_rate_init=self.learning_rate,
            max_iter=self.epochs,
            n_iter_no_change=self.epochs,
            random_state=self.random_state,
        )
        # It runs for a fixed number of epochs, so reaching the last is no cause for a warning.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.network_ = network.fit(x, y)

    def _predict(self, x: Floats) -> Floats:
        return np.asarray(self.network_.predict(x))
