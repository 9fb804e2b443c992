"""Prequential errors, summed from the rows themselves so that they always agree with the output."""

from __future__ import annotations

from evolving.compiled import kernel
from service.engine.core.state import Record
from service.record.estimate import Flag, Source


@kernel
def add(tally: Record, row: Record) -> None:
    tally.sources[row.source] += 1
    tally.suspect += (row.flags & Flag.SUSPECT.value) > 0
    if row.source != Source.OBSERVED.value:
        return
    pan_mm, error_mm = row.pan_mm, row.estimate_mm - row.pan_mm
    tally.days += 1
    tally.error += error_mm
    tally.absolute += abs(error_mm)
    tally.square += error_mm**2
    tally.pan += pan_mm
    tally.pan_square += pan_mm**2
    tally.inside += row.lower_mm <= pan_mm <= row.upper_mm
    if pan_mm > 0:
        tally.positive_days += 1
        tally.relative += abs(error_mm) / pan_mm
