"""A day's weather, from the values received to the terms of the regression."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import inlined, kernel
from service.model import channels as ch
from service.model import imputation, latitude, sensors, terms, wind_run
from service.model import parameters as p
from service.model.arrays import NEVER, YEAR_DAYS, Floats, Struct, Structs, assign, clip, struct
from service.model.channels import N_CHANNELS, N_FIELDS, SPREAD, TYPICAL, Channels
from service.model.imputation import FIRST_CHANNEL, FIRST_EXTRA, Gaussian
from service.physics import air, radiation
from service.record.days import Site
from service.record.estimate import Flag

# A surprise is measured against at least this spread, in units of `SPREAD`. The second is for a
# sensor's first year, whose seasons are not all known.
_LEAST_SD, _FIRST_YEAR_SD = 0.3, 0.7

_STATE = struct(
    latitude="f8",  # NaN if it is not given
    guessed_latitude="f8",
    elevation_m="f8",
    days="f8",  # with any weather so far
    last_day="i8",
    yesterday=("f8", N_CHANNELS),  # as used in the estimate
    yesterday_measured=("f8", N_CHANNELS),  # with what was only doubted, too
    penpan_yesterday_mm="f8",
)
_EXTRA = struct(days="f8", mean_value="f8", variance="f8")


class Weather(NamedTuple):
    """What a station knows of its weather."""

    state: Structs  # one element
    wind: Structs  # one element
    sensors: Structs  # one for each channel
    extras: Structs  # one for each `x_` channel
    gaussian: Gaussian
    # Working space.
    fields: Floats  # today's, less the impossible
    variables: Floats


def prior(site: Site, n_extras: int) -> Weather:
    state, instruments = np.zeros(1, _STATE), np.zeros(N_CHANNELS, sensors.SENSOR)
    state[["latitude", "elevation_m", "last_day"]] = site.latitude, site.elevation_m, NEVER
    state["yesterday"] = TYPICAL
    instruments["last"] = instruments["history"] = math.nan
    instruments["repeat_chance"] = instruments["match_chance"] = p.REPEAT_CHANCE
    wind, extras = np.zeros(1, wind_run.STATE), np.zeros(n_extras, _EXTRA)
    space = np.zeros(N_FIELDS), np.zeros(FIRST_EXTRA)
    return Weather(state, wind, instruments, extras, imputation.prior(n_extras), *space)


@inlined
def screen(
    weather: Weather,
    day: int,
    facts: Struct,
    received: Floats,
    used: Struct,
    measured: Floats,
    faults: NDArray[np.uint8],
) -> None:
    """Take in a day's weather. `measured` and `faults` have a row for each day, up to this one."""
    state, gaussian, fields = weather.state[0], weather.gaussian, weather.fields
    used.latitude = state.guessed_latitude if math.isnan(state.latitude) else state.latitude
    used.top_solar_mj_m2 = radiation.top_solar_mj_m2(used.latitude, day % YEAR_DAYS + 1)
    used.daylight_h = radiation.daylight_h(used.latitude, day % YEAR_DAYS + 1)
    assign(fields, received[:N_FIELDS])
    # A month's mean sunshine can pass the length of its shortest day.
    sky = math.nan if math.isnan(state.latitude) or facts.monthly else 1.0
    limits = sky * used.top_solar_mj_m2, sky * used.daylight_h
    usual_c = state.yesterday[ch.TMAX], state.yesterday[ch.TMIN]
    wind_run.spread(weather.wind[0], fields, not math.isnan(facts.observed_mm))
    sensors.drop_impossible(fields, *limits, *usual_c, faults[-1])
    ch.convert(fields, facts.wind_height_m, used.top_solar_mj_m2, used.daylight_h, weather.sensors)

    imputation.start_day(gaussian)
    season = terms.harmonics(day)
    for variable in range(len(season)):
        imputation.observe(gaussian, variable, season[variable] / imputation.HARMONIC_SPREAD)
    if state.last_day == day - 1:
        for variable, channel in enumerate(imputation.YESTERDAY, imputation.FIRST_YESTERDAY):
            value = _standard(state.yesterday_measured[channel], channel)
            imputation.observe(gaussian, variable, value)
    vouched = int(facts.accepted) | int(facts.monthly)
    for channel in range(N_CHANNELS):
        _screen_channel(weather, channel, day, vouched, measured, faults)
    for extra in range(len(weather.extras)):
        distance = ch.standard_extra(weather.extras[extra], received[N_FIELDS + extra])
        measured[-1, N_CHANNELS + extra] = received[N_FIELDS + extra]
        if not math.isnan(distance):
            imputation.observe(gaussian, FIRST_EXTRA + extra, distance)
        elif weather.extras[extra].days > p.EXTRA_WARM_UP_DAYS:
            measured[-1, N_CHANNELS + extra] = math.nan


