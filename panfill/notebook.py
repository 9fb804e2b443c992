"""`panfill fill` as a Python call."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from service.model.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


def fill_gaps(
    readings: pd.DataFrame,
    stations: pd.DataFrame | None = None,
    *,
    max_rules: int = Settings.max_rules,
    dthr: float = Settings.dthr,
    trust_units: bool = False,
    **mapping: Any,
) -> pd.DataFrame:
    """Fill a daily pan-evaporation record, as `panfill fill` does.

    What the command would print as a note is a warning here, and is kept in the result's
    `attrs["notes"]`. What would stop it raises `service.errors.PanfillError`.

    Parameters
    ----------
    readings
        A row per station and day, in panfill's columns, a known format's, or as `mapping` says.
        The dates may be the index. It is not changed.
    stations
        Each station's `latitude`, `longitude`, `elevation_m` and `wind_height_m`, as far as known.
    max_rules, dthr
        The most rules per station, and the largest radius of one.
    trust_units
        Accept values that look as if they were in another unit.
    mapping
        Any keys of a mapping file, such as `columns={"pan_mm": "Evap"}` or `units={"tmax_c": "F"}`.

    Returns
    -------
    The rows and columns that `panfill fill` writes: one row for every station and calendar day.
    """
    from service.engine.network import fill_network
    from service.files.mapping import parse_layout
    from service.files.options import ReadOptions
    from service.files.read import read_frame
    from service.files.write import readable
    from service.record.tables import join_estimates

    options = ReadOptions(parse_layout(mapping, "fill_gaps"), trust_units=trust_units)
    records = read_frame(readings, stations, options)
    for text in records.notes:
        warnings.warn(text, stacklevel=2)
    filled = fill_network(records.table, Settings(max_rules, dthr))
    result = readable(join_estimates({name: days for name, _, days in filled}))
    result = result.astype(dict.fromkeys(("station", "source", "flags"), str))
    result.attrs["notes"] = records.notes
    return result
