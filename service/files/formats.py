"""The formats that need no options. A new one is one function and an entry in `FORMATS`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from service.files import ghcn
from service.files.notes import Notes
from service.files.options import Layout
from service.files.sheet import Sheet, key


class Format(NamedTuple):
    """A table with all the columns of `signature` is of this format.

    `read` gives its layout, and may first reshape the sheet to a row per station and day.
    """

    name: str
    signature: tuple[str, ...]
    read: Callable[[Sheet, Notes], tuple[Sheet, Layout]]


def _bureau(sheet: Sheet, notes: Notes, clock: str, **columns: str) -> Layout:
    """What the Bureau of Meteorology's tables share. `clock` spells a column's name at a time."""
    temperature, humidity, wind, cloud = (
        {time: clock.format(time=time, name=name) for time in ("9am", "3pm")}
        for name in map(columns.pop, ("temperature", "humidity", "wind", "cloud"))
    )
    notes.add(
        sheet.origin,
        "Bureau of Meteorology: moved the 9 am pan, rain and minimum to the day before, took "
        "humidity and wind as the means of 9 am and 3 pm, and assumed the wind is measured at 10 m",
    )
    mornings = {
        "x_rh_next_9am": humidity["9am"],
        "x_temp_next_9am": temperature["9am"],
        "x_wind_next_9am": wind["9am"],
    }
    return Layout(
        columns={
            **columns,
            **mornings,
            "rh_pct": list(humidity.values()),
            "wind_ms": list(wind.values()),
            "x_cloud_oktas": list(cloud.values()),
            "x_rh_3pm": humidity["3pm"],
            "x_temp_3pm": temperature["3pm"],
        },
        units=dict.fromkeys(("wind_ms", "x_gust_ms", "x_wind_next_9am"), "km/h"),
        next_morning=["pan_mm", "rain_mm", "tmin_c", *mornings],
        site={"wind_height_m": 10},
    )


def _daily_weather_observations(sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
    layout = _bureau(
        sheet,
        notes,
        "{time} {name}",
        temperature="Temperature (C)",
        humidity="relative humidity (%)",
        wind="wind speed (km/h)",
        cloud="cloud amount (oktas)",
        tmax_c="Maximum temperature (C)",
        tmin_c="Minimum temperature (C)",
        rain_mm="Rainfall (mm)",
        pan_mm="Evaporation (mm)",
        sunshine_h="Sunshine (hours)",
        x_gust_ms="Speed of maximum wind gust (km/h)",
    )
    # A town's page can draw on several sites. The record is named for the one with the pan.
    titles = sorted(sheet.titles, key=lambda title: "evaporation" not in title.lower())
    site = re.search(r"\{station (\d+)\}", " ".join(titles))
    product = Path(sheet.origin).name.partition(".")[0]  # as in IDCJDW8014.201701.csv
    town = re.search(r"Observations for ([^,]+)", " ".join(titles))
    names = Layout(station_name=site[1] if site else product, proper_name=town and town[1])
    return sheet, layout.under(names)


def _weather_aus(sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
    return sheet, _bureau(
        sheet,
        notes,
        "{name}{time}",
        temperature="Temp",
        humidity="Humidity",
        wind="WindSpeed",
        cloud="Cloud",
        station="Location",
        tmax_c="MaxTemp",
        tmin_c="MinTemp",
        rain_mm="Rainfall",
        pan_mm="Evaporation",
        sunshine_h="Sunshine",
        x_gust_ms="WindGustSpeed",
    )


def _filled_record(sheet: Sheet, notes: Notes) -> tuple[Sheet, Layout]:
    notes.add(sheet.origin, "already filled: read observed_mm, so that no fill is learned from")
    return sheet, Layout(columns={"pan_mm": "observed_mm"})


FORMATS = (
    Format(
        "Daily Weather Observations",
        ("Date", "Minimum temperature (C)", "Evaporation (mm)", "9am relative humidity (%)"),
        _daily_weather_observations,
    ),
    Format("weatherAUS", ("Date", "MinTemp", "Evaporation", "Humidity9am"), _weather_aus),
    Format("GHCN-Daily", ("ID", "DATE", "ELEMENT", "DATA_VALUE", "Q_FLAG"), ghcn.row_per_value),
    Format("GHCN-Daily", ("STATION", "DATE", "EVAP", "EVAP_ATTRIBUTES"), ghcn.row_per_day),
    Format("filled record", ("date", "observed_mm", "pan_mm", "source"), _filled_record),
)
PLAIN_TABLE = Format("table", (), lambda sheet, _: (sheet, Layout()))


def recognise(sheet: Sheet) -> Format:
    headers = set(map(key, sheet.cells.column_names))
    matches = (each for each in FORMATS if headers.issuperset(map(key, each.signature)))
    return next(matches, PLAIN_TABLE)
