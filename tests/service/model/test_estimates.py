"""Estimates and intervals, with plenty to go on and with little."""

import numpy as np
import pandas as pd
import pytest

from tests.support.pans import changed, flagged, modelled, record, run

ISSUED = ["estimate_mm", "lower_mm", "upper_mm"]
WEATHER = ["tmax_c", "tmin_c", "rh_pct", "wind_ms", "sunshine_h", "rain_mm"]


def rmse(out, table, start=365):
    return np.sqrt(np.mean((out.estimate_mm.to_numpy() - table.pan_mm)[start:] ** 2))


def coverage(out, table, start=365):
    return table.pan_mm.between(out.lower_mm.to_numpy(), out.upper_mm.to_numpy())[start:].mean()


def width(out):
    return (out.upper_mm - out.lower_mm).mean()


def test_the_first_day_starts_from_penpan():
    site = {"latitude": -23.8, "elevation_m": 546}
    weather = {"tmax_c": 21, "tmin_c": 2, "rh_pct": 35, "wind_ms": 0.59, "sunshine_h": 10.7}
    day = run([{"date": "1980-07-20", "rain_mm": 0, **site, **weather}]).iloc[0]
    assert day.pan_mm == pytest.approx(0.8 * 3.63, abs=0.05)
    assert (day.source, day["flags"]) == ("extrapolated", ["uncalibrated"])


def test_learning_beats_the_physics_it_starts_from(table):
    table = table.assign(pan_mm=1.2 * table.pan_mm)
    clean, physics = run(table), run(table.drop(columns="pan_mm"))
    assert rmse(clean, table) < 0.8 * rmse(physics, table)
    assert 0.87 < coverage(clean, table) < 0.93
    assert width(physics) > 1.2 * width(clean)
    assert flagged(clean, "uncalibrated").sum() == 31  # the first could have been a total


def test_an_estimate_owes_nothing_to_its_own_or_later_readings(table, clean):
    out = run(changed(table, slice(500, None), pan_mm=table.pan_mm + 1))
    pd.testing.assert_frame_equal(out[ISSUED][:501], clean[ISSUED][:501])
    assert out.estimate_mm.iloc[501] != clean.estimate_mm.iloc[501]


def test_fills_teach_nothing(table):
    unread = changed(table, slice(400, None), pan_mm=np.nan)
    assert modelled(unread)[0].rules() == modelled(table[:400])[0].rules()
    assert modelled(unread)[0].rules() != modelled(table[:401])[0].rules()


def test_the_rules_learn_what_one_linear_rule_cannot():
    table = record(years=6, climate="arid", noise=0.05)
    assert rmse(run(table), table) < 0.96 * rmse(run(table, max_rules=1), table)


def test_intervals_widen_as_inputs_are_lost(table):
    widths = [
        width(run(changed(table, slice(900, 930), **dict.fromkeys(lost, np.nan)))[900:931])
        for lost in (["pan_mm"], ["pan_mm", "sunshine_h"], ["pan_mm", *WEATHER])
    ]
    assert widths == sorted(set(widths))


@pytest.mark.parametrize(
    "kept",
    [["tmax_c", "tmin_c", "latitude"], ["tmean_c"], WEATHER, ["latitude"], []],
    ids=["temperature", "mean temperature", "no latitude", "no weather", "only the pan"],
)
def test_thin_data_still_beats_the_mean_with_honest_intervals(table, kept):
    full = table.assign(tmean_c=(table.tmax_c + table.tmin_c) / 2)
    out = run(full[["date", "pan_mm", *kept]])
    assert rmse(out, table) < 0.6 * table.pan_mm.std()
    assert 0.86 < coverage(out, table) < 0.94


def test_a_month_without_a_row_is_seasonal(table):
    out = run(table.drop(range(900, 930)))[900:930]
    assert set(out.source) == {"seasonal"}
    assert out.pan_mm.sum() == pytest.approx(table.pan_mm[900:930].sum(), rel=0.2)


def test_a_sensor_added_in_year_five_is_used_and_one_lost_is_survived():
    table = record(years=7, climate="tropical")
    late = 4 * 365
    added = run(changed(table, slice(None, late), solar_mj_m2=np.nan))
    lost = run(changed(table, slice(late, None), solar_mj_m2=np.nan))
    never = run(table.drop(columns="solar_mj_m2"))
    assert rmse(added, table, late + 90) < 0.9 * rmse(never, table, late + 90)
    assert rmse(lost, table, late) < 1.05 * rmse(never, table, late)
    assert coverage(lost, table, late) > 0.87


def test_an_extra_channel_is_learned_from_whenever_it_joins(table, clean):
    gust = np.random.default_rng(0).normal(size=len(table))
    gusty = table.assign(pan_mm=(table.pan_mm * (1 + 0.2 * gust)).clip(0), x_gust=700 + 50 * gust)
    joined = run(changed(gusty, slice(None, 500), x_gust=np.nan))
    assert rmse(joined, gusty, 700) < 0.7 * rmse(run(gusty.drop(columns="x_gust")), gusty, 700)


