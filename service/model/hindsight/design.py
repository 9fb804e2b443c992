"""The regression's terms for a whole record, on weather that is completed with hindsight."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from service.model import parameters as p
from service.model import terms
from service.model.arrays import YEAR_DAYS, Floats
from service.model.channels import (
    CLEARNESS,
    HIGHEST,
    LOWEST,
    N_CHANNELS,
    RH,
    SPREAD,
    TYPICAL,
    WIND,
    Channels,
)
from service.model.hindsight import imputation
from service.model.hindsight import parameters as hp
from service.model.hindsight.history import History
from service.model.hindsight.imputation import Mask
from service.model.hindsight.variances import (
    LAGS,
    day_after,
    day_before,
    fit_variances,
    lagged_products,
    running_mean,
)
from service.physics import radiation

_NEGLIGIBLE_SHARE, _LEAST_TERM_SD = 0.02, 0.05
_WEATHER_SHAPES = np.exp(-LAGS / np.array(hp.WEATHER_DAYS)[:, None])
WEATHER_CORRELATION = np.average(_WEATHER_SHAPES, axis=0, weights=np.square(hp.WEATHER_SD))


class Borrowed(NamedTuple):
    """What donors say of each of a station's days, with their bias taken out.

    Attributes
    ----------
    seasons
        The station's `History.seasons`, with the donors' for channels that it does not measure.
    weather
        The anomalies of its six channels that theirs imply.
    pans, level
        Its pan's standardised error as theirs imply it, and the median of their passing levels.
    lack
        How much of the donors' usual help with the weather is missing, from 0 to 1.
    pans_variance
        The variance of `pans` that is missing, as donors' pans were not read.
    served
        Whether any donor had anything to say.
    """

    seasons: Floats
    weather: Floats
    pans: Floats
    level: Floats
    lack: Floats
    pans_variance: Floats
    served: Mask


class Guesses(NamedTuple):
    """The errors that guessed weather causes, in mm², and their correlation at `LAGS`."""

    variance: Floats
    correlation: Floats


class Design:
    """The live model's terms with their priors, then those that only hindsight has.

    Attributes
    ----------
    terms
        A row for each term and a column for each day.
    doubt
        From 1 to 2. The less weather a station measures, the less physics says about its pan.
    """

    def __init__(self, history: History, borrowed: Borrowed | None) -> None:
        self.history, self._waves, self._borrowed = history, history.waves, borrowed
        self._known = known = ~np.isnan(history.channels)
        self.has_weather: Mask = np.asarray(known.any(axis=0))

        baseline = (borrowed.seasons if borrowed else history.seasons) @ history.waves
        if borrowed:
            baseline[:N_CHANNELS] += borrowed.weather
        departures = np.where(known, history.channels - baseline, 0)
        slow = running_mean(departures, known, hp.SLOW_WEATHER_DAYS, hp.SLOW_WEATHER_PRIOR_DAYS)
        self._departures = slow + imputation.impute(departures - slow, known)
        standard = baseline + self._departures

        day_of_year = history.day % YEAR_DAYS + 1
        self.top_mj_m2 = radiation.top_solar_mj_m2(history.latitude, day_of_year)
        self._site = history.latitude, history.elevation_m
        self.channels = today = _physical(standard)
        usual = Channels(*map(np.mean, today))
        shared, self.penpan_mm = self._shared_terms(history, today, usual)
        of_baseline, _ = self._shared_terms(history, _physical(baseline), usual)
        shared[:, ~self.has_weather] += self._missed(shared - of_baseline, of_baseline)
        self.rain_noise = terms.rain_noise(today.log_rain, day_before(today.log_rain))
        unmeasured = 1 - known[[RH, WIND], : history.n_days].mean(axis=1)
        self.doubt = float(1 + hp.UNMEASURED_DOUBT * unmeasured.sum())

        size = terms.effect_size(self.penpan_mm)
        # The pan is read on the next morning, so part of its day is filed under tomorrow.
        lasting = np.array([today.tmax_c, today.tmin_c, today.log_rain, self.penpan_mm])
        # Without weather the live rules saw only the season, so they give their usual deviation.
        rules_mm = history.padded(history.live.notes["rules_mm"])
        usual_mm = imputation.fit_season(rules_mm, self._waves, self.has_weather) @ self._waves
        groups: list[tuple[Floats, ArrayLike]] = [
            (shared, terms.PRIOR_SD),
            (np.where(self.has_weather, rules_mm, usual_mm), hp.RULES_SD),
            (standard[N_CHANNELS:] * size, p.EXTRA_SD),
            (day_after(lasting) - lasting, hp.TOMORROW_SD),
        ]
        errors = imputation.season_errors(self._waves, self.has_weather)
        if hp.SEASON_EFFECT * np.abs(errors).max() > _NEGLIGIBLE_SHARE:
            groups.append((errors * (self.penpan_mm + 1) * ~self.has_weather, hp.SEASON_EFFECT))
        if borrowed:
            compared = (known[:N_CHANNELS] & (borrowed.weather != 0)).any(axis=1)
            own = self._departures[:N_CHANNELS][compared]
            donated = own * size, borrowed.pans * size, borrowed.level * size
            groups += zip(donated, hp.DONOR_TERM_SD, strict=True)
        groups = [(np.atleast_2d(values), sd) for values, sd in groups]
        self.terms = np.vstack([values for values, _ in groups])
        self.prior_sd = np.concatenate([np.broadcast_to(sd, len(values)) for values, sd in groups])
        self.prior_mean = np.append(terms.PRIOR_MEAN, np.zeros(len(self.terms) - terms.N_TERMS))
        in_use = np.asarray(self.terms.any(axis=1))
        in_use[: terms.N_TERMS] = True
        self.terms, self.prior_sd = self.terms[in_use], self.prior_sd[in_use]
        self.prior_mean = self.prior_mean[in_use]

    def _shared_terms(
        self, history: History, today: Channels, usual: Channels
    ) -> tuple[Floats, Floats]:
        """The live model's terms for this weather, and PenPan."""
        physics = terms.penpan(today, self.top_mj_m2, *self._site)
        yesterday = Channels(*map(day_before, today))
        sky = day_before(physics.total_mm), self.top_mj_m2, ~self._known[CLEARNESS]
        shared = terms.terms(history.day, today, yesterday, usual, physics, *sky)
        return np.array(shared), physics.total_mm

    def _missed(self, differences: Floats, of_baseline: Floats) -> Floats:
        """What the terms lack on days without weather, since they are not linear in it.

        That is how those of the real weather differ from those of the season and the donors alone.
        """
        seen, waves = self.has_weather, self._waves
        by_season = imputation.fit_season(differences, waves, seen)
        missed = by_season @ waves[:, ~seen]
        if self._borrowed:
            anomalies = of_baseline - imputation.fit_season(of_baseline, waves, seen) @ waves
            anomalies /= np.maximum(anomalies.std(axis=1, keepdims=True), _LEAST_TERM_SD)
            known = anomalies * seen
            ridged = known @ known.T + hp.MISSED_PRIOR_DAYS * np.eye(len(known))
            slopes = np.linalg.solve(ridged, known @ (differences - by_season @ waves).T)
            missed += slopes.T @ anomalies[:, ~seen]
        return np.asarray(missed)

    def sensor_effects(self, days: Mask) -> Floats:
        """For each channel, the share by which PenPan would change on these days, had it stood to
        the donors' as it does on the others."""
        effects, borrowed = np.zeros(N_CHANNELS), self._borrowed
        if not borrowed:
            return effects
        shared = self._known[:N_CHANNELS] & (borrowed.weather != 0)
        here, site = Channels(*(each[days] for each in self.channels)), self._site
        for channel, departures in enumerate(self._departures[:N_CHANNELS]):
            inside, outside = (departures[shared[channel] & each] for each in (days, ~days))
            if 2 * len(inside) > days.sum() and len(outside):
                moved = here[channel] - (inside.mean() - outside.mean()) * SPREAD[channel]
                values = {Channels._fields[channel]: moved.clip(LOWEST[channel], HIGHEST[channel])}
                penpan_mm = terms.penpan(
                    here._replace(**values), self.top_mj_m2[days], *site
                ).total_mm
                effects[channel] = penpan_mm.sum() / (self.penpan_mm[days].sum() + 1e-9) - 1
        return effects

    def guesses(self, estimate_mm: Floats) -> Guesses:
        """How far these estimates would have moved, had the missing weather been measured."""
        seen, borrowed, waves = self.has_weather, self._borrowed, self._waves
        usual_mm = imputation.fit_season(estimate_mm, waves, np.ones_like(seen)) @ waves
        scale_mm = np.maximum(usual_mm, 0) + 1
        anomalies = self._departures.copy()
        if borrowed:
            anomalies[:N_CHANNELS] += borrowed.weather
        weighed = anomalies * seen
        ridged = weighed @ anomalies.T + hp.WEATHER_RIDGE * np.eye(len(anomalies))
        slopes = np.linalg.solve(ridged, weighed @ ((estimate_mm - usual_mm) / scale_mm))

        effect = slopes @ self._departures * seen
        products = lagged_products(np.array([effect, seen]))
        variances = fit_variances(
            products[0], _WEATHER_SHAPES * products[1], seen, np.square(hp.WEATHER_SD)
        )
        variance = variances.sum()
        if borrowed:
            alone = np.square(slopes @ weighed).sum() / max(seen.sum(), 1)
            variance = variance + borrowed.lack * max(alone - variance, 0)
        share = imputation.unexplained_share(self._departures, self._known, slopes)
        share[~seen] = 1.0
        return Guesses(
            variance * share * scale_mm**2, variances @ _WEATHER_SHAPES / variances.sum()
        )


def _physical(standard: Floats) -> Channels:
    rows = zip(standard[:N_CHANNELS], TYPICAL, SPREAD, LOWEST, HIGHEST, strict=True)
    return Channels(*((mean + spread * z).clip(low, high) for z, mean, spread, low, high in rows))
