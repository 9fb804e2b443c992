"""The live model: a forward pass over a station's days."""

from __future__ import annotations

import copy
import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import service.physics
import service.record
from evolving.compiled import entry_point, inlined, kernel, quickest
from evolving.online.core import rule_base
from service.model import drift, estimation, explanation, pan, reading, weather
from service.model.arrays import EPOCH, NEVER, ONE_DAY, Floats, Struct, Structs, assign
from service.model.channels import N_CHANNELS, N_FIELDS
from service.model.pan import NOTE, DayArrays, Pan
from service.model.settings import Settings
from service.model.weather import Weather
from service.record.days import DAY, Action, Days, Site
from service.record.entries import join_rows
from service.record.estimate import ESTIMATE, WEATHER_USED, Flag

_NO_DATE = np.datetime64("NaT", "D")
_DTYPES = tuple(np.dtype((np.record, dtype)) for dtype in (ESTIMATE, WEATHER_USED, NOTE))
_FACTS = np.dtype((np.record, DAY))
_UNCOMPILED_DAY_S = 0.003

_KERNELS = "arrays channels drift estimation habits imputation kalman latitude learning pan"
_KERNELS += " parameters quality reading sensors terms totals weather wind_run forward"
_SOURCES = (
    *rule_base.KERNEL_FILES,
    *(Path(__file__).with_name(f"{name}.py") for name in _KERNELS.split()),
    *Path(service.physics.__file__).parent.glob("*.py"),
    *(Path(service.record.__file__).with_name(f"{name}.py") for name in ("days", "estimate")),
)


class Output(NamedTuple):
    """What the model made of some days.

    Attributes
    ----------
    rows, weather, notes
        An `ESTIMATE`, a `WEATHER_USED` and a `NOTE` for each day, from the earliest that changed.
    measured
        For each new day, the `Channels` and then the `x_` channels; NaN if missing or failed.
    faults
        For each new day and weather field, the `FaultReason` that it was left out. Here and in
        `measured` a sensor's fault runs from its start, although estimates only know of it later.
    """

    rows: Structs
    weather: Structs
    notes: Structs
    measured: Floats
    faults: NDArray[np.uint8]


class Model:
    """One station's model. Its rows do not depend on how its days are divided among calls."""

    def __init__(self, settings: Settings, site: Site, extras: tuple[str, ...] = ()) -> None:
        self.settings, self.site, self.extras = settings, site, extras
        self._weather, self._pan = (
            weather.prior(site, len(extras)),
            pan.prior(settings, len(extras)),
        )
        self._held, self.next_day = _table(0), NEVER

    def run(self, days: Days) -> Output:
        """Estimate and learn days that come after all those so far.

        The output starts at the earliest day that these revise, as a total does its days, and is
        unbroken from there. Days that are skipped between calls are a break, and get no rows.
        """
        n_days, n_extras = len(days.facts), len(self.extras)
        # Compiled code checks no bounds, and would be compiled again for another kind of array.
        if days.weather.shape != (n_days, N_FIELDS + n_extras) or days.first_day < self.next_day:
            raise ValueError("the days are out of order, or do not have this station's fields")
        facts, received = np.ascontiguousarray(days.facts).view(_FACTS), days.weather
        if not (facts.flags.writeable and received.flags.carray and received.dtype == np.float64):
            facts, received = facts.copy(), np.array(received, np.float64, order="C")

        held = self._held if days.first_day == self.next_day else _table(0)
        table = _table(len(held.rows) + n_days)
        measured = np.empty((n_days, N_CHANNELS + n_extras))
        faults = np.zeros((n_days, N_FIELDS), np.uint8)
        run = quickest(_run, n_days * _UNCOMPILED_DAY_S)
        inputs = self._weather, self._pan, int(days.first_day), facts, received
        changed, revisable = run(*inputs, held, table, measured, faults)
        if n_days:
            self.next_day = days.first_day + n_days
            self._held = DayArrays(*(join_rows([part[revisable:]]) for part in table))
        rows, used, notes = (part[changed:] for part in table)
        return Output(rows.view(ESTIMATE), used.view(WEATHER_USED), notes, measured, faults)

    def copy(self) -> Self:
        """A checkpoint, which nothing done to this model changes."""
        twin = copy.copy(self)
        twin._weather, twin._pan = _deep_copy(self._weather), _deep_copy(self._pan)
        return twin

    def rules(self) -> list[str]:
        """The model as IF-THEN text, in the units of the weather."""
        return explanation.rules(self._pan, self.extras)


def _table(n_days: int) -> DayArrays:
    return DayArrays(*(np.zeros(n_days, dtype) for dtype in _DTYPES))


def _deep_copy(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_deep_copy, value))
    if isinstance(value, np.ndarray):
        return join_rows([value]) if value.dtype.names else value.copy()
    return value


@entry_point(*_SOURCES, nogil=True, allocates=False)
def _run(
    climate: Weather,
    model: Pan,
    first_day: int,
    facts: Structs,
    received: Floats,
    held: DayArrays,
    table: DayArrays,
    measured: Floats,
    faults: NDArray[np.uint8],
) -> tuple[int, int]:
    """Fill the table with the days held and then the new ones.

    Return the first row that changed, and the first that the next reading may still change.
    """
    state, n_held = model.state[0], len(held.rows)
    assign(table.rows, held.rows)
    assign(table.weather, held.weather)
    assign(table.notes, held.notes)
    changed = n_held
    for i in range(len(facts)):
        day, end = first_day + i, n_held + i + 1
        row, used, note = table.rows[end - 1], table.weather[end - 1], table.notes[end - 1]
        _begin(row, day, facts[i])
        weather.screen(
            climate, day, facts[i], received[i], used, measured[: i + 1], faults[: i + 1]
        )
        weather.describe(climate, day, measured[i], used, note, model.terms)
        weather.learn(climate, note, row["flags"])
        if faults[i].any():
            row["flags"] |= Flag.BAD_WEATHER.value
        if end == 1:
            state.first_day = day
        start = end - pan.revisable_days(state, day)
        days = DayArrays(table.rows[start:end], table.weather[start:end], table.notes[start:end])
        _step(model, day, facts[i], days)
        changed = min(changed, end - state.revised)
    return changed, len(table.rows) + 1 - pan.revisable_days(state, state.last_day + 1)


@kernel
def _begin(row: Struct, day: int, facts: Struct) -> None:
    row.date, row["flags"] = EPOCH + day * ONE_DAY, facts["flags"]
    row.observed_mm, row.replaced_mm = facts.observed_mm, facts.replaced_mm
    row.shift_pct, row.shift_start = math.nan, _NO_DATE


@inlined
def _step(model: Pan, day: int, facts: Struct, days: DayArrays) -> None:
    """One day of the pan: move on in time, estimate, judge and learn, then say how it stands."""
    state, row, note = model.state[0], days.rows[-1], days.notes[-1]
    estimation.advance(model, day - state.last_day)
    state.last_day, state.revised = day, 1
    if note.has_weather:
        state.last_weather_day = day
    drift.advance(model, day)
    if facts["flags"] & Flag.SERVICED.value:
        drift.service(model, day)
    estimation.estimate(model, day, row, note)
    reading.take_reading(model, day, facts, days)
    if not math.isnan(facts.month_mm):
        reading.take_month(model, day, facts, days)
    if facts.action != Action.ACCEPT.value:
        drift.mark(model, day, row)
    if not pan.is_read(row):
        reading.fill_unread(facts, row, note)
