"""What holds for the final series of any network, however odd its records."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.sums import period_sums
from service.record.edits import Edit
from service.record.estimate import Flag, Source
from service.record.tables import records_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RANGES = {
    "tmax_c": (10, 45),
    "tmin_c": (-20, 15),
    "rh_pct": (0, 110),
    "wind_ms": (0, 20),
    "sunshine_h": (0, 14),
    "rain_mm": (0, 60),
    "x_cloud": (0, 8),
    "pan_mm": (-1, 30),
}
CAUSAL = ["date", "estimate_mm", "lower_mm", "upper_mm", "expected_mm", "rules", "observed_mm"]
START = dt.date(2001, 1, 1)


def odd_station(name, rng):
    n_rows = rng.choice([1, 2, 3, 12, 90, 400])
    steps = rng.choice([1, 2, 40, 2000], n_rows, p=[0.9, 0.09, 0.008, 0.002])
    table = pd.DataFrame({"station": name, "date": np.datetime64(START) + steps.cumsum()})
    for field, (low, high) in RANGES.items():
        values = rng.uniform(low, high, rng.choice([1, n_rows, n_rows])).round(1)
        table[field] = np.where(rng.random(n_rows) < rng.choice([0, 0.5, 1, 1]), values, np.nan)
    table["pan_mm"] = table["pan_mm"].mask(rng.random(n_rows) < 0.02, rng.choice([0, 999.9]))
    table["pan_days"] = np.where(rng.random(n_rows) < 0.05, rng.integers(1, 70, n_rows), np.nan)
    table["pan_serviced"] = np.where(rng.random(n_rows) < 0.03, 1.0, np.nan)
    months = table.sample(frac=rng.choice([0, 0, 0.03]), random_state=rng)
    months = months.assign(date=months["date"].to_numpy().astype("M8[M]"), pan_days=np.nan)
    table = pd.concat([months.assign(monthly=True), table.assign(monthly=False)])
    site = {"latitude": rng.choice([np.nan, 80, 35, 35]), "longitude": 10.0}
    return table.assign(**site, donors=rng.choice(["", "a;b;nowhere"]))


def odd_edits(name, rng):
    for action, value in [
        ("reject", None),
        ("accept", None),
        ("set", 3),
        ("adjust", 1.3),
        ("adjust", None),
    ]:
        first = START + dt.timedelta(int(rng.integers(60)))
        last = first + dt.timedelta(int(rng.integers(30)))
        if rng.random() < 0.3:
            fields = {"from": first, "to": last, "action": action, "value": value}
            yield Edit.model_validate({"station": name, **fields})


@settings(max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate])
@given(seed=st.integers(0, 10**6), silent_days=st.sampled_from([1, 30, 200]))
def test_the_final_series_is_whole_and_consistent(seed, silent_days):
    rng = np.random.default_rng(seed)
    table = pd.concat([odd_station(name, rng) for name in "ab"], ignore_index=True)
    table = table.astype({"station": "category", "donors": "category"})
    records = records_of(table, [edit for name in "ab" for edit in odd_edits(name, rng)])
    stations = list(fill_network(records, Settings()))
    through = {each.name: (each.rows["date"][-1] + silent_days).item() for each in stations}
    continued = fill_network(records, Settings(), through=through)
    for station, longer in zip(stations, continued, strict=True):
        rows = longer.rows
        assert len(rows) == len(longer.weather) == len(station.rows) + silent_days
        pd.testing.assert_frame_equal(
            pd.DataFrame(rows[rows["flags"] & Flag.SILENT == 0]), pd.DataFrame(station.rows)
        )
        pd.testing.assert_frame_equal(pd.DataFrame(rows[CAUSAL]), pd.DataFrame(longer.live[CAUSAL]))
        assert (rows["pan_lower_mm"] >= 0).all()
        assert (rows["pan_lower_mm"] <= rows["pan_mm"]).all()
        assert (rows["pan_mm"] <= rows["pan_upper_mm"]).all()
        observed = rows[(rows["source"] == Source.OBSERVED) & (rows["flags"] & Flag.AMBIGUOUS == 0)]
        for bound in ("pan_lower_mm", "pan_mm", "pan_upper_mm"):
            np.testing.assert_array_equal(observed[bound], observed["observed_mm"])

        for series in (longer, *fill_network({"a": records[station.name]}, Settings(), live=True)):
            sums = period_sums(series, pan_coefficient=0.7)
            assert sums["pan_mm"].between(sums["lower_mm"], sums["upper_mm"]).all()
            assert not sums.isna().any(axis=None)
            by_period = sums.groupby("period")["pan_mm"].sum()
            np.testing.assert_allclose(by_period, series.rows["pan_mm"].sum())
