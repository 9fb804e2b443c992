"""Faults to inject into a history, real or synthetic, and their short text form."""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from service.errors import PanfillError
from simulators import damage

SYNTAX = "KIND[=SIZE][,from=WHEN][,to=WHEN][,field=NAME][,days=N][@STATION]"
MAX_DELAY_DAYS = 36_500

When = datetime.date | float  # a date, or a share of each station's record


class FaultError(PanfillError):
    """A fault is misspelt, or does not fit the history."""


class Size(NamedTuple):
    default: float
    low: float
    high: float
    unit: str


class FaultKind(NamedTuple):
    apply: Callable[..., pd.DataFrame]
    start: float  # lasting faults begin halfway, so that there is a sound pan to learn first
    size: Size | None = None
    options: tuple[str, ...] = ()
    field: str | None = "pan_mm"  # what it acts on unless told; None is the whole message


KINDS = {
    "leak": FaultKind(damage.leak, 0.5, Size(1.5, 0, 100, "mm a day")),
    "step": FaultKind(damage.step, 0.5, Size(-15, -100, 1000, "%")),
    "ramp": FaultKind(damage.ramp, 0.5, Size(10, -100, 1000, "% a year")),
    "stuck": FaultKind(damage.stuck, 0.5, options=("field",)),
    "serviced": FaultKind(damage.serviced, 0.5, field=None),
    "outage": FaultKind(damage.outage, 0.5, Size(100, 0, 100, "% of days"), ("field",), None),
    "slip": FaultKind(damage.slip, 0.0, Size(0.5, 0, 100, "% of readings"), ("field",)),
    "weekends": FaultKind(damage.weekends, 0.0),
    "marked-weekends": FaultKind(damage.marked_weekends, 0.0),
    "late": FaultKind(damage.late, 0.0, Size(5, 0, 100, "% of messages"), ("field", "days"), None),
    "duplicate": FaultKind(
        damage.duplicate, 0.0, Size(5, 0, 100, "% of messages"), ("days",), None
    ),
}


@dataclass(frozen=True)
class Fault:
    """A fault at one station, or at all, from `start` to `end` inclusive."""

    text: str
    kind: FaultKind
    station: str | None
    start: When
    end: When
    arguments: dict[str, Any]  # for `kind.apply`


def parse_fault(text: str) -> Fault:
    """Read a fault such as `leak=1.5,from=2023-03-01@Mildura`; see `SYNTAX` and `KINDS`."""
    try:
        return _parse(text)
    except ValueError as error:
        raise FaultError(f"fault {text!r}: {error}. The form is {SYNTAX}") from None


def inject(table: pd.DataFrame, faults: Iterable[Fault], seed: int = 0) -> pd.DataFrame:
    """A copy of a readings table with the faults applied in turn, in the order rows arrive.

    That is the order of their dates, but for late and duplicate messages.
    """
    table = table.sort_values("date", kind="stable", ignore_index=True)
    table[damage.ARRIVAL] = table["date"]
    record = table.groupby("station", observed=True)["date"].agg(["min", "max"])
    for number, fault in enumerate(faults):
        rng = np.random.default_rng([seed, number])
        table = fault.kind.apply(table, _reach(table, record, fault), rng, **fault.arguments)
    table = table.sort_values(damage.ARRIVAL, kind="stable", ignore_index=True)
    return table.drop(columns=damage.ARRIVAL)


def _parse(text: str) -> Fault:
    settings, at, station = text.partition("@")
    (name, _, size), *pairs = (part.strip().partition("=") for part in settings.split(","))
    if name not in KINDS:
        raise ValueError(f"the kinds are {', '.join(KINDS)}")
    kind, given = KINDS[name], {key: value for key, _, value in pairs}
    allowed = ("from", "to", *kind.options)
    if len(given) < len(pairs) or not given.keys() <= set(allowed):
        raise ValueError(f"{name} takes {', '.join(allowed)}, each at most once")

    arguments: dict[str, Any] = {}
    if kind.size:
        default, low, high, unit = kind.size
        arguments["size"] = _number(size, low, high, unit) if size else default
    elif size:
        raise ValueError(f"{name} has no size")
    if "field" in given:
        arguments["field"] = given["field"]
    if "days" in given:
        arguments["days"] = int(_number(given["days"], 0, MAX_DELAY_DAYS, "days"))
    start = _when(given["from"]) if "from" in given else kind.start
    end = _when(given["to"]) if "to" in given else 1.0
    return Fault(text, kind, station if at else None, start, end, arguments)


def _number(text: str, low: float, high: float, unit: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        raise ValueError(f"{text!r} is not a number from {low:g} to {high:g} ({unit})")
    return number


def _when(text: str) -> When:
    if text.endswith("%"):
        return _number(text[:-1], 0, 100, "% of the record") / 100
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise ValueError(
            f"{text!r} is neither a date like 2023-03-01 nor a share like 60%"
        ) from None


def _reach(table: pd.DataFrame, record: pd.DataFrame, fault: Fault) -> pd.Series[bool]:
    """The rows that a fault covers. One that would do nothing is refused: it is a typing slip."""

    def on_each_row(when: When) -> Any:
        if isinstance(when, datetime.date):
            return np.datetime64(when)
        dates = (record["min"] + (record["max"] - record["min"]) * when).dt.floor("D")
        return dates.reindex(table["station"]).to_numpy()

    field = fault.arguments.get("field", fault.kind.field)
    if field is not None and field not in table.select_dtypes("number"):
        raise FaultError(f"fault {fault.text!r}: the history has no field {field!r}")
    rows = table["date"].between(on_each_row(fault.start), on_each_row(fault.end))
    if fault.station is not None:
        if fault.station not in record.index:
            raise FaultError(f"fault {fault.text!r}: the history has no station {fault.station!r}")
        rows &= table["station"] == fault.station
    if not rows.any():
        raise FaultError(f"fault {fault.text!r}: no reading lies between its `from` and `to`")
    return rows
