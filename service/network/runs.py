"""From one station's record to its live series, and on to its final one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from service.model.forward import Model, Output
from service.model.hindsight.history import History
from service.model.hindsight.judging import Judgement
from service.model.hindsight.series import Hindsight
from service.model.hindsight.spells import Reviewed, with_spells
from service.model.sensor_faults import sensor_faults
from service.model.settings import Settings
from service.network.borrowing import borrow
from service.network.donors import Offer, offer_of
from service.network.filled import Filled
from service.record.entries import join_rows
from service.record.record import Record

# Every record is solved with this many blank days after it, so that filling a silent station does
# not change its other days. It is as long as the live commands fill one.
_BLANK_DAYS = 92


class LiveRun:
    """The live model, run over a whole record and its silent days up to `through`."""

    def __init__(self, name: str, record: Record, settings: Settings, through: int | None) -> None:
        model, stretches = Model(settings, record.site, record.extras), record.days(through=through)
        outputs = [model.run(days) for days in stretches]
        live = (
            outputs[0] if len(outputs) == 1 else Output(*map(join_rows, zip(*outputs, strict=True)))
        )
        self._history = History(join_rows([days.facts for days in stretches]), live, _BLANK_DAYS)
        faults = tuple(fault for output in outputs for fault in sensor_faults(output))
        self._filled = Filled(
            name, record.site, live.rows, live.weather, live.rows, tuple(model.rules()), (), faults
        )

    def live(self) -> Filled:
        return replace(self._filled, ambiguous=bool(Judgement(self._history).ambiguous.any()))

    def offer(self) -> Offer:
        return offer_of(self._history)

    def final(self, own: Offer | None, donors: Mapping[str, Offer]) -> Filled:
        def solve(history: History) -> Reviewed:
            borrowed = borrow(history, own, list(donors.values())) if own and donors else None
            return with_spells(Hindsight(history, borrowed))

        history = self._history
        series, spells, moved = solve(history)
        if n_further := len(history.facts) - history.n_rows:
            longer = solve(History(history.facts, history.live, _BLANK_DAYS + n_further))
            series = series.continued(longer.series)
        return replace(
            self._filled,
            donors=tuple(donors),
            sensor_faults=self._filled.sensor_faults + moved,
            spells=spells,
            **series._asdict(),
        )
