"""The options of every command that reads files."""

from __future__ import annotations

import re
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from panfill.console import note, progress
from panfill.options import option_group
from service.files.options import (
    Codes,
    DateOrder,
    DecimalMark,
    Layout,
    PanDays,
    ReadOptions,
    Timestamps,
    UnitSpan,
)

if TYPE_CHECKING:
    from service.files.read import Readings

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE",
        help="Records, or folders of them: CSV, text, xlsx, Parquet or JSON Lines, zipped or not.",
    ),
]


_QUALITY = "FIELD=COLUMN:CODES"


def _option(text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Reading", **more)


def _day(text: str, name: str) -> Any:
    return _option(text, "YYYY-MM-DD", name, formats=["%Y-%m-%d"])


def read_options(
    stations: Annotated[
        Path | None, _option("Table of latitude, longitude, elevation_m, donors and so on.", "FILE")
    ] = None,
    edits: Annotated[Path | None, _option("Table of edits to apply.", "FILE")] = None,
    skip_station: Annotated[list[str] | None, _option("A station to leave out.", "NAME")] = None,
    start: Annotated[datetime | None, _day("First day to read.", "--from")] = None,
    end: Annotated[datetime | None, _day("Last day to read.", "--to")] = None,
    mapping: Annotated[
        Path | None, _option("TOML file for the options below; `inspect` starts one.", "FILE")
    ] = None,
    column: Annotated[
        list[str] | None, _option("Which column is what: pan_mm=Evap.", "FIELD=COLUMN")
    ] = None,
    unit: Annotated[
        list[str] | None,
        _option(
            "A field's unit: tmax_c=F, or pan_mm=tenths,from=DAY,to=DAY@STATION.", "FIELD=UNIT"
        ),
    ] = None,
    next_morning: Annotated[
        list[str] | None, _option("Fields read the morning after: pan_mm,rain_mm.", "FIELDS")
    ] = None,
    pan_days: Annotated[
        PanDays | None, _option("What each reading covers, where no column says.")
    ] = None,
    missing: Annotated[list[str] | None, _option("A further code for no value.", "CODE")] = None,
    keep: Annotated[
        list[str] | None, _option("Keep only values so marked: pan_mm=Source:0,1.", _QUALITY)
    ] = None,
    drop: Annotated[
        list[str] | None, _option("Leave out values so marked: pan_mm=Flag:E.", _QUALITY)
    ] = None,
    unsigned: Annotated[
        list[str] | None, _option("Fields in which a minus is only a mark.", "FIELDS")
    ] = None,
    period: Annotated[
        str | None, _option("For rows without it. Default: from the file's name.", "YYYY[-MM]")
    ] = None,
    day_ends: Annotated[
        datetime | None,
        _option(
            "When the pan is read, for hourly rows. Default: 00:00.", "HH:MM", formats=["%H:%M"]
        ),
    ] = None,
    timezone: Annotated[
        str | None, _option("The stations' time zone: Australia/Darwin.", "ZONE")
    ] = None,
    timestamps: Annotated[
        Timestamps | None, _option("Which end of its interval a time marks. Default: end.")
    ] = None,
    amounts: Annotated[
        list[str] | None,
        _option("Whether hourly rows hold a total: rain_mm=running, or =own.", "FIELD=KIND"),
    ] = None,
    date_order: Annotated[DateOrder | None, _option("How to read 01/02/03 or 20001.")] = None,
    decimal: Annotated[DecimalMark | None, _option("The decimal mark.")] = None,
    station_name: Annotated[
        str | None, _option("For files without a station column. Default: the file's.", "NAME")
    ] = None,
    site: Annotated[
        list[str] | None, _option("A fact for every station: latitude=38.5.", "FACT=NUMBER")
    ] = None,
    sheet: Annotated[str | None, _option("One sheet of a workbook. Default: all.", "NAME")] = None,
    encoding: Annotated[
        str | None, _option("For text that is not Unicode or Western: cp1251.", "NAME")
    ] = None,
    trust_units: Annotated[
        bool, _option("Accept values that look like another unit.", None, "--trust-units")
    ] = False,
) -> ReadOptions:
    try:
        facts = {name: float(value) for name, value in _pairs(site, "--site").items()}
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--site") from None
    spans = [text for text in unit or () if re.search(",(from|to)=|@", text)]
    layout = Layout(
        columns={**_pairs(column, "--column")},
        units=_pairs([text for text in unit or () if text not in spans], "--unit"),
        spans=[*map(_span, spans)],
        next_morning=_listed(next_morning),
        keep=_codes(keep, "--keep"),
        drop=_codes(drop, "--drop"),
        unsigned=_listed(unsigned),
        period=period,
        day_ends=day_ends.time() if day_ends else None,
        timezone=timezone,
        timestamps=timestamps,
        amounts=_pairs(amounts, "--amounts"),
        missing=[*(missing or ())],
        date_order=date_order,
        decimal=decimal,
        station_name=station_name,
        site=facts,
        sheet=sheet,
        encoding=encoding,
        pan_days=pan_days,
    )
    first, last = (moment.date() if moment else None for moment in (start, end))
    skip = tuple(skip_station or ())
    return ReadOptions(layout, mapping, stations, first, last, trust_units, edits, skip)


def _listed(texts: list[str] | None) -> list[str]:
    return [name.strip() for names in texts or () for name in names.split(",")]


def _span(text: str) -> UnitSpan:
    keys, _, station = text.partition("@")
    units = _pairs(keys.split(","), "--unit")
    try:
        first = date.fromisoformat(units.pop("from", str(date.min)))
        last = date.fromisoformat(units.pop("to", str(date.max)))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--unit") from None
    return UnitSpan(units, first, last, station or None)


def _codes(texts: list[str] | None, option: str) -> Codes:
    rules: Codes = {}
    for text in texts or ():
        if not (match := re.fullmatch(r"([^=]+)=(.+):([^:]*)", text)):
            raise typer.BadParameter(f"{text!r} is not {_QUALITY}", param_hint=option)
        rules.setdefault(match[1].strip(), {}).setdefault(match[2], []).extend(match[3].split(","))
    return rules


def _pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        name, _, value = map(str.strip, text.partition("="))
        if not value or name in pairs:
            problem = f"{name} is given twice" if value else f"{text!r} is not NAME=VALUE"
            raise typer.BadParameter(problem, param_hint=option)
        pairs[name] = value
    return pairs


reads_files = option_group("reading", read_options)


def read(files: list[Path], options: ReadOptions) -> Readings:
    """Read records, and tell the user what was assumed or left out."""
    from service.files.read import read_records

    with progress(
        "Reading", count if (count := len(options.inputs(files))) > 4 else None
    ) as advance:
        given = read_records(files, options, advance)
    for text in given.notes:
        note(f"Note: {text}")
    return given
