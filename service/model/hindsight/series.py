"""One station's final series."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from service.model import parameters as p
from service.model.arrays import YEAR_DAYS, Floats, Structs
from service.model.channels import Channels
from service.model.hindsight import parameters as hp
from service.model.hindsight import sum_errors
from service.model.hindsight.changes import Departures
from service.model.hindsight.design import Borrowed, Design
from service.model.hindsight.history import History
from service.model.hindsight.imputation import Mask
from service.model.hindsight.judging import Judgement
from service.model.hindsight.sharing import share
from service.model.hindsight.smoother import Fit, Index, Observations, Smoother, Solution
from service.model.hindsight.unseen import LASTING_CORRELATION, days_from
from service.model.hindsight.variances import LAGS
from service.model.learning import TAIL
from service.model.terms import noise_shape
from service.physics import air, radiation
from service.record.days import Action
from service.record.estimate import Flag, Source

_JUDGED = int(Flag.SUSPECT | Flag.INFERRED_TOTAL | Flag.UNUSUAL | Flag.AMBIGUOUS)
_FIELDS = Channels("tmax_c", "tmin_c", "rain_mm", "sunshine_h or solar_mj_m2", "wind_ms", "rh_pct")
_OTHER_VIEW_SD = 0.3  # of a day under the other view of an ambiguous record, as a share of it


class FinalSeries(NamedTuple):
    """The fields of `Filled` that hindsight gives."""

    rows: Structs
    weather: Structs
    month_covariance: Floats
    other_mm: Floats
    ambiguous: bool

    def continued(self, longer: FinalSeries) -> FinalSeries:
        """With the further days of a longer solution, whose other days differ only a little."""
        n_days = len(self.rows)
        longer.rows[:n_days], longer.weather[:n_days] = self.rows, self.weather
        longer.other_mm[:n_days] = self.other_mm
        return longer


class Hindsight:
    """A station's weather completed and its readings judged, ready to be solved.

    Daily arrays have an element for each of `history.day`.

    Attributes
    ----------
    estimate_mm
        What the weather alone gives, without the levels.
    level_variance
        Of each level, before any spell is taken out.
    observations
        The readings that are learned from.
    sound
        The unread days that are filled at a sound pan's level, whatever came before.
    """

    def __init__(self, history: History, borrowed: Borrowed | None = None) -> None:
        self.history, self._borrowed = history, borrowed
        self._design, self._judged = Design(history, borrowed), Judgement(history)
        self._observe(self._design.penpan_mm * p.PAN_COEFFICIENT)
        smoother = Smoother(self._design, self.observations, self._fresh)
        fit = smoother.solve().fit if self._judged.unsized.any() else smoother.rough
        self.estimate_mm, self.level_variance = smoother.estimate_mm, smoother.level_variance
        self._noise_mm2 = fit.noise_mm2 + fit.guessed_mm2
        self._judged.judge(fit, np.expm1(self._design.channels.log_rain))
        self._observe(fit.fitted_mm)

    def departures(self) -> Departures:
        """How each reading differs from the weather's estimate, as a mean on its last day."""
        total_mm, owner = self.observations
        days, last = np.flatnonzero(owner >= 0), np.zeros(len(total_mm), np.intp)
        last[owner[days]] = days
        n_days = np.bincount(owner[days])
        estimate_mm = np.bincount(owner[days], self.estimate_mm[days]) / n_days
        precision = n_days**2 / np.bincount(owner[days], self._noise_mm2[days])
        limit_mm = hp.SPELL_CLIP_SD / np.sqrt(precision * n_days)
        error_mm = (total_mm / n_days - estimate_mm).clip(-limit_mm, limit_mm)
        departures = np.zeros((3, len(owner)))
        departures[0] = self.estimate_mm
        departures[:, last] = estimate_mm, error_mm, precision
        return Departures(*departures)

    def moved_sensor(self, days: Mask, size: float) -> str | None:
        """The field to blame if the pan seems `size` too high on these days, if there is one."""
        effects = self._design.sensor_effects(days)
        channel = int(np.argmax(effects * np.sign(size)))
        blamed = effects[channel] * np.sign(size) > hp.SENSOR_SHARE * abs(size)
        return _FIELDS[channel] if blamed else None

    def solve(self, shifts: Floats | None = None) -> Solution:
        """`shifts` has a row for each known change of level: its shape, in mm, on every day."""
        return Smoother(self._design, self.observations, self._fresh, shifts).solve()

    def series(self, solution: Solution) -> FinalSeries:
        """The live rows, with all that hindsight knows better."""
        history, judged, fit = self.history, self._judged, solution.fit
        used = np.flatnonzero(judged.believed)
        variance = fit.noise_mm2 + fit.guessed_mm2 + fit.state_mm2
        (total_mm, owner), pan_mm = share(judged.totals.take(used), fit.fitted_mm, variance)
        read = owner >= 0
        unsized = _on_days(judged.unsized[used], owner)

        lower_mm, upper_mm = self._interval(fit)
        whole = np.append(np.bincount(owner[read], variance[read], len(used)), np.inf)[owner]
        reach_mm = p.Z_90 * np.sqrt(variance * (1 - variance / whole) + unsized * fit.state_mm2)
        most_mm = np.where(unsized, np.inf, np.append(total_mm, 0)[owner])
        lower_mm[read] = (pan_mm - reach_mm)[read]
        upper_mm[read] = np.minimum(pan_mm + reach_mm, most_mm)[read]

        source = self._unread_sources(read)
        source[read] = Source.OBSERVED
        source[_on_days(judged.totals.n_days[used] > 1, owner)] = Source.SPLIT
        source[_on_days(judged.edited[used], owner)] = Source.EDITED
        flags = self._flags(fit, used, owner)
        flags[read] &= ~np.uint32(Flag.CARRIED)
        carried = flags & Flag.CARRIED > 0
        pan_mm[carried] = history.padded(history.live.rows["pan_mm"])[carried]
        source[carried] = Source.ESTIMATED

        other_mm, apart_mm2 = pan_mm, self._doubt_mm2(fit)
        if judged.ambiguous.any():
            other_mm, other_sd_mm = self._other_view(pan_mm, ~read, fit, flags)
            doubted, apart_mm2 = other_sd_mm > 0, apart_mm2 + other_sd_mm**2
            lower_mm[doubted] = np.minimum(lower_mm, other_mm - p.Z_90 * other_sd_mm)[doubted]
            upper_mm[doubted] = np.maximum(upper_mm, other_mm + p.Z_90 * other_sd_mm)[doubted]

        # A reading that was only just too high to be believed may have been right after all.
        other_mm, borderline = other_mm.copy(), judged.totals.take(judged.borderline)
        other_mm[borderline.last] += borderline.total_mm - borderline.sums(pan_mm)

        pan_days = np.zeros(len(read))
        pan_days[judged.totals.last[~judged.is_month]] = judged.totals.n_days[~judged.is_month]
        pan_mm = pan_mm.round(3)
        rows = history.rows_with(
            pan_mm=pan_mm,
            adjusted_mm=pan_mm,
            pan_lower_mm=lower_mm.clip(0, pan_mm).round(3),
            pan_upper_mm=np.maximum(np.minimum(upper_mm, p.MOST_READING_MM), pan_mm).round(3),
            source=source,
            flags=flags,
            pan_days=pan_days,
        )
        covariance = self._month_covariance(solution, owner, unsized, apart_mm2)
        ambiguous = bool(judged.ambiguous.any())
        return FinalSeries(rows, self._weather(), covariance, other_mm[: len(rows)], ambiguous)

    def _observe(self, fitted_mm: Floats) -> None:
        history, judged = self.history, self._judged
        totals = judged.totals.take(judged.believed)
        (total_mm, owner), _ = share(totals, fitted_mm, noise_shape(fitted_mm))
        kept = judged.teaches[judged.believed] & (
            np.bincount(owner + 1, minlength=len(total_mm) + 1)[1:] > 0
        )
        number = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
        self.observations = Observations(total_mm[kept], number[owner])

        # A pan is often taken out because it is faulty, so the level before that gap says nothing.
        unread, action = owner < 0, history.padded(history.facts["action"])
        since = np.cumsum(~np.roll(unread, 1))  # numbers each gap, with the reading that ends it
        serviced = np.isin(since, since[history.padded(history.facts["flags"]) & Flag.SERVICED > 0])
        self._fresh = history.resumes | (serviced & unread & ~np.roll(unread, 1))
        self.sound = unread & (serviced | (action == Action.REJECT) | (action == Action.ADJUST))

    def _interval(self, fit: Fit) -> tuple[Floats, Floats]:
        """Of an unread day. The noise reaches as far as it has been seen to, on each side."""
        total_mm, owner = self.observations
        own_mm2 = fit.noise_mm2 + fit.guessed_mm2
        single = _on_days(np.bincount(owner[owner >= 0]) == 1, owner)
        # A reading draws the fit towards itself, which leaves its error that much smaller.
        left_mm2 = np.maximum(own_mm2 - fit.state_mm2, own_mm2 / 10)[single]
        errors = (total_mm[owner[single]] - fit.fitted_mm[single]) / np.sqrt(left_mm2)
        reach = np.array([-p.Z_90, p.Z_90])
        if len(errors):
            seen = np.quantile(errors, [TAIL, 1 - TAIL])
            reach += (seen - reach) * len(errors) / (len(errors) + hp.SHARP_READINGS)
        rest_mm2 = p.Z_90**2 * (fit.guessed_mm2 + fit.state_mm2)
        below_mm, above_mm = np.sqrt(reach[:, None] ** 2 * fit.noise_mm2 + rest_mm2)
        return fit.fitted_mm - below_mm, fit.fitted_mm + above_mm

    def _unread_sources(self, read: Mask) -> Index:
        source = np.full(len(read), Source.SEASONAL.value)
        if self._borrowed:
            source[self._borrowed.served] = Source.NEIGHBOURS
        source[self._design.has_weather] = Source.ESTIMATED
        source[days_from(self.history, read).min(axis=0) > p.RETIRED_DAYS] = Source.EXTRAPOLATED
        return source

    def _flags(self, fit: Fit, used: Index, owner: Index) -> Index:
        history, judged, last = self.history, self._judged, self._judged.totals.last
        flags: Index = history.padded(history.live.rows["flags"]) & ~np.uint32(_JUDGED)
        # A month's total says nothing where each of its days was read.
        matters = ~judged.is_month | (
            judged.totals.sums(~_on_days(~judged.is_month[used], owner)) > 0
        )
        for flag, days in (
            (Flag.SUSPECT, last[~judged.believed & matters]),
            (Flag.SUSPECT, judged.day_off),
            (Flag.UNUSUAL, last[judged.unusual(fit) & matters]),
            (Flag.INFERRED_TOTAL, _on_days(judged.inferred[used], owner)),
            (Flag.BAD_WEATHER, history.padded(np.asarray(history.live.faults.any(axis=1)))),
        ):
            flags[days] |= flag.value
        return flags

    def _doubt_mm2(self, fit: Fit) -> Floats:
        """On a gap's last day, what its sum risks by a wrong judgement of the reading after it."""
        judged, doubt_mm2 = self._judged, np.zeros(len(fit.fitted_mm))
        which = judged.believed & (judged.gap > 0)
        last, gap, n_days = (
            judged.totals.last[which],
            judged.gap[which],
            judged.totals.n_days[which],
        )
        at_stake = np.where(n_days > 1, n_days - 1, np.minimum(gap, p.SHORT_GAP_DAYS))
        doubt_mm2[last - 1] = judged.doubt[which] * (at_stake * fit.fitted_mm[last - 1]) ** 2
        return doubt_mm2

    def _other_view(
        self, pan_mm: Floats, filled: Mask, fit: Fit, flags: Index
    ) -> tuple[Floats, Floats]:
        """Each day and its error, had single days been totals or totals single days. Sets flags."""
        judged = self._judged
        which = judged.ambiguous & judged.believed
        totals = judged.totals.take(which)
        as_totals, n_days = (totals.n_days > 1).any(), judged.gap[which] + 1
        (_, owner), shares_mm = share(
            totals._replace(first=totals.last - judged.gap[which]),
            fit.fitted_mm,
            noise_shape(fit.fitted_mm),
        )
        # Days that no reading covers are filled at the pan's level, which is as much in doubt.
        factor = n_days.mean() if as_totals else 1 / n_days.mean()
        other_mm = np.where(filled, factor * pan_mm, pan_mm)
        covered = owner >= 0
        other_mm[covered] = shares_mm[covered] * (n_days[owner[covered]] if as_totals else 1)
        if as_totals:
            other_mm[totals.last] = totals.total_mm
        flags[covered] |= Flag.AMBIGUOUS.value
        sd_mm = _OTHER_VIEW_SD * (other_mm + 1) * (covered | filled)
        return other_mm, sd_mm

    def _month_covariance(
        self, solution: Solution, owner: Index, unsized: Mask, apart_mm2: Floats
    ) -> Floats:
        history, fit = self.history, solution.fit
        month = history.day.astype("M8[D]").astype("M8[M]").view(np.int64)
        month, shown = month - month[0], np.arange(len(month)) < history.n_rows
        filled = ((owner < 0) | unsized) & shown
        carried = np.where(LAGS < 2, solution.carry**LAGS, 0)
        apart_noise_mm2 = fit.noise_mm2 * (1 - solution.carry)  # what adjacent days do not share
        covariance = (
            solution.levels.of_sums(filled, month, sum_errors.N_LAGS)
            + sum_errors.of_common_errors(solution.loadings * filled, month)
            + sum_errors.of_correlated_errors(np.sqrt(fit.noise_mm2) * filled, carried, month)
            + sum_errors.of_correlated_errors(
                np.sqrt(fit.guessed_mm2) * filled, solution.guessed_correlation, month
            )
            + sum_errors.of_correlated_errors(
                solution.lasting_sd_mm * filled, LASTING_CORRELATION, month
            )
            + sum_errors.of_sharing(owner, apart_noise_mm2 + fit.guessed_mm2 + fit.state_mm2, month)
        )
        covariance[:, 0] += np.bincount(month, apart_mm2)
        return covariance[: month[history.n_rows - 1] + 1]

    def _weather(self) -> Structs:
        history, channels, top_mj_m2 = self.history, self._design.channels, self._design.top_mj_m2
        tmax_c, tmin_c, rh_pct = channels.tmax_c, channels.tmin_c, channels.rh_pct
        return history.weather_with(
            tmax_c=tmax_c,
            tmin_c=tmin_c,
            rh_pct=rh_pct,
            vapour_kpa=air.vapour_kpa(tmax_c, tmin_c, rh_pct, rh_pct),
            wind_ms=channels.wind_ms,
            solar_mj_m2=channels.clearness * top_mj_m2,
            rain_mm=np.expm1(channels.log_rain),
            top_solar_mj_m2=top_mj_m2,
            daylight_h=radiation.daylight_h(history.latitude, history.day % YEAR_DAYS + 1),
            latitude=np.full(len(top_mj_m2), history.latitude),
        )


def _on_days(of_totals: Mask, owner: Index) -> Mask:
    """What holds for each day's total, and False for a day that has none."""
    return np.append(of_totals, False)[owner]
