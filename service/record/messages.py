"""Readings and edits as JSON messages. The models are the source of the JSON Schemas."""

from __future__ import annotations

import calendar
import datetime as dt
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import repeat
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from service.record import reading
from service.record.edits import Edit
from service.record.reading import EXTRA_PREFIX, day_of
from service.record.values import EXTRA_NAME, Number, StationName, UtcTime, iso_date

if TYPE_CHECKING:
    import pandas as pd

Message = tuple[bytes, bytes]  # key and value

EPOCH_ORDINAL = dt.date(1970, 1, 1).toordinal()
DAY_MS = 86_400_000
_is_channel = lru_cache(maxsize=1024)(EXTRA_NAME.fullmatch)

WholeDays = Annotated[  # 3.0 too, as a table with gaps holds it
    float, Field(ge=1, le=reading.MAX_PAN_DAYS, multiple_of=1), AfterValidator(round)
]


def _site(name: str, description: str) -> Any:
    low, high = reading.SITE_RANGES[name]
    return Field(None, ge=low, le=high, description=description)


class Month(dt.date):
    """The first day of a month, standing for all of it."""


def _day_or_month(text: object) -> dt.date:
    return _parse_date(text) if isinstance(text, str) else iso_date(text)


@lru_cache(maxsize=4096)  # a network's messages share their dates
def _parse_date(text: str) -> dt.date:
    if len(text) != len("1994-07"):
        return iso_date(text)
    first = iso_date(f"{text}-01")
    return Month(first.year, first.month, 1)


DayOrMonth = Annotated[
    dt.date,
    PlainValidator(_day_or_month),
    WithJsonSchema({"type": "string", "pattern": r"^\d{4}-\d{2}(-\d{2})?$"}),
]


def _describe_extras(schema: dict[str, Any]) -> None:
    schema["patternProperties"] = {EXTRA_NAME.pattern: schema["additionalProperties"]}
    schema["additionalProperties"] = False


class Reading(BaseModel):
    """What a station measured on one day, keyed by station. Messages for the same day merge.

    Outside a correction, a null is the same as an absent field. Any further numeric channel is
    named `x_...`.
    """

    model_config = ConfigDict(
        strict=True, extra="allow", allow_inf_nan=False, json_schema_extra=_describe_extras
    )
    __pydantic_extra__: dict[str, Number | None]

    station: StationName
    date: DayOrMonth = Field(
        description=f"From {reading.EARLIEST_DATE}. A pan read at 9 am belongs to the day before. "
        "With a finished month, such as 1994-07, the values are that month's daily means."
    )
    tmax_c: Number | None = Field(None, description="Highest air temperature.")
    tmin_c: Number | None = Field(None, description="Lowest air temperature.")
    tmean_c: Number | None = Field(None, description="Mean air temperature.")
    rh_pct: Number | None = Field(None, description="Mean relative humidity.")
    rh_max_pct: Number | None = Field(None, description="Highest relative humidity.")
    rh_min_pct: Number | None = Field(None, description="Lowest relative humidity.")
    wind_ms: Number | None = Field(None, description="Mean wind speed.")
    sunshine_h: Number | None = Field(None, description="Bright sunshine.")
    solar_mj_m2: Number | None = Field(None, description="Global radiation.")
    rain_mm: Number | None = Field(None, description="Rain.")
    pan_mm: Number | None = Field(None, description="The pan reading.")
    pan_days: WholeDays | None = Field(None, description="How many days it covers.")
    pan_serviced: bool | None = Field(None, description="The pan was repaired or replaced.")
    latitude: float | None = _site("latitude", "Degrees north. The latest holds for the record.")
    longitude: float | None = _site("longitude", "Degrees east.")
    elevation_m: float | None = _site("elevation_m", "Height above sea level.")
    wind_height_m: float | None = _site("wind_height_m", "Anemometer height, from this date on.")
    donors: str | None = Field(
        None,
        max_length=reading.MAX_DONORS_LENGTH,
        pattern=f"^[^;]*(;[^;]*){{0,{reading.MAX_DONORS - 1}}}$",
        description=f"Up to {reading.MAX_DONORS} stations to borrow from, separated by semicolons.",
    )
    correction: bool | None = Field(
        None, description="The message outranks plain readings, and its nulls withdraw values."
    )
    at: UtcTime | None = Field(
        None, description="When a correction was made; by default the Kafka timestamp."
    )

    # A constraint on the keys of the extras would do, but some pydantic versions skip it for JSON.
    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.__pydantic_extra__:
            if not _is_channel(name):
                raise ValueError(
                    f"{name[:50]!r} is not a field, nor a channel such as {EXTRA_PREFIX}cloud"
                )
        return self


_validate_reading = Reading.__pydantic_validator__.validate_json


def parse_message(value: bytes) -> Reading | Edit:
    """A message of the readings topic, where an edit is known by having an `action`."""
    try:
        message: Reading = _validate_reading(value)
    except ValidationError as error:
        if any(fault["loc"] == ("action",) for fault in error.errors()):
            return Edit.model_validate_json(value)
        raise
    return message


def too_early(message: Reading | Edit, timestamp_ms: int, sent_ms: float) -> str | None:
    """Why a message cannot have been true when it was sent, if so.

    `sent_ms` is its timestamp, or the present if that cannot be believed.
    """
    today = int(sent_ms // DAY_MS)
    if isinstance(message, Edit) or message.correction:  # nothing could outrank one from the future
        at_day = day_of(message.at.date()) if message.at else timestamp_ms // DAY_MS
        if at_day > today + reading.FUTURE_DAYS:
            return f"at, by default the timestamp, is more than {reading.FUTURE_DAYS} days ahead"
    if isinstance(message, Edit):
        return None
    date = message.date
    day = date.toordinal() - EPOCH_ORDINAL
    if type(date) is Month and day + calendar.monthrange(date.year, date.month)[1] - 1 > today:
        return f"the month {date:%Y-%m} was not over at the message's timestamp"
    if day > today + reading.FUTURE_DAYS:
        return f"{date} is more than {reading.FUTURE_DAYS} days after the message's timestamp"
    return None


def date_texts(table: pd.DataFrame) -> pd.Series[str]:
    """The dates of a readings table as messages and files spell them."""
    codes, dates = table["date"].factorize()
    days = np.datetime_as_string(np.asarray(dates), "D")
    if "monthly" in table:
        codes = codes + len(days) * table["monthly"].to_numpy(bool)
    texts = np.concatenate([days, days.astype("U7")]).astype(object)
    return table.assign(date=texts[codes])["date"]


def encode_readings(table: pd.DataFrame) -> Iterator[Message]:
    """A message for each row of a readings table, without its missing values."""
    spell: dict[str, Callable[[Any], Any]] = {
        **dict.fromkeys(("station", "date", "donors"), str),
        "pan_serviced": bool,
    }
    table = table.assign(date=date_texts(table))
    columns = []
    for name in ["station", *table.columns.drop(["station", "monthly"], errors="ignore")]:
        # Values repeat, so each is written once. A missing one has the code -1.
        codes, values = table[name].factorize()
        lead, plain = b"{" if name == "station" else b",", spell.get(name, float)
        members = [lead + orjson.dumps({name: plain(value)})[1:-1] for value in values]
        columns.append(np.array([*members, b""], object)[codes].tolist())
    keys = map(str.encode, table["station"].tolist())
    return zip(keys, map(b"".join, zip(*columns, repeat(b"}"))), strict=True)


def encode_edit(edit: Edit) -> Message:
    return edit.station.encode(), edit.model_dump_json(by_alias=True).encode()
