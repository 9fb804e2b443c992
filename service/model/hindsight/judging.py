"""What each reading is, judged by the live model's rules against a fit from both sides."""

from __future__ import annotations

import numpy as np

from service.model import parameters as p
from service.model import quality
from service.model.arrays import Floats
from service.model.habits import likelihood, odds_after
from service.model.hindsight.history import History
from service.model.hindsight.imputation import Mask
from service.model.hindsight.sharing import Totals
from service.model.hindsight.smoother import Fit, Index
from service.record.days import Action
from service.record.estimate import Flag

_HABIT_WEIGHTS = p.HABIT_KEPT ** np.abs(np.arange(-60, 61)) * (np.arange(-60, 61) != 0)
_HABIT_ROUNDS = 4
_WEEKS_BEFORE_HABIT = 4  # zeros on a weekday this long before it is known as a day off are such too


class Judgement:
    """A station's readings and months' totals. Each attribute but `day_off` has one for each.

    At first, lengths are only known where they are stated or plain. `judge` settles the others.

    Attributes
    ----------
    believed, teaches
        Whether it is used at all, and whether it is sure enough to be learned from.
    borderline
        Whether it is suspect only because of heavy rain, or as a total that nobody stated.
    unsized
        Whether an edit adjusts it, and leaves the size to be fitted.
    gap
        The unread days before a reading that might be their total; otherwise 0.
    doubt
        The chance that its length is wrongly judged.
    """

    def __init__(self, history: History) -> None:
        facts, live, day = history.facts, history.live, history.day
        flags, action = history.padded(live.rows["flags"]), history.padded(facts["action"])
        unsized = (action == Action.ADJUST) & np.isnan(history.padded(facts["edit_value"]))
        vouched = (action == Action.ACCEPT) | (action == Action.SET)
        stated = history.padded(facts["pan_days"]).astype(np.intp)

        reading_mm = history.padded(live.notes["reading_mm"], np.nan)
        observed_mm = history.padded(facts["observed_mm"], np.nan)
        visited = history.padded(live.notes["visited"])
        self.day_off = _days_off(observed_mm == 0, visited, ~vouched & (stated == 0))
        reading_mm[unsized] = observed_mm[unsized]
        reading_mm[self.day_off] = np.nan
        month_action = history.padded(facts["month_action"])
        factor = np.where(month_action == Action.ADJUST, history.padded(facts["month_value"]), 1.0)
        month_mm = history.padded(facts["month_mm"], np.nan) / np.nan_to_num(factor, nan=1.0)
        visited = (visited & ~self.day_off) | ~np.isnan(month_mm)
        month_mm[month_action == Action.REJECT] = np.nan

        read, months = np.flatnonzero(~np.isnan(reading_mm)), np.flatnonzero(~np.isnan(month_mm))
        last, self.is_month = (
            np.append(read, months),
            np.arange(len(read) + len(months)) >= len(read),
        )
        date = day[months].astype("M8[D]")
        n_days = np.append(np.maximum(stated[read], 1), (date - date.astype("M8[M]")).view(int) + 1)
        first = np.searchsorted(day, day[last] - n_days + 1)
        total_mm = np.append(reading_mm[read], month_mm[months]) * ((last - first + 1) / n_days)
        self.totals = Totals(first, last, total_mm)
        actions = np.append(action[read], month_action[months])
        self.vouched = (actions == Action.ACCEPT) | (actions == Action.SET)
        self.edited = (actions == Action.SET) | (actions == Action.ADJUST)
        self.unsized = np.append(unsized[read], np.isnan(factor[months]))

        place = np.arange(len(day))
        opens = np.where(history.resumes | np.roll(visited, 1), place, 0)
        gap = np.minimum(place - np.maximum.accumulate(opens), p.LONGEST_INFERRED_DAYS)[last]
        self.gap: Index = gap * (
            ~self.is_month & (stated[last] == 0) & (action[last] != Action.SET)
        )
        self.doubt, self.borderline = np.zeros(len(last)), np.zeros(len(last), bool)
        self._sound = flags[last] & Flag.STUCK == 0
        self._may_teach = (flags[last] & Flag.UNCONFIRMED == 0) & ~self.unsized
        self.believed = self._sound & (flags[last] & Flag.SUSPECT == 0)
        self.teaches = self.believed & self._may_teach & (self.gap == 0)

        # A pan that is hardly ever read on two days running can only be held against physics.
        open_ = (self.gap > 0) & (self.gap < p.LONGEST_INFERRED_DAYS)
        plain = (self.gap == 0) & ~self.is_month & ~(history.resumes[last] & (stated[last] == 0))
        judged = last[open_ & self.believed & ~self.unsized]
        enough = min(p.ANCHOR_READINGS, 1 + int(open_.sum()) // 4)
        self._anchored = not len(judged) or np.count_nonzero(plain) >= enough
        self.ambiguous = open_ & (not self._anchored and bool(flags[judged[-1]] & Flag.AMBIGUOUS))
        if not self._anchored:
            if flags[judged[-1]] & Flag.INFERRED_TOTAL:
                # After a hole in the record, the live model has found a total of the usual length.
                days_before = history.padded(live.rows["pan_days"])[last].astype(np.intp) - 1
                first[open_] -= np.where(days_before > 0, days_before.clip(0, gap), gap)[open_]
            self.teaches |= self.believed & self._may_teach & open_

    @property
    def inferred(self) -> Mask:
        return np.asarray((self.gap > 0) & (self.totals.n_days > 1))

    def judge(self, fit: Fit, rain_mm: Floats) -> None:
        """Settle each reading's length, and whether to believe it."""
        raw_mm, spans = self.totals.total_mm.copy(), self._unsized_spans()
        for span in spans:  # by a ratio for now, as an offset depends on each reading's length
            self._adjust(span, raw_mm, fit, may_offset=False)
        if self._anchored:
            self._infer_lengths(fit)
        for span in spans:
            self._adjust(span, raw_mm, fit, may_offset=True)

        totals = self.totals
        estimate_mm, variance = totals.expect(fit)
        too_high = quality.exceeds_belief(
            totals.total_mm, estimate_mm, totals.n_days, totals.sums(rain_mm), self.inferred
        ) & (totals.total_mm > estimate_mm + p.SUSPECT_SD * np.sqrt(variance))
        impossible = quality.is_impossible(totals.total_mm, totals.n_days)
        self.believed = self._sound & ~impossible & (self.vouched | ~too_high)
        beyond = quality.exceeds_belief(totals.total_mm, estimate_mm, totals.n_days, 0.0, False)
        self.borderline = self._sound & ~(self.believed | impossible | beyond)
        self.teaches = self.believed & self._may_teach & (self.doubt < 1 - p.SURE)

    def unusual(self, fit: Fit) -> Mask:
        estimate_mm, variance = self.totals.expect(fit)
        surprise = (self.totals.total_mm - estimate_mm) / np.sqrt(variance)
        return np.asarray(quality.is_unusual(surprise) & self.believed & ~self.vouched)

    def _infer_lengths(self, fit: Fit) -> None:
        """Weigh one day, the whole gap and the gap's end, by the habit shown before and after."""
        which = np.flatnonzero(self.gap)
        if not len(which):
            return
        gap, last, reading_mm = (
            self.gap[which],
            self.totals.last[which],
            self.totals.total_mm[which],
        )
        # A row for each length from 1, and a last one for the whole gap.
        lengths = np.arange(p.LONGEST_PART_DAYS)[:, None]
        back = np.vstack([np.minimum(lengths, gap), gap])
        estimate_mm, variance = Totals(last - back, last, reading_mm).expect(fit)
        likely = likelihood(reading_mm - estimate_mm, variance)
        likely[1:-1] *= lengths[1:] < gap
        likely[-1] *= gap < p.LONGEST_INFERRED_DAYS

        short, odds = gap <= p.SHORT_GAP_DAYS, np.ones_like(likely)
        chance = np.zeros_like(likely)
        for _ in range(_HABIT_ROUNDS):
            for kind in (short, ~short):
                if kind.any():
                    odds[-1, kind] = odds_after(_nearby(chance[-1, kind]), _nearby(chance[0, kind]))
            usual = odds_after(chance[-1, short].sum(), chance[0, short].sum())
            odds[1:-1] = p.PART_ODDS * min(usual, 10.0)
            chance = odds * likely / (odds * likely).sum(axis=0)
        best = np.where(chance[0] > 0.5, 0, 1 + chance[1:].argmax(axis=0)), np.arange(len(which))
        self.totals.first[which], self.doubt[which] = last - back[best], 1 - chance[best]

    def _unsized_spans(self) -> list[Index]:
        """The readings of each run that an edit adjusts by a size that it does not give."""
        order = np.argsort(self.totals.last, kind="stable")
        places = np.flatnonzero(self.unsized[order])
        runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
        return [order[run] for run in runs if len(run)]

    def _adjust(self, span: Index, raw_mm: Floats, fit: Fit, may_offset: bool) -> None:
        """Correct these readings by the ratio or the offset that fits them better."""
        totals = self.totals.take(span)
        read_mm, n_days = raw_mm[span], totals.n_days
        estimate_mm, variance = totals.expect(fit)
        possible = ~quality.is_impossible(read_mm, n_days)
        plain = possible & (self.gap[span] == 0)
        used = plain if plain.any() else possible
        if not (read_mm @ used and estimate_mm @ used):
            self._sound[span] = False  # a pan that read nothing has no size to be corrected by
            return
        ratio = read_mm @ used / (estimate_mm @ used)
        offset_mm = (read_mm - estimate_mm) @ used / (n_days @ used)
        errors_mm = read_mm - [ratio * estimate_mm, estimate_mm + offset_mm * n_days]
        by_ratio, by_offset = errors_mm**2 @ (used / variance)
        is_offset = may_offset and by_offset < by_ratio
        sound_mm = read_mm - offset_mm * n_days if is_offset else read_mm / ratio
        self.totals.total_mm[span] = np.where(possible, np.maximum(sound_mm, 0), read_mm)


def _nearby(chances: Floats) -> Floats:
    """For each gap, the fading count over the gaps before and after it."""
    reach = len(_HABIT_WEIGHTS) // 2
    return np.convolve(chances, _HABIT_WEIGHTS)[reach:-reach]


def _days_off(zero: Mask, visited: Mask, unstated: Mask) -> Mask:
    """The zeros that stand for "not read", with those before the live model saw the habit."""
    known = zero & ~visited
    off = known.copy()
    for days in range(7, 7 * _WEEKS_BEFORE_HABIT + 1, 7):
        off[:-days] |= (zero & unstated)[:-days] & known[days:]
    return off
