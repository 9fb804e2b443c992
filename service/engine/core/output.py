"""The rows that one call publishes."""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.engine.core import channels as ch
from service.engine.core import state as at
from service.engine.core.ring import EPOCH, NO_DATE, ONE_DAY, rounded, slot
from service.engine.core.screening import is_impossible
from service.engine.core.state import NEVER, Floats, Record, State, Work
from service.engine.core.terms import PAN_COEFFICIENT, note_weather
from service.record.estimate import Flag, Source


@kernel
def blank(row: Record, day: int) -> None:
    """Make a row that of a day about which nothing is known."""
    row.date = EPOCH + day * ONE_DAY
    row.observed_mm = row.expected_mm = row.shift_pct = row.replaced_mm = math.nan
    row.shift_start = NO_DATE
    row.flags = row.pan_days = row.rules = 0
    row.patch = False


@kernel
def emit(state: State, work: Work, day: int) -> None:
    """Publish a remembered day's row as it stands."""
    progress = work.progress[0]
    work.out[progress.emitted] = state.rows[slot(day)]
    work.out_notes[progress.emitted] = state.notes[slot(day)]
    progress.emitted += 1


@kernel
def emit_patch(state: State, work: Work, day: int, reading: Floats, flag: int) -> None:
    """Publish a reading whose day is not remembered.

    Its estimate only shows where the day has no row of its own. It is PenPan for typical weather,
    which owes nothing to the model, so that a reading sent twice gives the same patch twice.
    """
    site, progress = state.core[0].site, work.progress[0]
    row, note = work.out[progress.emitted], work.out_notes[progress.emitted]
    progress.emitted += 1
    work.forecast[0].day = NEVER
    for channel in range(len(work.channels)):
        work.channels[channel] = 0.0
    latitude, top_mj_m2, _ = ch.sky(site, day, 0.0)
    note_weather(note, work.channels, top_mj_m2, latitude, site.elevation_m)

    blank(row, day)
    row.patch, row.flags = True, flag | Flag.UNCALIBRATED.value
    row.estimate_mm = row.pan_mm = rounded(PAN_COEFFICIENT * note.penpan_mm)
    row.lower_mm, row.upper_mm = 0.0, rounded(2 * row.estimate_mm + 2)
    row.source, row.observed_mm = Source.SEASONAL.value, reading[at.PAN]
    if not math.isnan(reading[at.PAN_DAYS]):
        row.pan_days = reading[at.PAN_DAYS]
    if row.pan_days <= 1 and not math.isnan(row.observed_mm):
        if is_impossible(row.observed_mm, row.upper_mm, 1):
            row.flags |= Flag.SUSPECT.value
        else:
            row.pan_mm, row.source = rounded(row.observed_mm), Source.OBSERVED.value
    if row.pan_days and not math.isnan(row.observed_mm):
        # The days get a patch of their own too, which a later correction of the value leaves alone.
        work.out[progress.emitted], work.out_notes[progress.emitted] = row, note
        work.out[progress.emitted].observed_mm = math.nan
        progress.emitted += 1
