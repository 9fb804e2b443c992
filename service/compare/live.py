"""Scoring a lineup beside DENFIS, as a station's readings arrive."""

from __future__ import annotations

import copy
import io
import json
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import zstandard
from numpy.typing import NDArray

from evolving.retraining import Retrained
from service.compare.features import features
from service.compare.lineup import Lineup
from service.compare.messages import DENFIS, Score
from service.compare.metrics import Standing
from service.compare.parallel import on_all_cores
from service.compare.scores import scores_table
from service.engine.snapshot import SnapshotError
from service.engine.station import Station
from service.model.settings import Settings
from service.record.estimate import is_scored
from service.record.reading import Readings
from service.record.tables import split_stations

_FORMAT = 1
_REVISABLE_DAYS = 200  # more than the engine remembers, so more than it can revise


class _Day(NamedTuple):
    day: int
    features: list[float]
    pan_mm: float | None  # None while the reading is withdrawn


class Comparison:
    """One station's comparators, fed by a copy of the engine that they cannot influence.

    Each estimates a day when the engine first scores it, from the weather that the engine used.
    They learn that day when the next is scored: until then, more of its weather may come. A
    correction after that changes the day's score, but not its estimates or what was learned.
    """

    def __init__(self, station: str, lineup: Lineup, settings: Settings) -> None:
        self._key = lineup.key
        self._engine = Station(settings)
        self._rivals = lineup.rivals(station)
        self._unlearned: _Day | None = None
        self._recent: dict[int, Score] = {}
        # For each model: days scored, and the sums of squared and of absolute errors.
        self._sums = {name: [0.0, 0.0, 0.0] for name in (DENFIS, *lineup.names)}

    def process(self, readings: Readings) -> list[Score]:
        """The scores that these readings add or revise. How they are batched changes nothing."""
        if readings.extras:  # a rehearsal, so that ChannelLimitError comes before any change
            copy.deepcopy(self._engine).process(readings)
        scores = []
        with np.errstate(all="ignore"):  # a model that overflows is counted as diverged
            # One at a time, since the engine reports only the last version of each day of a batch.
            for day, values in zip(readings.days[:, None], readings.values[:, None], strict=True):
                reading = Readings(day, values, readings.extras)
                scores += self._follow(*self._engine.process_with_weather(reading))
        return scores

    def status(self) -> tuple[Standing, ...]:
        """Each model's standing, DENFIS first."""
        standings = [Standing(DENFIS, *self._errors_mm(DENFIS))]
        for rival in self._rivals:
            standing = Standing(rival.name, *self._errors_mm(rival.name), rival.failures)
            if isinstance(model := rival.model, Retrained):
                seconds = model.fit_seconds or None  # unknown until this process has made a fit
                standing = standing._replace(retrain_seconds=seconds, age_readings=model.age)
            standings.append(standing)
        return tuple(standings)

    def to_bytes(self) -> bytes:
        """The whole state: plain arrays, compressed and checksummed."""
        header = {
            "identity": [_FORMAT, self._key],
            "unlearned": self._unlearned,
            "recent": list(self._recent.values()),
            "sums": self._sums,
            "mishaps": {rival.name: rival.mishaps for rival in self._rivals},
        }
        arrays: dict[str, Any] = {
            "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
            "engine": np.frombuffer(self._engine.to_bytes(), np.uint8),
        }
        for rival in self._rivals:
            arrays |= {f"{rival.name}/{key}": part for key, part in rival.model.to_arrays().items()}
        np.savez(archive := io.BytesIO(), **arrays)
        packing = zstandard.ZstdCompressionParameters(
            window_log=24, enable_ldm=True, write_checksum=True
        )
        return zstandard.ZstdCompressor(compression_params=packing).compress(archive.getvalue())

    @classmethod
    def from_bytes(
        cls, data: bytes, station: str, lineup: Lineup, settings: Settings
    ) -> Comparison:
        """Take up where `to_bytes` left off. Raises SnapshotError if that cannot be done."""
        try:
            arrays = np.load(io.BytesIO(zstandard.decompress(data)), allow_pickle=False)
            header = json.loads(arrays["header"].tobytes())
        except (zstandard.ZstdError, ValueError, KeyError) as error:
            raise SnapshotError(f"the comparators' snapshot is damaged: {error}") from error
        if header["identity"] != [_FORMAT, lineup.key]:
            raise SnapshotError("the snapshot is of other comparators, or of another version")

        self = cls(station, lineup, settings)
        self._engine = Station.from_bytes(arrays["engine"].tobytes(), settings)
        self._unlearned = header["unlearned"] and _Day(*header["unlearned"])
        self._recent = {score[0]: Score(*score) for score in header["recent"]}
        self._sums = header["sums"]
        for rival in self._rivals:
            rival.mishaps = header["mishaps"][rival.name]
            prefix = f"{rival.name}/"
            keys = [key for key in arrays if key.startswith(prefix)]
            with np.errstate(all="ignore"):
                rival.model.restore({key.removeprefix(prefix): arrays[key] for key in keys})
        return self

    def _follow(self, rows: NDArray[np.void], weather: NDArray[np.void]) -> list[Score]:
        """Act on the days that one reading changed."""
        scores = []
        days = rows["date"].astype(np.int64).tolist()
        changes = days, rows, is_scored(rows), features(rows, weather).tolist()
        for day, row, scored, inputs in zip(*changes, strict=True):
            earlier = self._recent.get(day)
            if scored:
                observed_mm = float(row["observed_mm"])
                rivals_mm = self._estimate(_Day(day, inputs, observed_mm), earlier)
                score = Score(day, observed_mm, {DENFIS: float(row["estimate_mm"]), **rivals_mm})
            elif earlier and not row["patch"]:
                score = self._withdraw(earlier)
            else:
                continue
            if score != earlier:
                self._record(score, earlier)
                scores.append(score)
        return scores

    def _estimate(self, new: _Day, earlier: Score | None) -> dict[str, float | None]:
        """The rivals' estimates for a scored day, whose `earlier` score stands if it has to."""
        last = self._unlearned
        if last and last.day == new.day:
            self._unlearned = new
            if not np.array_equal(new.features, last.features, equal_nan=True):
                earlier = None
        elif not earlier:
            if last and last.pan_mm is not None:
                for rival in self._rivals:
                    rival.learn(last.features, last.pan_mm)
            self._unlearned = new
        if earlier:
            return {rival.name: earlier.estimates_mm[rival.name] for rival in self._rivals}
        return {rival.name: rival.estimate_mm(new.features) for rival in self._rivals}

    def _withdraw(self, score: Score) -> Score:
        if self._unlearned and self._unlearned.day == score.day:
            self._unlearned = self._unlearned._replace(pan_mm=None)
        return score._replace(observed_mm=None)

    def _record(self, score: Score, earlier: Score | None) -> None:
        if earlier:
            self._add_errors(earlier, -1)
        self._add_errors(score, 1)
        self._recent[score.day] = score
        if len(self._recent) > _REVISABLE_DAYS:
            del self._recent[min(self._recent)]

    def _add_errors(self, score: Score, sign: int) -> None:
        for name, estimate_mm in score.estimates_mm.items():
            if estimate_mm is not None and score.observed_mm is not None:
                error_mm, sums = abs(estimate_mm - score.observed_mm), self._sums[name]
                sums[0] += sign
                sums[1] += sign * error_mm**2
                sums[2] += sign * error_mm

    def _errors_mm(self, name: str) -> tuple[float | None, float | None]:
        days, squares, sizes = self._sums[name]
        return (math.sqrt(max(squares, 0) / days), sizes / days) if days else (None, None)


def compare_table(readings: pd.DataFrame, lineup: Lineup, settings: Settings) -> pd.DataFrame:
    """The scores table that a live comparison of these readings, in date order, would give."""
    stations = dict(split_stations(readings))
    jobs = [(station, lineup, settings, history) for station, history in stations.items()]
    return scores_table(dict(zip(stations, on_all_cores(_compare, jobs), strict=True)))


def _compare(station: str, lineup: Lineup, settings: Settings, history: Readings) -> list[Score]:
    return Comparison(station, lineup, settings).process(history)
