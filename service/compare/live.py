"""Scoring a lineup beside the station's model, as its record grows and changes."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from evolving.batch.base import Floats
from evolving.retraining import WARM_UP, Retrained
from service.compare import cache
from service.compare.defaults import PAPER_INPUTS
from service.compare.features import FEATURES, modelled
from service.compare.lineup import Lineup
from service.compare.messages import DENFIS, Score
from service.compare.metrics import Standing
from service.compare.parallel import on_all_cores
from service.compare.registry import find_model
from service.compare.rival import Rival
from service.compare.scores import Scored
from service.model.settings import Settings
from service.record.estimate import Flag, is_scored
from service.record.record import Record

_log = logging.getLogger(__name__)


class Comparison:
    """One station's comparators. Their scores depend on its record alone, not on how it arrived.

    Each estimates the days on which the station's model is scored, from the weather that the model
    used. A new day costs each one step. A change to an earlier day runs them again from that day.

    Parameters
    ----------
    cached
        What `cache` gave for this station and lineup, under this version and these settings. It
        saves time and changes no score.
    """

    def __init__(
        self,
        station: str,
        lineup: Lineup,
        settings: Settings,
        cached: Mapping[str, bytes] | None = None,
    ) -> None:
        self.station, self._settings, self._cached = station, settings, cached
        models = [find_model(name) for name in lineup.names]
        schedule = lineup.refit_every, lineup.refit_window
        self._rivals = [Rival(model, station, *schedule) for model in models]
        self._columns = [list(map(FEATURES.index, m.inputs_or(PAPER_INPUTS))) for m in models]
        self._checksums: cache.Checksums = np.empty(0, np.uint64)  # of each scored day's inputs
        self.scored = Scored.empty((DENFIS, *lineup.names))

    def update(self, record: Record) -> list[Score]:
        """The scores that are new, changed or withdrawn since the last update, by day."""
        before = self.scored
        self.scored = self._score(record)
        return self.scored.changes_since(before)

    def status(self) -> tuple[Standing, ...]:
        """Each model's standing, DENFIS first."""
        denfis, *others = self.scored.standings()
        standings = [denfis]
        for standing, rival in zip(others, self._rivals, strict=True):
            standing = standing._replace(failures=standing.failures + rival.learner.n_failures)
            if isinstance(learner := rival.learner, Retrained) and learner.ready:
                standing = standing._replace(
                    retrain_seconds=learner.fit_seconds, age_readings=learner.age
                )
            standings.append(standing)
        return tuple(standings)

    def cache(self) -> dict[str, bytes]:
        """The rivals' estimates, which spare a later process from making them again."""
        return cache.pack(self.scored.models[1:], self._checksums, self.scored.estimates_mm[:, 1:])

    def _score(self, record: Record) -> Scored:
        rows, features = modelled(record, self._settings)
        scored = is_scored(rows)
        rows, features = rows[scored], features[scored]
        observed_mm = rows["observed_mm"].copy()

        checksums = _checksums(np.column_stack([observed_mm, features]))
        kept_mm = self.scored.estimates_mm[: _common_start(checksums, self._checksums), 1:]
        if self._cached:
            kept_mm = cache.unpack(self.scored.models[1:], checksums, self._cached)
            self._cached = None

        start = len(kept_mm)
        estimates_mm = np.empty((len(rows), 1 + len(self._rivals)))
        estimates_mm[:, 0], estimates_mm[:start, 1:] = rows["estimate_mm"], kept_mm
        for number, (rival, columns) in enumerate(zip(self._rivals, self._columns, strict=True), 1):
            name, x = self.scored.models[number], features[:, columns]
            had_failed = rival.learner.last_failure
            estimates_mm[start:, number] = rival.estimates_mm(x, observed_mm, start)
            if rival.learner.last_failure and not had_failed:  # the metrics tell the rest
                _log.warning("%s failed at %r: %s", name, self.station, rival.learner.last_failure)
        estimates_mm[:WARM_UP, 1:] = np.nan
        self._checksums = checksums
        calibrated = rows["flags"] & Flag.UNCALIBRATED == 0
        days = rows["date"].astype(np.int64)
        return Scored(self.scored.models, days, observed_mm, estimates_mm, calibrated)


def compare_records(
    records: Mapping[str, Record],
    lineup: Lineup,
    settings: Settings,
    advance: Callable[[int], None] = lambda _: None,
) -> dict[str, Scored]:
    """Each station's scores, on all cores. `advance(1)` follows each station."""
    jobs = [(name, records[name], lineup, settings) for name in sorted(records)]
    stations = {}
    for (name, *_), scored in zip(jobs, on_all_cores(_compare, jobs), strict=True):
        stations[name] = scored
        advance(1)
    return stations


def _compare(station: str, record: Record, lineup: Lineup, settings: Settings) -> Scored:
    return Comparison(station, lineup, settings)._score(record)


def _checksums(table: Floats) -> cache.Checksums:
    """A number for each row, which shows a change without the row having to be kept."""
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(table), index=False), np.uint64)


def _common_start(one: cache.Checksums, other: cache.Checksums) -> int:
    shared = min(len(one), len(other))
    return int(np.flatnonzero(one[:shared] != other[:shared]).min(initial=shared))