@inlined
def _screen_channel(
    weather: Weather,
    channel: int,
    day: int,
    vouched: int,
    measured: Floats,
    faults: NDArray[np.uint8],
) -> None:
    """Check a channel against those before it, and condition the rest on it if it passes."""
    sensor, gaussian, variable = weather.sensors[channel], weather.gaussian, FIRST_CHANNEL + channel
    measured[-1, channel] = sensor.value
    if math.isnan(sensor.value):
        return
    value = _standard(sensor.value, channel)
    if not vouched >> int(sensor.column) & 1:
        least_sd = _FIRST_YEAR_SD if sensor.days < YEAR_DAYS or channel == ch.WIND else _LEAST_SD
        sd = max(math.sqrt(imputation.uncertainty(gaussian, variable)), least_sd)
        surprise = (value - gaussian.today[variable]) / sd
        received = weather.fields[sensor.column]
        if channel == ch.WIND and sensor.value < p.SEIZED_SHARE * _physical(gaussian.mean, channel):
            received = 0.0  # a seized anemometer still twitches
        reason = sensors.check(sensor, channel, day, received, surprise)
        if reason:
            # Back to the fault's first day, or to where an earlier day has marked it from.
            for row in range(
                len(faults) - 1, max(len(faults) - 2 - day + sensor.fault_day, -1), -1
            ):
                if faults[row, sensor.column] == reason:
                    break
                odd = faults[row, sensor.column] == sensors.FaultReason.AT_ODDS.value
                if odd or not math.isnan(measured[row, channel]):
                    measured[row, channel], faults[row, sensor.column] = math.nan, reason
        if reason or sensors.is_doubted(sensor):
            return
    sensor.used_days += 1
    sensor.offset += (value - gaussian.today[variable] - sensor.offset) / sensor.used_days
    imputation.observe(gaussian, variable, value)


@inlined
def describe(
    weather: Weather, day: int, measured: Floats, used: Struct, note: Struct, out: Floats
) -> None:
    """Write the screened day's terms to `out`, and the rest of it to `used` and `note`."""
    state, gaussian = weather.state[0], weather.gaussian
    _note_weather(used, _channels(gaussian.today), state.elevation_m)
    today = _phased_in(weather)
    physics = terms.penpan(today, used.top_solar_mj_m2, used.latitude, state.elevation_m)
    if state.last_day != day - 1:
        assign(state.yesterday, today)
        state.penpan_yesterday_mm = physics.total_mm
    seen = gaussian.observed[FIRST_CHANNEL:]
    yesterday, usual = _named(state.yesterday), _channels(gaussian.mean)
    sky = physics, state.penpan_yesterday_mm, used.top_solar_mj_m2, 1.0 - seen[ch.CLEARNESS]
    assign(out, terms.terms(day, today, yesterday, usual, *sky))
    unknown = in_use = 0.0
    for extra in range(len(weather.extras)):
        variable = FIRST_EXTRA + extra
        out[terms.N_TERMS + extra] = gaussian.today[variable] * terms.effect_size(physics.total_mm)
        if weather.extras[extra].days:
            unknown, in_use = unknown + imputation.uncertainty(gaussian, variable), in_use + 1

    note.penpan_mm, note.extras_unknown = physics.total_mm, unknown / max(in_use, 1.0)
    note.rain_noise = terms.rain_noise(today.log_rain, yesterday.log_rain)
    note.imputation = terms.imputation_variance(today, physics, _uncertainties(gaussian))
    note.has_weather, note.has_wind = seen.any(), seen[ch.WIND]
    note.has_air = seen[ch.TMAX] or seen[ch.TMIN] or seen[ch.RH]

    state.last_day, state.penpan_yesterday_mm = day, physics.total_mm
    assign(state.yesterday, today)
    for channel in range(N_CHANNELS):
        known = not math.isnan(measured[channel])
        state.yesterday_measured[channel] = measured[channel] if known else today[channel]


