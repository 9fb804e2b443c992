"""What holds for any readings in any order."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from service.engine.history import History
from service.engine.station import Station
from service.record.estimate import Flag, Source
from service.record.reading import FIELDS, MAX_MAGNITUDE, Readings

EXTRAS = ("x_a", "x_b")
USUAL = np.array([25, 12, 18, 60, 80, 40, 2, 7, 18, 1, 5, 3, 1, 40, 10, 100, 10, 3, 1000.0])
PAN, PAN_DAYS, SITE = FIELDS.index("pan_mm"), FIELDS.index("pan_days"), slice(13, 17)


@st.composite
def arrivals(draw):
    """Dates that mostly step on, and values that are mostly usual."""
    step = st.sampled_from([1] * 12 + [0, 0, 2, 3, 10, -1, -5, 59, 61, -63, -64, -70, 400, -400])
    days = 18000 + np.cumsum(draw(st.lists(step, min_size=1, max_size=120)))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    values = (USUAL * rng.uniform(0.5, 1.5, (len(days), len(USUAL)))).round(1)
    wild = rng.random(values.shape) < draw(st.sampled_from([0, 0.05]))
    wild[:, SITE] = False
    values[wild] = rng.choice([0, -1, 250, MAX_MAGNITUDE, -MAX_MAGNITUDE], wild.sum())
    values[:, PAN_DAYS] = rng.choice([np.nan] * 12 + [1, 2, 3, 70], len(days))
    values[rng.random(values.shape) < draw(st.sampled_from([0.1, 0.5, 0.9]))] = np.nan
    return Readings(days, values, EXTRAS)


def fold(*batches):
    history = History()
    for rows in batches:
        history.add(rows)
    return history.days()


def same(a, b):
    return all(np.array_equal(a[name], b[name], equal_nan=True) for name in a.dtype.names)


@settings(max_examples=300)
@given(arrivals(), st.lists(st.integers(0, 120), max_size=30))
def test_batches_and_snapshots_change_nothing(readings, cuts):
    whole, station, batches = Station(), Station(), []
    expected = fold(whole.process(readings))
    for start, stop in itertools.pairwise([0, *sorted(cuts), 120]):
        part = Readings(readings.days[start:stop], readings.values[start:stop], EXTRAS)
        batches.append(station.process(part))
        station.status()
        station = Station.from_bytes(station.to_bytes())
    assert same(fold(*batches), expected)
    assert repr(station.status()) == repr(whole.status())
    assert station.rules() == whole.rules()


@settings(max_examples=300)
@given(arrivals())
def test_every_value_is_usable_and_no_reading_is_lost(readings):
    days = fold(Station().process(readings))
    assert (np.diff(days["date"]) > np.timedelta64(0, "D")).all()
    for name in ("pan_mm", "lower_mm", "estimate_mm", "upper_mm"):
        assert (np.isfinite(days[name]) & (days[name] >= 0)).all()
    stand_in = np.isnan(days["expected_mm"])
    assert (days["flags"][stand_in] & (Flag.UNCALIBRATED | Flag.UNCONFIRMED)).all()
    assert (np.isfinite(days["expected_mm"]) & (days["expected_mm"] >= 0))[~stand_in].all()
    assert (days["lower_mm"] <= days["estimate_mm"]).all()
    assert (days["estimate_mm"] <= days["upper_mm"]).all()
    observed = days[days["source"] == Source.OBSERVED]
    assert (observed["pan_mm"] == observed["observed_mm"]).all()

    shown = dict(zip(days["date"].astype(int), days["observed_mm"], strict=True))
    for day in np.unique(readings.days[~np.isnan(readings.values[:, PAN])]):
        assert shown[day] in readings.values[readings.days == day, PAN]
