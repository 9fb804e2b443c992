import numpy as np
import pandas as pd
import pytest

from service.model.settings import Settings
from service.network import validation
from service.network.validation import TRIALS, Refill, validate
from service.record.edits import Edit
from simulators.synthetic import network

TABLE = network(2, 4)


@pytest.fixture(scope="module")
def found():
    return validate(TABLE, [], Settings())


def test_the_figures_worked_by_hand():
    truth_mm, fill_mm = np.array([4.0, 6.0, 10.0]), np.array([5.0, 5.0, 12.0])
    accuracy = Refill(np.array([0, 0, 7]), truth_mm, fill_mm, fill_mm - 1, fill_mm + 1).accuracy()
    assert accuracy == pytest.approx((2, 3, np.sqrt(2), 2 / 3, 10.0, 2 / 3))


def test_every_method_is_tried_on_the_same_days(found):
    assert len(found) == 2 * len(TRIALS) * 4
    assert found.groupby(["station", "hidden"]).days.nunique().eq(1).all()
    assert found.coverage.notna().eq(found.method == "panfill").all()


def test_weather_helps_unless_it_is_hidden_too(found):
    rmse_mm = found.groupby(["hidden", "method"]).rmse_mm.mean()
    assert 0.3 < rmse_mm["30 days", "panfill"] < rmse_mm["30 days", "penman-monteith"]
    assert rmse_mm["30 days", "penman-monteith"] < rmse_mm["30 days", "monthly means"]
    assert rmse_mm["outage", "panfill"] > 1.5 * rmse_mm["30 days", "panfill"]


def test_no_method_sees_what_is_hidden():
    noise = network(1, 8)[["station", "date", "tmax_c", "tmin_c", "latitude"]]
    noise["pan_mm"] = np.random.default_rng(0).normal(6, 1, len(noise)).round(1)
    assert validate(noise, [], Settings()).rmse_mm.min() > 0.85


def test_a_seed_fixes_a_station_s_gaps_whatever_else_is_read(found):
    alone = TABLE[TABLE.station == TABLE.station[0]]
    again = validate(alone, [], Settings())
    pd.testing.assert_frame_equal(again, found[: len(again)])
    assert not validate(alone, [], Settings(), seed=1).rmse_mm.equals(again.rmse_mm)


def test_rejected_readings_are_not_truth():
    span = {"from": "2021-02-15", "to": "2024-12-31", "action": "reject"}
    edit = Edit.model_validate({"station": TABLE.station[0], **span})
    assert validation.MIN_READINGS > 45
    assert TABLE.station[0] not in set(validate(TABLE, [edit], Settings()).station)