@kernel
def _note_weather(used: Struct, day: Channels, elevation_m: float) -> None:
    used.tmax_c, used.tmin_c, used.rh_pct = day.tmax_c, day.tmin_c, day.rh_pct
    used.vapour_kpa = air.vapour_kpa(day.tmax_c, day.tmin_c, day.rh_pct, day.rh_pct)
    used.wind_ms, used.rain_mm = day.wind_ms, math.expm1(day.log_rain)
    used.solar_mj_m2, used.elevation_m = day.clearness * used.top_solar_mj_m2, elevation_m


@inlined
def _phased_in(weather: Weather) -> Channels:
    """Today's channels, with a new sensor moved towards what had been guessed in its place.

    The coefficients have made up for the guess's error, and would now count it twice.
    """
    gaussian, variables = weather.gaussian, weather.variables
    assign(variables, gaussian.today[:FIRST_EXTRA])
    for channel in range(N_CHANNELS):
        sensor = weather.sensors[channel]
        guessed = max(1 - 2 * sensor.used_days / (weather.state[0].days + 1), 0.0)
        new = max(1 - sensor.used_days / p.NEW_SENSOR_DAYS, 0.0)
        if gaussian.observed[FIRST_CHANNEL + channel]:
            variables[FIRST_CHANNEL + channel] -= guessed * new * sensor.offset
    return _channels(variables)


@inlined
def learn(weather: Weather, note: Struct, flags: int) -> None:
    """Learn how the described day's weather hangs together."""
    state, gaussian = weather.state[0], weather.gaussian
    if not note.has_weather or flags & Flag.UNCONFIRMED.value:
        return
    state.days += 1
    imputation.learn(gaussian, state.days)
    seen = gaussian.observed[FIRST_CHANNEL:]
    if math.isnan(state.latitude) and (seen[ch.TMAX] or seen[ch.TMIN]):
        state.guessed_latitude = latitude.guess(gaussian.mean, gaussian.covariance)


@kernel
def _standard(value: float, channel: int) -> float:
    return float((value - TYPICAL[channel]) / SPREAD[channel])


@kernel
def _physical(variables: Floats, channel: int) -> float:
    value = variables[FIRST_CHANNEL + channel] * SPREAD[channel] + TYPICAL[channel]
    return clip(value, ch.LOWEST[channel], ch.HIGHEST[channel])


@kernel
def _channels(variables: Floats) -> Channels:
    return Channels(
        _physical(variables, ch.TMAX),
        _physical(variables, ch.TMIN),
        _physical(variables, ch.RAIN),
        _physical(variables, ch.CLEARNESS),
        _physical(variables, ch.WIND),
        _physical(variables, ch.RH),
    )


@kernel
def _uncertainties(gaussian: Gaussian) -> Channels:
    return Channels(
        imputation.uncertainty(gaussian, FIRST_CHANNEL + ch.TMAX),
        imputation.uncertainty(gaussian, FIRST_CHANNEL + ch.TMIN),
        imputation.uncertainty(gaussian, FIRST_CHANNEL + ch.RAIN),
        imputation.uncertainty(gaussian, FIRST_CHANNEL + ch.CLEARNESS),
        imputation.uncertainty(gaussian, FIRST_CHANNEL + ch.WIND),
        imputation.uncertainty(gaussian, FIRST_CHANNEL + ch.RH),
    )


@kernel
def _named(values: Floats) -> Channels:
    return Channels(values[0], values[1], values[2], values[3], values[4], values[5])
