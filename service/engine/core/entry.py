"""The compiled functions that Python calls."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import service.physics
import service.record
from evolving.compiled import entry_point, kernel
from evolving.online.core import SOURCES as DENFIS_SOURCES
from service.engine.core import output, scores, timeline
from service.engine.core.recent import PRIOR_MEAN
from service.engine.core.ring import oldest_day, slot
from service.engine.core.state import (
    FORECAST,
    MEMORY_DAYS,
    NEVER,
    NOTE,
    PROGRESS,
    TALLY,
    Floats,
    Records,
    State,
    Work,
)
from service.engine.core.terms import N_PREMISE, N_TERMS
from service.record.estimate import ESTIMATE

_HERE = Path(__file__).parent
_SOURCES = (
    *DENFIS_SOURCES,
    *_HERE.glob("*.py"),
    _HERE.with_name("sharing.py"),
    *(Path(service.physics.__file__).with_name(f"{n}.py") for n in ("air", "penpan", "radiation")),
    *(Path(service.record.__file__).with_name(f"{n}.py") for n in ("estimate", "reading")),
)
_N_RECENT = len(PRIOR_MEAN)


@entry_point(*_SOURCES, nogil=True)
def run(
    days: NDArray[np.int64], readings: Floats, summarise: bool, *arrays: Any
) -> tuple[Records, Records, Records, Records]:
    """Feed readings to the station whose `State` is `arrays`.

    Return the rows that changed and their notes. The open day is among them as if it were closed,
    which is tried on a copy; to `summarise` is to return that copy's core and two tallies too.
    """
    state = State(*arrays)
    calendar = state.core[0].calendar
    n_channels, n_terms = state.moments.shape[1], N_TERMS + len(state.extras)
    room = _room(calendar.last_day, calendar.held_day, days)
    work = Work(
        np.zeros(1, FORECAST),
        np.empty(n_channels),
        np.empty(n_channels + 1, np.int64),
        np.empty((n_channels, n_channels + 1)),
        np.empty(n_channels),
        np.empty(N_PREMISE),
        np.empty(n_terms),
        np.empty(_N_RECENT),
        np.empty(N_PREMISE + n_terms),
        np.zeros(1, PROGRESS),
        np.empty(room, ESTIMATE),
        np.empty(room, NOTE),
    )
    progress = work.progress[0]
    work.forecast[0].day = NEVER
    for i in range(len(days)):
        timeline.receive(state, work, days[i], readings[i])

    tallies, core = np.zeros(2, TALLY), state.core
    if (progress.changed or summarise) and calendar.last_day != NEVER:
        closed = State(
            state.rows.copy(),
            state.notes.copy(),
            state.inputs,
            state.core.copy(),
            state.held,
            state.moments.copy(),
            state.extras.copy(),
            state.model.copy(),
            state.reference.copy(),
            state.corrector.copy(),
        )
        _preview(state, closed, work, tallies)
        core = closed.core
    return work.out[: progress.emitted].copy(), work.out_notes[: progress.emitted], core, tallies


@kernel
def _room(last_day: int, held_day: int, days: NDArray[np.int64]) -> int:
    """The most rows that these readings can publish."""
    earliest, latest = -NEVER if last_day == NEVER else last_day, max(last_day, held_day)
    if held_day != NEVER:
        earliest = min(earliest, held_day)
    for day in days:
        earliest, latest = min(earliest, day), max(latest, day)
    return max(latest - earliest, 0) + 4 * len(days) + 3 * MEMORY_DAYS


@kernel
def _preview(state: State, closed: State, work: Work, tallies: Records) -> None:
    """Close the open day on the copy, publish from there, and tally the remembered days."""
    for note in closed.notes:
        note.unsent = False
    timeline.close(closed, work)
    tallies[1] = closed.core[0].tally
    for day in range(oldest_day(state), state.core[0].calendar.last_day + 1):
        note, provisional = state.notes[slot(day)], closed.notes[slot(day)].unsent
        if note.unsent or provisional:
            output.emit(closed, work, day)
        note.unsent = provisional  # more weather may yet undo what closing did to this day
        scores.add(tallies[0], closed.rows[slot(day)])
        scores.add(tallies[1], closed.rows[slot(day)])
