"""What holds for any days, however they are divided among calls and however the code is run."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.model import forward
from service.model.forward import Model
from service.model.settings import Settings
from service.record.days import Action, Days, Site
from service.record.entries import join_rows
from service.record.estimate import Flag, Source
from service.record.reading import MAX_MAGNITUDE

EXTRAS = ("x_a", "x_b")
USUAL = np.array([25, 12, 18, 60, 80, 40, 2, 7, 18, 1, 3, 1000.0])


def made_up(seed, n_days):
    """Days that are mostly usual, with every kind of gap, total, edit and wild value."""
    rng = np.random.default_rng(seed)
    days = Days.blank(int(rng.integers(-60_000, 20_000)), n_days, len(EXTRAS))
    values = (np.append(USUAL, 5) * rng.uniform(0.5, 1.5, (n_days, len(USUAL) + 1))).round(1)
    wild = rng.random(values.shape) < rng.choice([0, 0.05])
    values[wild] = rng.choice([0, -1, 250, MAX_MAGNITUDE, -MAX_MAGNITUDE], wild.sum())
    values[rng.random(values.shape) < rng.choice([0.05, 0.5, 0.98])] = np.nan
    start = rng.integers(n_days)
    values[start : start + 90, rng.integers(len(USUAL) + 1)] = rng.choice([0, 4, np.nan])
    values[n_days // 2 :, -1] *= rng.choice([1, 0.01, 2])
    days.weather[:], facts = values[:, :-1], days.facts
    facts["observed_mm"] = values[:, -1].round(2)
    facts["pan_days"] = rng.choice([0] * 40 + [1, 2, 3, 60, 366], n_days)
    facts["action"] = rng.choice([Action.NONE] * 60 + list(Action), n_days)
    facts["edit_value"] = 1.5
    facts["flags"] = Flag.SERVICED * (rng.random(n_days) < 0.002)
    dates = (days.first_day + np.arange(n_days + 1)).astype("M8[D]").astype("M8[M]")
    facts["month_mm"][(dates[1:] != dates[:-1]) & (rng.random(n_days) < 0.3)] = 150
    return Site(rng.choice([np.nan, -90, 0, 45, 80])), days


def in_parts(site, days, cuts):
    model, latest = Model(Settings(), site, EXTRAS), {}
    for start, stop in itertools.pairwise([0, *sorted(cuts), len(days.facts)]):
        part = Days(days.first_day + start, days.facts[start:stop], days.weather[start:stop])
        model, abandoned = model.copy(), model
        abandoned.run(part._replace(weather=part.weather + 1))
        rows = model.run(part).rows
        latest.update({rows["date"][i]: rows[i : i + 1] for i in range(len(rows))})
    return join_rows(list(latest.values()))


def same(a, b):
    return all(np.array_equal(a[name], b[name], equal_nan=True) for name in a.dtype.names)


@given(st.integers(0, 2**32), st.lists(st.integers(0, 600), max_size=30))
def test_calls_and_checkpoints_change_nothing(seed, cuts):
    site, days = made_up(seed, 600)
    assert same(in_parts(site, days, cuts), Model(Settings(), site, EXTRAS).run(days).rows)


@settings(max_examples=400)
@given(st.integers(0, 2**32), st.integers(1, 1200))
def test_every_value_is_usable_and_no_reading_is_lost(seed, n_days):
    site, days = made_up(seed, n_days)
    rows = Model(Settings(), site, EXTRAS).run(days).rows
    assert np.array_equal(rows["observed_mm"], days.facts["observed_mm"], equal_nan=True)
    for names in (
        ("lower_mm", "estimate_mm", "upper_mm"),
        ("pan_lower_mm", "pan_mm", "pan_upper_mm"),
    ):
        lower, value, upper = (rows[name] for name in names)
        assert ((lower >= 0) & (lower <= value) & (value <= upper) & (upper < 1e5)).all()
    assert ((rows["expected_mm"] >= 0) & (rows["estimate_mm"] <= 40)).all()
    observed = rows[rows["source"] == Source.OBSERVED]
    assert (observed["pan_mm"] == observed["observed_mm"]).all()


@pytest.mark.parametrize("seed", range(6))
def test_plain_python_gives_the_same_rows_as_compiled_code(seed, monkeypatch):
    site, days = made_up(seed, 300)
    rows = []
    for choose in (lambda run, _: run, lambda run, _: getattr(run, "py_func", run)):
        monkeypatch.setattr(forward, "quickest", choose)
        rows.append(Model(Settings(), site, EXTRAS).run(days).rows)
    assert same(*rows)


def test_days_out_of_order_or_of_another_shape_are_refused():
    model = Model(Settings(), Site())
    model.run(Days.blank(100, 5))
    for days in (Days.blank(104, 1), Days.blank(105, 1, n_extras=1)):
        with pytest.raises(ValueError, match="out of order"):
            model.run(days)