def test_a_retired_pan_is_extrapolated_after_a_year_and_ever_less_surely(table):
    out = run(changed(table, slice(500, None), pan_mm=np.nan))
    assert set(out.source[500:865]) == {"estimated"}
    assert set(out.source[865:]) == {"extrapolated"}
    assert out.pan_mm[500:].sum() == pytest.approx(table.pan_mm[500:].sum(), rel=0.05)
    assert width(out[-365:]) > width(out[500:865])


def test_polar_night_and_frost():
    dates = pd.date_range("2020-01-01", "2023-12-31")
    warmth = -np.cos(2 * np.pi * (dates.day_of_year - 15) / 365)
    tmax = -8 + 20 * warmth + np.random.default_rng(0).normal(0, 2, len(dates))
    pan = np.maximum(tmax / 4, 0).round(1)
    table = pd.DataFrame({"date": dates, "tmax_c": tmax, "tmin_c": tmax - 6, "pan_mm": pan})
    out = run(table.assign(latitude=79, sunshine_h=np.maximum(8 * warmth, 0), rh_pct=80))
    assert set(out.source) == {"observed"}
    assert (out[ISSUED] >= 0).all(axis=None)
    assert out.estimate_mm["2022-11-15":"2023-02-15"].max() < 0.3
    assert rmse(out, table) < 0.4


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("rh_pct", 250),
        ("tmin_c", 45),
        ("tmax_c", -999),
        ("sunshine_h", 23),
        ("wind_ms", -1),
        ("wind_ms", 23),
    ],
)
def test_impossible_weather_costs_that_input_only(table, field, value):
    out = run(changed(table, 700, **{field: value}))
    without = run(changed(table, 700, **{field: np.nan}))
    pd.testing.assert_frame_equal(out.drop(columns="flags"), without.drop(columns="flags"))
    assert np.flatnonzero(flagged(out, "bad_weather")).tolist() == [700]


def test_a_wild_extra_value_does_not_move_the_estimate(table):
    table = table.assign(x_tmax_f=table.tmax_c * 1.8 + 32)
    wild, usual = run(changed(table, 700, x_tmax_f=-9999)), run(table)
    assert (wild.estimate_mm - usual.estimate_mm).abs().max() < 0.3


def test_rules_are_listed_and_capped(table):
    model, output = modelled(table, max_rules=3)
    *rules, common = model.rules()
    assert len(rules) == output.rows["rules"][-1] == 3
    assert all(rule.startswith("IF radiative_mm is about ") for rule in rules)
    assert common.startswith("WHERE common_mm = ")


def test_the_weather_used_is_as_measured_or_else_imputed(table):
    used = modelled(changed(table, 700, rh_pct=250))[1].weather
    assert used["tmax_c"] == pytest.approx(table.tmax_c, abs=1e-4)
    assert used["rh_pct"][700] == pytest.approx(table.rh_pct[700], abs=20)


@pytest.mark.parametrize("climate", ["arid", "continental", "maritime", "mediterranean"])
def test_a_missing_latitude_is_guessed_from_the_temperatures(climate):
    table = record(years=2, climate=climate)
    used = modelled(table.drop(columns="latitude"))[1].weather
    assert used["latitude"][365:] == pytest.approx(table.latitude[0], abs=12)


def test_a_little_weather_at_the_start_does_not_stop_the_learning(table):
    brief = changed(table, slice(30, None), **dict.fromkeys(WEATHER, np.nan))
    assert rmse(run(brief), table) < 1.1 * rmse(run(table.drop(columns=WEATHER)), table)


def test_years_without_weather_undo_nothing():
    table = record(years=7)
    out = run(changed(table, slice(1000, 2000), **dict.fromkeys(WEATHER, np.nan)))
    assert rmse(out, table, 2001) < 1.05 * rmse(run(table), table, 2001)
    assert not flagged(out, "shifted").any()


def test_a_dry_year_is_no_drift_where_no_weather_is_measured(table):
    dry = changed(table, slice(900, None), pan_mm=1.25 * table.pan_mm)
    assert not flagged(run(dry[["date", "pan_mm", "rain_mm"]]), "shifted").any()


def test_humidity_from_its_extremes_gives_fao_56s_example_18():
    day = {"date": "2001-07-06", "tmax_c": 21.5, "tmin_c": 12.3, "rh_max_pct": 84, "rh_min_pct": 63}
    assert modelled([day])[1].weather["vapour_kpa"][0] == pytest.approx(1.409, abs=0.001)


def test_no_accepted_weather_gives_an_impossible_fill():
    storm = {"tmax_c": 59, "tmin_c": 50, "rh_pct": 1, "wind_ms": 49, "wind_height_m": 0.2}
    out = run([{"date": f"2020-01-{day:02}", **storm} for day in range(1, 20)])
    assert 30 < out.pan_mm.max() <= 40
    assert out.pan_upper_mm.max() <= 50
