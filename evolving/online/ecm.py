"""The evolving clustering method as a River clusterer."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from river import base

from evolving.online import format_1, steps
from evolving.online.columns import Features, numbers
from evolving.online.core import rule_base
from evolving.online.core.rule_base import Floats
from evolving.online.estimator import EvolvingEstimator, require_count, require_positive
from evolving.online.inputs import INPUT
from evolving.online.system import Clustering


class ECM(EvolvingEstimator[Clustering], base.Clusterer):
    """The evolving clustering method: one pass, and no number of clusters to choose.

    A sample inside a cluster changes nothing. Otherwise the cluster that can take it in with the
    smallest radius moves and grows to do so, unless that radius would pass `dthr`, in which case
    the sample founds a cluster of its own.

    Features are taken in their own units, so scale them first if those differ. The distance is the
    root mean square of the differences. A missing value stands at its feature's mean.

    Parameters
    ----------
    dthr
        The largest radius of a cluster. Smaller values give more clusters.
    max_clusters
        The cap on clusters. There, a new cluster replaces the one that has gone longest without
        being the nearest, if that is over 32 times `max_clusters` samples; else none is founded.

    Examples
    --------
    >>> from evolving import ECM
    >>> ecm = ECM(dthr=0.1)
    >>> for value in 0.10, 0.20, 0.18, 0.28, 0.50:
    ...     ecm.learn_one({"x": value})
    >>> [round(centre["x"], 2) for centre in ecm.centers.values()]
    [0.19, 0.5]
    >>> ecm.predict_one({"x": 0.4})
    1

    References
    ----------
    [^1]: Kasabov, N. and Song, Q. (2002). IEEE Transactions on Fuzzy Systems 10(2), 144-154.
    """

    def __init__(self, dthr: float = 0.1, max_clusters: int = 1000) -> None:
        self.dthr = dthr
        self.max_clusters = max_clusters
        super().__init__()

    def learn_one(self, x: Features) -> None:
        """Take one step of ECM."""
        values = numbers(x)
        self._admit(values)
        _step(self._state, self._columns.row(values), True)

    def predict_one(self, x: Features) -> int:
        """The number of the cluster with the nearest centre, or 0 before any learning."""
        return _step(self._state, self._columns.query(x), False)

    @property
    def n_clusters(self) -> int:
        """How many clusters there are."""
        return int(self._state.clusters.size[0])

    @property
    def centers(self) -> dict[int, dict[Hashable, float]]:
        """Each cluster's centre, under the name that River's metrics look for."""
        centres = self._state.clusters.centres.T + self._state.inputs["origin"][1:]
        return {
            number: dict(zip(self._columns.names, centre, strict=True))
            for number, centre in enumerate(centres[: self.n_clusters].tolist())
        }

    @property
    def radii(self) -> dict[int, float]:
        """Each cluster's radius."""
        return dict(enumerate(self._state.clusters.radii[: self.n_clusters].tolist()))

    def _create(self, n_inputs: int) -> Clustering:
        no_consequents = rule_base.create(
            n_premise=n_inputs,
            prior_variance=[],
            dthr=require_positive("dthr", self.dthr),
            max_rules=require_count("max_clusters", self.max_clusters),
            n_blended=1,
        )
        table = np.zeros(1 + n_inputs, INPUT)
        return Clustering(table, no_consequents.clusters, np.zeros(1 + n_inputs))

    def _from_format_1(self, model: Floats, table: Floats) -> Clustering:
        return format_1.read_clustering(model, table, self._create(self._columns.count))


_step = steps.direct(steps.cluster, ECM()._state, b"", True)
