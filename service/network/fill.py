"""Filling a network of stations, at once or as their records change."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from service.errors import PanfillError
from service.model.settings import Settings
from service.network.donors import Offer, candidates, choose
from service.network.filled import Filled
from service.network.runs import LiveRun
from service.record.days import Site
from service.record.reading import day_of
from service.record.record import Record

LastDates = date | Mapping[str, date] | None
_Result = TypeVar("_Result")

_BATCH = 32  # stations that are filled together, and so between two steps of a progress bar
_MOST_THREADS = 4  # more would only wait for the interpreter
_blas_lock = threading.Lock()


class FillError(PanfillError):
    """One station cannot be filled. A network goes on once that station has been removed."""

    def __init__(self, station: str, cause: Exception) -> None:
        told = cause if isinstance(cause, PanfillError) else repr(cause)
        super().__init__(f"{station} cannot be filled: {told}")
        self.station = station


def fill_network(
    records: Mapping[str, Record],
    settings: Settings,
    *,
    live: bool = False,
    through: LastDates = None,
) -> Iterator[Filled]:
    """Each station's final or `live` series, in order of name. One without any days is left out.

    Silent stations are filled up to `through`, which may be given for each by name.
    """
    return Network(settings, live).refill(records, through)


class Network:
    """Stations whose `filled` series are kept equal to `fill_network`'s as their records change."""

    def __init__(self, settings: Settings, live: bool = False) -> None:
        self.filled: dict[str, Filled] = {}
        self._settings, self._live = settings, live
        self._records: dict[str, Record] = {}
        self._sites: dict[str, Site] = {}
        self._named: dict[str, tuple[str, ...]] = {}
        self._through: dict[str, int | None] = {}
        self._candidates: dict[str, tuple[str, ...]] = {}
        self._donors: dict[str, tuple[str, ...]] = {}
        self._offers: dict[str, Offer] = {}
        # Work that is owed, and stays so if an update is cut short.
        self._to_choose: set[str] = set()
        self._to_fill: set[str] = set()

    def update(self, changed: Mapping[str, Record | None], through: LastDates = None) -> list[str]:
        """Take changed records, None for one removed. Returns the stations refilled or removed."""
        names = set(changed)
        for filled in self.refill(changed, through):
            self.filled[filled.name] = filled
            names.add(filled.name)
        for name in self.filled.keys() - self._records.keys():
            del self.filled[name]
        return sorted(names)

    def refill(self, changed: Mapping[str, Record | None], through: LastDates) -> Iterator[Filled]:
        """Like `update`, but yields the affected stations, and does not keep them.

        Those that changed come first, by name, so that they need not wait for their neighbours.
        """
        self._take(changed, through)
        due = (self._to_choose | self._to_fill) & self._records.keys()
        groups = sorted(due & changed.keys()), sorted(due - changed.keys())
        runs: dict[str, LiveRun] = {}
        for batch in (
            names[i : i + _BATCH] for names in groups for i in range(0, len(names), _BATCH)
        ):
            choosing = [name for name in batch if name in self._to_choose]
            offering = {
                other
                for name in choosing
                if self._candidates[name]
                for other in (name, *self._candidates[name])
            }
            runs.update(_each(self._offer, sorted(offering - self._offers.keys())))
            for name, donors in _each(self._choose, choosing).items():
                if donors != self._donors.get(name):
                    self._donors[name] = donors
                    self._to_fill.add(name)
            self._to_choose.difference_update(batch)

            filling = [name for name in batch if name in self._to_fill]
            for filled in _each(lambda n: self._fill(n, runs.pop(n, None)), filling).values():
                yield filled
                self._to_fill.remove(filled.name)

    def _take(self, changed: Mapping[str, Record | None], through: LastDates) -> None:
        """Note the changes, and which stations they affect."""
        facts = self._sites.copy(), self._named.copy()
        for name, record in changed.items():
            for kept in (self._records, self._sites, self._named, self._donors, self._offers):
                kept.pop(name, None)
            if record is not None and record.stretches:
                self._records[name], self._sites[name] = record, record.site
                self._named[name] = record.donors
        before = self._candidates
        if facts != (self._sites, self._named):
            self._candidates = candidates(self._sites, self._named)
        for name in self._records:
            last = through.get(name) if isinstance(through, Mapping) else through
            last_day = None if last is None else day_of(last)
            if name in changed or last_day != self._through[name]:
                self._to_fill.add(name)
            self._through[name] = last_day
            if not self._live:
                nearby = self._candidates[name]
                if nearby != before.get(name) or any(n in changed for n in (name, *nearby)):
                    self._to_choose.add(name)
                if any(donor in changed for donor in self._donors.get(name, ())):
                    self._to_fill.add(name)

    def _run(self, name: str) -> LiveRun:
        return LiveRun(name, self._records[name], self._settings, self._through[name])

    def _offer(self, name: str) -> LiveRun:
        run = self._run(name)
        self._offers[name] = run.offer()
        return run

    def _choose(self, name: str) -> tuple[str, ...]:
        nearby = self._candidates[name]
        if not nearby or self._named[name]:
            return nearby
        return choose(self._offers[name], {other: self._offers[other] for other in nearby})

    def _fill(self, name: str, run: LiveRun | None) -> Filled:
        run = run or self._run(name)
        if self._live:
            return run.live()
        donors = {donor: self._offers[donor] for donor in self._donors[name]}
        return run.final(self._offers.get(name), donors)


def _each(work: Callable[[str], _Result], names: Iterable[str]) -> dict[str, _Result]:
    """Stations go to threads. BLAS gets only one, as its sums would depend on how many it has."""

    def attempt(name: str) -> _Result:
        try:
            return work(name)
        except Exception as error:
            raise FillError(name, error) from error

    n_threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with (
        _blas_lock,
        _blas().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(n_threads) as pool,
    ):
        return dict(zip(names, pool.map(attempt, names), strict=True))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
