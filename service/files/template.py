"""A mapping file for a table whose columns are not known, for its owner to complete."""

from __future__ import annotations

import json
import re

from service.files.columns import stated_unit
from service.files.sheet import Sheet, key
from service.files.units import UNITS, UNSTATED, unit_choices

# What a column for each field is often called. These only ever suggest. RHmaxT is the humidity at
# the highest temperature, and so nearer the lowest humidity.
_GUESSES = {
    "station": r"(station|stn|site|location)(id|name|number|no)?|id",
    "date": r"date.*|datum|fecha|data|timestamp",
    "time": r"time|hour|hora|hhmm",
    "year": r"year|yr|yyyy",
    "month": r"month|mon?|mm",
    "day": r"day|dy|dd",
    "day_of_year": r"day|doy|yday|jday|julian.*|dayofyear",
    "pan_mm": r"e?pan(?!day|el).*|.*(evap(?!otr)|verdunst|испар|tanque|蒸[発發发]|증발).*"
    r"|e[pv]?(mm|in)?",
    "tmax_c": r"t(emp[a-z]*)?max.*|max(imum)?t.*|tx|hi(gh)?",
    "tmin_c": r"t(emp[a-z]*)?min.*|min(imum)?t.*|tn|low?",
    "tmean_c": r"t(emp[a-z]*)?(mean|avg).*|(mean|avg)t.*",
    "rh_max_pct": r"(rhmax|maxrh)(?!t).*|rh1",
    "rh_min_pct": r"(rhmin|minrh)(?!t).*|rh2",
    "rh_pct": r"rh(pct|mean|avg)?|(rel[a-z]*)?hum(?!.*(max|min)).*",
    "dewpoint_c": r"t?dew.*|td",
    "vapour_kpa": r"vapou?r.*|vp|ea",
    "wind_ms": r"wind(?!.*(dir|gust|height)).*|ws|u2",
    "sunshine_h": r"sun.*|b?ssh",
    "solar_mj_m2": r"solar.*|s?rad.*|global.*|rs",
    "rain_mm": r"rain.*|prec.*|prcp.*",
    "latitude": r"lat.*",
    "longitude": r"lon.*",
    "elevation_m": r"elev.*|alt(itude)?",
}


def guessed_fields(text: str) -> set[str]:
    """The measured fields that the words of a title or a file's name suggest."""
    words = re.findall(r"[^\W\d_]{3,}", text)
    return {name for name in UNITS.keys() & _GUESSES for word in words if looks_like(name, word)}


def looks_like(name: str, header: str) -> bool:
    return re.fullmatch(_GUESSES[name], key(header)) is not None


def template(sheet: Sheet) -> str:
    free = [header for header in sheet.cells.column_names if header]
    free = [header for header in free if free.count(header) == 1]
    year, month = (any(looks_like(name, each) for each in free) for name in ("year", "month"))
    day_of_year, columns, units = year and not month, [], []
    for name in _GUESSES:
        header = next((each for each in free if looks_like(name, each)), None)
        if name == "day" and day_of_year:
            header = None
        if header is None:
            columns.append(f'# {name} = ""')
            continue
        free.remove(header)
        columns.append(f"{name} = {_string(header)}  # {_samples(sheet, header)}")
        if name in UNITS:
            unit = stated_unit(sheet, header, name)
            # The size of the values gives a wrong unit away, but not for these.
            usual = UNSTATED if name in ("wind_ms", "vapour_kpa") else UNITS[name][0].name
            units.append(
                f"{name} = {_string(unit.name if unit else usual)}  # {unit_choices(name)}"
            )
    return "\n".join(
        [
            f"# A mapping for {_string(sheet.origin)}. The columns and units are guesses:",
            "# check each one, replace every ?, and pass this file with --mapping.",
            '# date_order = "dmy"',
            "# missing = [-99]",
            '# next_morning = ["pan_mm", "rain_mm"]',
            "\n[columns]",
            *sorted(columns, key=lambda line: line.startswith("#")),
            *(f"# not used: {_string(header)}: {_samples(sheet, header)}" for header in free),
            "\n[units]",
            *units,
        ]
    )


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # a JSON string is also a TOML one


def _samples(sheet: Sheet, header: str) -> str:
    cells = sheet.cells[header].drop_null().slice(0, 3).to_pylist()
    return ", ".join(_string(str(cell)[:30])[1:-1] for cell in cells) or "empty"
