"""Filled stations in a few sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from service.files.notes import counted, some
from service.network.filled import Filled
from service.record.estimate import Flag, Source, is_scored

_NOTABLE_PCT = 1.0  # an adjustment of a year's total that a user has to be told of


def fill_summary(stations: Sequence[Filled], water_year_start: int) -> Iterator[str]:
    """How many days came from where, and what deserves a look before the totals are used."""
    yield from _days(stations)
    if served := [f"{s.name} ({some(s.donors, 3)})" for s in stations if s.donors]:
        yield f"Neighbours served {some(served, 3)}."
    faults = [
        f"{station.name} {fault.field} from {fault.first} to {fault.last} ({fault.reason})"
        for station in stations
        for fault in station.sensor_faults
    ]
    if faults:
        yield f"Left out failed sensors: {some(faults, 3)}."
    yield from _spells(stations, water_year_start)


def _days(stations: Sequence[Filled]) -> Iterator[str]:
    by_source, by_flags = np.zeros(len(Source), int), Counter[int]()
    square_mm2, n_scored = 0.0, 0
    for rows in (station.rows for station in stations):
        by_source += np.bincount(rows["source"], minlength=len(Source))
        flags, counts = np.unique(rows["flags"][rows["flags"] > 0], return_counts=True)
        by_flags.update(dict(zip(flags.tolist(), counts.tolist(), strict=True)))
        errors_mm = (rows["estimate_mm"] - rows["observed_mm"])[is_scored(rows)]
        square_mm2, n_scored = square_mm2 + errors_mm @ errors_mm, n_scored + len(errors_mm)
    if shares := [f"{by_source[each]:,} {each.name.lower()}" for each in Source if by_source[each]]:
        yield f"Days: {', '.join(shares)}."
    if n_scored:
        rmse_mm = np.sqrt(square_mm2 / n_scored)
        yield f"Estimates made before each reading missed it by {rmse_mm:.2f} mm (RMSE)."
    by_flag = {flag: sum(n for bits, n in by_flags.items() if bits & flag) for flag in Flag}
    if flagged := [f"{count:,} {flag.name.lower()}" for flag, count in by_flag.items() if count]:
        yield f"Flagged: {', '.join(flagged)}."


def _spells(stations: Sequence[Filled], water_year_start: int) -> Iterator[str]:
    adjustments = [
        (size_pct, station.name, year)
        for station in stations
        for start_month in sorted({1, water_year_start})
        for size_pct, year in _notable_adjustments(station.rows, start_month)
    ]
    if adjustments:
        size_pct, name, year = max(adjustments, key=lambda each: abs(each[0]))
        names = dict.fromkeys(name for _, name, _ in adjustments)
        yield (
            f"Totals of adjusted_mm and pan_mm differ by more than {_NOTABLE_PCT:g} % in a year at "
            f"{some(names, 5)}. They differ most at {name} in {year}, where the adjusted total is "
            f"{abs(size_pct):.1f} % {'higher' if size_pct > 0 else 'lower'}."
        )
    spells = [spell for station in stations for spell in station.spells if spell.kind == "spell"]
    n_waiting = sum(spell.status == "unreviewed" for spell in spells)
    if adjustments or n_waiting:
        how = ": see --spells and --edits" if n_waiting else ""
        yield f"{counted(n_waiting, 'spell')} await{'s' * (n_waiting == 1)} review{how}."


def _notable_adjustments(rows: NDArray[np.void], start_month: int) -> Iterator[tuple[float, str]]:
    difference_mm = rows["adjusted_mm"] - rows["pan_mm"]
    if not difference_mm.any():
        return
    months = rows["date"].astype("M8[M]").astype(int) - (start_month - 1)
    years, place = np.unique(1970 + months // 12, return_inverse=True)
    totals_mm = np.maximum(np.bincount(place, rows["pan_mm"]), 1.0)
    for size_pct, year in zip(
        100 * np.bincount(place, difference_mm) / totals_mm, years, strict=True
    ):
        if abs(size_pct) > _NOTABLE_PCT:
            yield size_pct, str(year) if start_month == 1 else f"the water year {year}/{year + 1}"
