"""What a station has published, in 8 bytes a day: enough to tell which rows now differ."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.record.entries import join_rows
from service.record.estimate import ESTIMATE
from service.station.status import RECENT_DAYS, SUMMARY, Status, Tally, status_from, summarise

_DIGEST_BITS = 44  # which leaves room for the day, until the year 3405
_SETTLE_DAYS = 32  # fewer are not worth a tally


def _field_bits() -> NDArray[np.uint64]:
    """A mask over a row's 64-bit words that leaves out the padding between its fields."""
    mask = np.zeros(ESTIMATE.itemsize, np.uint8)
    for kind, offset, *_ in (ESTIMATE.fields or {}).values():
        mask[offset : offset + kind.itemsize] = 0xFF
    return mask.view(np.uint64)


_FIELD_BITS = _field_bits()
_WEIGHTS = np.random.default_rng(0).integers(1 << 64, size=len(_FIELD_BITS), dtype=np.uint64) | 1


def _digests(rows: NDArray[np.void]) -> NDArray[np.int64]:
    """Each row's day, and below it a hash of the row."""
    words = np.ascontiguousarray(rows).view(np.uint64).reshape(-1, len(_FIELD_BITS)) & _FIELD_BITS
    # Round numbers differ in their high bits only, most of which a product would push out.
    hashes = ((words ^ (words >> 32)) @ _WEIGHTS) >> (64 - _DIGEST_BITS)
    return np.asarray(rows["date"].astype(np.int64) << _DIGEST_BITS | hashes.view(np.int64))


class ChangedRows(NamedTuple):
    """The `ESTIMATE` rows that are new or differ, and the days whose rows have ceased to exist."""

    rows: NDArray[np.void]
    removed_days: NDArray[np.int32]


NO_CHANGES = ChangedRows(np.empty(0, ESTIMATE), np.empty(0, np.int32))


class Published:
    """A digest of every published row, a tally of the settled ones, and a summary of the rest."""

    def __init__(self) -> None:
        self._digests = np.empty(0, np.int64)  # in date order
        self._settled, self._unsettled = Tally(), np.empty(0, SUMMARY)

    def replace(self, start_day: int, rows: NDArray[np.void]) -> ChangedRows:
        """Put these rows in place of all from `start_day` on: only unsettled ones, or every one."""
        kept = self._unsettled[: np.searchsorted(self._unsettled["day"], start_day)]
        start, digests = len(self._digests) - len(self._unsettled) + len(kept), _digests(rows)
        if start and self._digests[0] >> _DIGEST_BITS >= start_day:
            start, self._settled = 0, Tally()
        changes = NO_CHANGES._replace(rows=rows)
        if len(old := self._digests[start:]):
            old_days, days = old >> _DIGEST_BITS, digests >> _DIGEST_BITS
            places = np.minimum(np.searchsorted(old_days, days), len(old) - 1)
            is_gone = np.ones(len(old), bool)
            is_gone[places[old_days[places] == days]] = False
            changes = ChangedRows(rows[old[places] != digests], old_days[is_gone].astype(np.int32))
        self._digests = np.concatenate([self._digests[:start], digests])
        self._unsettled = join_rows([kept, summarise(rows)])
        return changes

    def settle(self, day: int) -> None:
        """Note that the rows before this day will only ever be replaced all together."""
        count = int(np.searchsorted(self._unsettled["day"], day)) - RECENT_DAYS
        if count >= _SETTLE_DAYS:
            self._settled = self._settled.then(self._unsettled[:count])
            self._unsettled = self._unsettled[count:].copy()

    def status(self, latest: np.void | None) -> Status:
        """The status as of the record's last row, which silent ones may follow."""
        days = self._unsettled[:0]
        if latest is not None:
            last_day = latest["date"].astype(int)
            days = self._unsettled[: np.searchsorted(self._unsettled["day"], last_day, "right")]
        return status_from(self._settled.then(days), days, latest)
