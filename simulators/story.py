"""What the demo replays: a history in which one pan is unread at weekends, and starts to leak."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from service.errors import PanfillError
from service.record.reading import MAX_NAME_LENGTH
from simulators.faults import inject, parse_fault
from simulators.replay import paced
from simulators.synthetic import LAST_DATE, network

PLAY_S = 12.0  # for the days around the leak; what comes before them goes at full speed
_LEAD_IN = timedelta(days=120)
_LEAK_READINGS = 120
_GAP_READINGS = 10  # lost a month before the leak, in case the record has no gap of its own
_LEAK_SHARE = 0.3  # of the pan's usual reading
_COPY_YEARS = 4
_APART_DEGREES = 20.0  # of longitude, for the map: too far for one climate to lend to another
_MIN_READINGS = 500  # to learn a sound pan over a year of seasons, and then the leak


class StoryError(PanfillError):
    """The record is too short to stage a leak in."""


@dataclass(frozen=True)
class Story:
    """A readings table in arrival order, and what was staged in it."""

    table: pd.DataFrame
    label: str
    leaking: str
    leak_start: date

    def batches(self, play_s: float = PLAY_S) -> Iterator[pd.DataFrame]:
        """The past at once, then the rest paced to take `play_s` seconds."""
        past = self.table["date"] < pd.Timestamp(self.leak_start - _LEAD_IN)
        yield self.table[past]
        rest = self.table[~past]
        yield from paced(rest, rest["date"].nunique() / play_s)


def synthetic_story() -> Story:
    """A made-up network, in which the other stations show the other kinds of trouble."""

    def before_end(days: int) -> date:
        return LAST_DATE.date() - timedelta(days=days)

    troubles = [
        f"outage,from={before_end(20)}@synthetic-highland-1",
        f"slip=100,from={before_end(5)},to={before_end(4)}@synthetic-tropical-1",
        f"outage,from=0%,to={before_end(12)}@synthetic-subtropical-1",
    ]
    table = inject(network(years=_COPY_YEARS), map(parse_fault, troubles))
    table["longitude"] = _APART_DEGREES * pd.factorize(table["station"])[0]
    return _stage(table, "synthetic-arid-1", "Demo: synthetic data")


def own_story(table: pd.DataFrame) -> Story:
    """A user's record, unaltered, with a copy of one station to stage the faults in."""
    read = table.dropna(subset="pan_mm") if "pan_mm" in table else table[:0]
    dates = read.groupby("station", observed=True)["date"].agg(["max", "count"])
    dates = dates[dates["count"] >= _MIN_READINGS]
    if dates.empty:
        raise StoryError(
            f"the demo needs a station with at least {_MIN_READINGS} pan readings. "
            "For a shorter record, use: panfill fill FILE -o OUT.csv --report OUT.html"
        )
    original = dates.sort_values(["max", "count"]).index[-1]
    name = f"{original[: MAX_NAME_LENGTH - 30]} (copy with synthetic faults)"
    own_dates = read.loc[read["station"] == original, "date"].sort_values()
    kept = table["date"].between(own_dates.tail(365 * _COPY_YEARS).iloc[0], own_dates.iloc[-1])
    copy = table[kept & (table["station"] == original)].assign(station=name)
    both = pd.concat([table, copy], ignore_index=True)
    return _stage(both, name, "Demo: your record, and one copy with synthetic faults")


def _stage(table: pd.DataFrame, station: str, label: str) -> Story:
    read = table[table["station"] == station].dropna(subset="pan_mm").sort_values("date")
    leaking = read.tail(_LEAK_READINGS)
    start = leaking["date"].iloc[0].date()
    leak_mm = _LEAK_SHARE * leaking["pan_mm"].median()
    gap = read["date"].tail(_LEAK_READINGS + 30).head(_GAP_READINGS).dt.date
    faults = [
        f"leak={leak_mm:.1f},from={start}@{station}",
        f"outage,field=pan_mm,from={gap.iloc[0]},to={gap.iloc[-1]}@{station}",
        f"weekends,from=10%@{station}",
    ]
    return Story(inject(table, map(parse_fault, faults)), label, station, start)
