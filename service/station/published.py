"""What a station has published, in 24 bytes a day: enough to tell which rows now differ."""

from __future__ import annotations

import bisect
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.record.estimate import ESTIMATE
from service.station.status import SUMMARY, Status, Tally, status_from, summarise

_TALLY_DAYS = 512  # a tally is kept after every so many days, so a status never reads them all


def _field_bits() -> NDArray[np.uint64]:
    """A mask over a row's 64-bit words that leaves out the padding between its fields."""
    mask = np.zeros(ESTIMATE.itemsize, np.uint8)
    for kind, offset, *_ in (ESTIMATE.fields or {}).values():
        mask[offset : offset + kind.itemsize] = 0xFF
    return mask.view(np.uint64)


_FIELD_BITS = _field_bits()
_WEIGHTS = np.random.default_rng(0).integers(1 << 64, size=len(_FIELD_BITS), dtype=np.uint64) | 1


def _digests(rows: NDArray[np.void]) -> NDArray[np.uint64]:
    words = np.ascontiguousarray(rows).view(np.uint64).reshape(-1, len(_FIELD_BITS)) & _FIELD_BITS
    # Round numbers differ in their high bits only, most of which a product would push out.
    return (words ^ (words >> 32)) @ _WEIGHTS


class ChangedRows(NamedTuple):
    """The `ESTIMATE` rows that are new or differ, and the days whose rows have ceased to exist."""

    rows: NDArray[np.void]
    removed_days: NDArray[np.int32]


NO_CHANGES = ChangedRows(np.empty(0, ESTIMATE), np.empty(0, np.int32))


class Published:
    """A digest and a summary of every published row, in date order."""

    def __init__(self) -> None:
        self._days, self._digests, self._length = np.empty(0, SUMMARY), np.empty(0, np.uint64), 0
        self._tallies = [Tally()]

    def replace(self, start_day: int, rows: NDArray[np.void]) -> ChangedRows:
        """Put these rows in place of all from `start_day` on."""
        start, days, digests = self._place(start_day), summarise(rows), _digests(rows)
        changes = NO_CHANGES._replace(rows=rows)
        if start < self._length:
            old_days = self._days["day"][start : self._length].copy()
            places = np.minimum(np.searchsorted(old_days, days["day"]), len(old_days) - 1)
            is_gone = np.ones(len(old_days), bool)
            is_gone[places[old_days[places] == days["day"]]] = False
            changes = ChangedRows(rows[self._digests[start + places] != digests], old_days[is_gone])
        self._length = start + len(rows)
        if self._length > len(self._days):
            self._grow(start)
        self._days[start : self._length], self._digests[start : self._length] = days, digests
        del self._tallies[start // _TALLY_DAYS + 1 :]
        return changes

    def status(self, latest: np.void | None) -> Status:
        """The status as of the record's last row, which silent ones may follow."""
        days = self._days[: 0 if latest is None else self._place(latest["date"].astype(int) + 1)]
        n_whole = len(days) // _TALLY_DAYS
        for block in range(len(self._tallies) - 1, n_whole):
            self._tallies.append(self._tallies[-1].then(days[block * _TALLY_DAYS :][:_TALLY_DAYS]))
        return status_from(self._tallies[n_whole].then(days[n_whole * _TALLY_DAYS :]), days, latest)

    def _place(self, day: int) -> int:
        # NumPy's own search would first copy the whole column.
        return bisect.bisect_left(self._days["day"], day, hi=self._length)

    def _grow(self, n_kept: int) -> None:
        room = self._length + self._length // 32 + 32
        days, digests = np.empty(room, SUMMARY), np.empty(room, np.uint64)
        days[:n_kept], digests[:n_kept] = self._days[:n_kept], self._digests[:n_kept]
        self._days, self._digests = days, digests
