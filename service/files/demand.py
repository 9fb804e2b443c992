"""A pan beside the drying power of its own weather, which can prove a unit wrong.

The physics is imported only when a unit is in doubt, because it brings numba with it.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from service.files.dates import Dates
from service.files.part import Values

FieldValues = Mapping[str, Values]  # one station's, in date order

_DRY_KPA = 0.7  # a vapour deficit at which even a sheltered pan loses over a millimetre
_MAST_M = 10.0  # where no height is given, the one that asks least of the pan
_MEAN_BELOW_MAX_C = 6.0


def _field(columns: FieldValues, *names: str) -> Values:
    """For each day, the first of these fields that has a value."""
    values = np.full(len(columns["pan_mm"]), np.nan)
    for name in names:
        values = np.where(np.isnan(values), columns.get(name, np.nan), values)
    return values


def _air(columns: FieldValues) -> tuple[Values, Values, Values]:
    """Maximum and minimum temperature, and vapour pressure. Without humidity, dew forms at dawn."""
    from service.physics import air

    tmax_c, tmin_c = (
        _field(columns, name, "tmean_c").clip(-90, 60) for name in ("tmax_c", "tmin_c")
    )
    humidity = (_field(columns, name, "rh_pct") for name in ("rh_max_pct", "rh_min_pct"))
    measured = air.vapour_kpa(tmax_c, tmin_c, *humidity)
    at_dew = air.saturation_kpa(_field(columns, "dewpoint_c", "tmin_c").clip(-90, 60))
    return tmax_c, tmin_c, np.asarray(np.where(np.isnan(measured), at_dew, measured), np.float64)


def dry_days(columns: FieldValues) -> NDArray[np.bool_]:
    from service.physics import air

    return np.asarray(air.deficit_kpa(*_air(columns)) > _DRY_KPA)


def wind_driven_mm(columns: FieldValues) -> Values:
    """What the wind would take from the pan with no sun at all: PenPan's aerodynamic term."""
    from service.physics import air, penpan

    height_m = np.nan_to_num(_field(columns, "wind_height_m"), nan=_MAST_M)
    wind_ms = air.wind_at_2m_ms(columns["wind_ms"], height_m)
    return np.asarray(penpan.penpan_terms_mm(*_air(columns), wind_ms, 0.0, 1.0, 0.0, 0.0)[1])


def most_by_heat_mm(columns: FieldValues) -> Values:
    """More than a pan averages at such temperatures in any climate. NaN without them."""
    tmax_c = _field(columns, "tmax_c")
    tmax_c = np.where(np.isnan(tmax_c), _field(columns, "tmean_c") + _MEAN_BELOW_MAX_C, tmax_c)
    return np.maximum(4 + tmax_c / 2, 5)


def most_by_sun_mm(months: Dates, columns: FieldValues) -> Values:
    """More than a pan averages in these months at its latitude. NaN without one."""
    if np.isnan(latitude := _field(columns, "latitude")).all():
        return latitude
    from service.physics import air, radiation

    middle = (months - months.astype("M8[Y]")).astype(np.int64) + 15
    return np.asarray(3 + 1.3 * radiation.top_solar_mj_m2(latitude, middle) / air.LATENT_HEAT_MJ_KG)
