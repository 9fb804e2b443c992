"""The kinds of value that readings and edits have in common, as pydantic checks them."""

from __future__ import annotations

import datetime as dt
import re
from typing import Annotated

from pydantic import BeforeValidator, Field

from service.record.reading import EARLIEST_DATE, EXTRA_PREFIX, MAX_MAGNITUDE, MAX_NAME_LENGTH

# No control characters, and no space at either end, which would make a second station unseen.
_NAME = r"^[^\x00-\x20\x7f]([^\x00-\x1f\x7f]*[^\x00-\x20\x7f])?$"
_EXTRA_LENGTH = MAX_NAME_LENGTH - len(EXTRA_PREFIX)
EXTRA_NAME = re.compile(rf"^{EXTRA_PREFIX}[^\x00-\x1f\x7f]{{1,{_EXTRA_LENGTH}}}$")


def iso_date(text: object) -> dt.date:
    # Pydantic's own parser would take a string of digits for seconds since 1970.
    if not isinstance(text, str):
        raise ValueError("must be text such as 2024-01-31")
    if text < EARLIEST_DATE:
        raise ValueError(f"must be an ISO date from {EARLIEST_DATE} on")
    return dt.date.fromisoformat(text)


def _date(value: object) -> dt.date:
    return iso_date(value.isoformat() if type(value) is dt.date else value)


def _utc_time(value: object) -> dt.datetime:
    text = value.isoformat() if isinstance(value, dt.datetime) else value
    if not isinstance(text, str) or not EARLIEST_DATE < text < "9999":
        raise ValueError("must be a time such as 2024-01-31T09:00:00Z")
    time = dt.datetime.fromisoformat(text)
    return time.astimezone(dt.UTC) if time.tzinfo else time.replace(tzinfo=dt.UTC)


StationName = Annotated[str, Field(pattern=_NAME, max_length=MAX_NAME_LENGTH)]
Number = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Date = Annotated[dt.date, BeforeValidator(_date)]
UtcTime = Annotated[dt.datetime, BeforeValidator(_utc_time)]
