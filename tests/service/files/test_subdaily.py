"""Rows within a day become the pan's days."""

from datetime import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from service.files.notes import RecordError
from service.files.options import ReadOptions
from service.files.read import read_frame


def rows(start="2020-03-01", days=4, step="1h", zone=None):
    """Whole days from midnight, each row dated by the end of its interval."""
    end = pd.Timestamp(start) + pd.Timedelta(days=days)
    stamps = pd.date_range(start, end, freq=step, tz=zone)[1:]
    rng = np.random.default_rng(0)
    spans = {"tmean_c": (10, 30), "rh_pct": (30, 90), "wind_ms": (0, 6), "rain_mm": (0, 1)}
    values = {name: rng.uniform(*span, len(stamps)).round(1) for name, span in spans.items()}
    return pd.DataFrame({"station": "Elm", "date": stamps, **values})


def by_pandas(frame, shift="0h"):
    day = (frame.date.dt.tz_localize(None) - pd.Timedelta(shift) - pd.Timedelta("1s")).dt.date
    return frame.groupby(day).agg(
        tmax_c=("tmean_c", "max"),
        tmin_c=("tmean_c", "min"),
        tmean_c=("tmean_c", "mean"),
        rh_max_pct=("rh_pct", "max"),
        wind_ms=("wind_ms", "mean"),
        rain_mm=("rain_mm", "sum"),
    )


def assert_days(table, expected):
    assert table.date.dt.date.tolist() == expected.index.tolist()
    np.testing.assert_allclose(table[expected.columns], expected, atol=1e-5)


HOURLY = rows()
STAMPS = HOURLY.date.dt
EARLIER = (HOURLY.date - pd.Timedelta("1h")).dt


@pytest.mark.parametrize("step", ["1min", "10min", "1h", "3h"])
def test_extremes_means_and_sums(step, read_saved):
    assert_days(read_saved(rows(step=step)).table, by_pandas(rows(step=step)))


@pytest.mark.parametrize(
    "times",
    [
        *(
            {"date": STAMPS.strftime(each)}
            for each in ("%d %b %Y %I:%M %p", "%Y%m%d%H%M", "%Y%m%d%H")
        ),
        {"date": STAMPS.strftime("%FT%T.000+09:30")},
        {"date": STAMPS.date, "time": STAMPS.strftime("%H:%M")},
        {"date": STAMPS.date, "time": STAMPS.hour * 100},
        {"date": EARLIER.date, "hour": EARLIER.hour + 1},
        {"date": (HOURLY.date - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")},
    ],
)
def test_the_usual_spellings_of_a_time(times, read_saved):
    assert_days(read_saved(HOURLY.assign(**times)[::-1]).table, by_pandas(HOURLY))


def test_a_dataframe_of_times():
    table = read_frame(HOURLY.set_index("date"), None, ReadOptions()).table
    assert_days(table, by_pandas(HOURLY))


@pytest.mark.parametrize(("ends", "shift"), [(time(9), "9h"), (time(17), "-7h")])
def test_a_day_is_named_for_the_date_that_holds_most_of_it(ends, shift, read_saved):
    records = read_saved(HOURLY, day_ends=ends, next_morning=["rain_mm"])
    assert_days(records.table, by_pandas(HOURLY, shift)[1:-1])
    assert any("cover too little of 2 days" in note for note in records.notes)


def test_a_time_may_mark_the_start_of_its_interval(read_saved):
    early = HOURLY.assign(date=HOURLY.date - pd.Timedelta("1h"))
    assert_days(read_saved(early, timestamps="start").table, by_pandas(HOURLY))


@pytest.mark.parametrize(("start", "hours"), [("2020-03-07", 23), ("2020-10-31", 25)])
@pytest.mark.parametrize("spelling", ["UTC", "offset", "wall"])
def test_the_days_on_which_clocks_change(start, hours, spelling, read_saved):
    local = rows(start, 3, zone="America/Denver").assign(**{"Sun (W/m2)": 100.0})
    dates = {"UTC": local.date.dt.tz_convert("UTC"), "wall": local.date.dt.tz_localize(None)}
    table = read_saved(
        local.assign(date=dates.get(spelling, local.date)),
        columns={"solar_mj_m2": "Sun (W/m2)"},
        timezone=None if spelling == "offset" else "America/Denver",
    ).table
    assert_days(table, by_pandas(local))
    assert table.solar_mj_m2.tolist() == pytest.approx([8.64, 0.36 * hours, 8.64])


def test_a_loggers_fixed_clock_is_not_moved_for_summer(read_saved):
    fixed = rows("2020-03-07")
    assert_days(read_saved(fixed, timezone="America/Denver").table, by_pandas(fixed))


def test_utc_needs_a_time_zone_also_for_one_row_a_day(read_saved):
    daily = "date,pan_mm\n2020-01-01T23:30:00Z,4\n2020-01-02T23:30:00Z,5\n"
    for record in daily, rows(zone="UTC"):
        with pytest.raises(RecordError, match=r"line 2 has a time in UTC.*--timezone"):
            read_saved(record)
    assert read_saved(daily, timezone="Australia/Darwin").table.date.dt.day.tolist() == [2, 3]


def test_a_part_day_has_no_value(read_saved):
    holed = HOURLY.assign(pan_mm=0.25).drop([30, 31, 50, 51, 52])
    holed.loc[80:83, "wind_ms"] = -7999
    table = read_saved(holed).table.set_index("date")
    assert table.index.day.tolist() == [1, 2, 4]
    assert table.pan_mm.dropna().to_dict() == dict.fromkeys(table.index[[0, 2]], 6)
    assert table.wind_ms.isna().tolist() == [False, False, True]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@example(seed=996, cut=143, overlap=2)  # the two files' median steps differ by half
@given(seed=st.integers(0, 10**6), cut=st.integers(50, 150), overlap=st.integers(0, 40))
def test_irregular_rows_in_overlapping_downloads(seed, cut, overlap, read_saved):
    minutes = np.cumsum(np.random.default_rng(seed).integers(1, 40, 250))
    stamps = pd.Timestamp("2020-03-01") + pd.to_timedelta(minutes, "min")
    logged = pd.DataFrame(
        {"station": "Elm", "date": stamps, "wind_ms": 2 + (minutes % 1440 > 720) * 2}
    )
    table = read_saved(logged[: cut + overlap], logged[cut:]).table
    pd.testing.assert_frame_equal(table, read_saved(logged).table)
    assert table.wind_ms[:2].tolist() == pytest.approx([3, 3], abs=0.15)


def test_the_interval_may_change_and_a_finer_table_prevails(read_saved):
    later = rows("2020-03-05", 2, "10min")
    both = pd.concat([HOURLY, later])
    assert_days(read_saved(both).table, by_pandas(both))
    assert_days(
        read_saved(rows(days=6), later).table, by_pandas(pd.concat([rows(days=6)[:96], later]))
    )


def test_a_pan_read_each_morning_among_hourly_rows(read_saved):
    pan_mm = STAMPS.day.where(STAMPS.hour == 9)
    table = read_saved(HOURLY.assign(pan_mm=pan_mm), day_ends=time(9)).table
    assert table.set_index(table.date.dt.day).pan_mm.dropna().to_dict() == {29: 1, 1: 2, 2: 3, 3: 4}


def test_one_sample_a_day_is_no_days_mean(read_saved):
    table = read_saved(HOURLY.assign(wind_ms=HOURLY.wind_ms.where(STAMPS.hour == 15))).table
    assert (len(table), table.wind_ms.count()) == (4, 0)


def test_stations_whose_rows_alternate(read_saved):
    network = pd.concat([HOURLY, HOURLY.assign(station="Oak")]).sort_values("date")
    for _, table in read_saved(network).table.groupby("station"):
        assert_days(table, by_pandas(HOURLY))


def toa5(frame):
    head = [
        '"TOA5","Elm Flat","CR300","1","CR300.Std","CPU:a.CR300","2","Hourly"',
        '"TIMESTAMP","RECORD","PTemp_C","AirTF_Avg","WS_ms_Max","WS_ms_Avg","SlrW_Avg","Rain_Tot"',
        '"TS","RN","Deg C","Deg F","meters/second","meters/second","W/m^2","mm"',
        '"","","Smp","Avg","Max","Avg","Avg","Tot"',
    ]
    body = [
        f'"{row.date}",{i},40,{row.tmean_c * 1.8 + 32:.2f},9,{row.wind_ms},{sun},{row.rain_mm}'
        for i, row in enumerate(frame.itertuples())
        for sun in ['"NAN"' if i == 30 else 999 if i % 24 == 12 else -2]
    ]
    return "\r\n".join(head + body) + "\r\n"


def test_toa5_beside_the_observers_sheet(read_saved):
    sheet = "station,date,pan_mm,rain_mm\nElm Flat,2020-03-02,5,7\n"
    records = read_saved(toa5(HOURLY), sheet)
    expected = by_pandas(HOURLY).drop(columns="rh_max_pct")
    expected.iloc[1, -1] = 7
    assert_days(records.table, expected)
    assert records.table.solar_mj_m2[0] == pytest.approx(999 * 0.0036)
    assert (records.table.station.nunique(), records.table.pan_mm[1]) == (1, 5)


def test_a_daily_toa5_table_is_dated_by_the_end_of_its_day(read_saved):
    table = read_saved(toa5(rows(step="24h"))).table
    assert (table.date.dt.day.tolist(), "tmax_c" in table) == ([1, 2, 3, 4], False)


@pytest.mark.parametrize("step", ["8h", "12h"])
def test_regular_rows_up_to_half_a_day_apart(step, read_saved):
    expected = by_pandas(rows(step=step))[["tmean_c", "rain_mm"]]
    assert_days(read_saved(rows(step=step)).table, expected)


@pytest.mark.parametrize(("header", "behind"), [("Time (UTC)", "9.5h"), ("Time GMT+08:00", "1.5h")])
def test_a_zone_in_the_name_of_the_column(header, behind, read_saved):
    local = rows(step="30min")
    moved = local.assign(date=local.date - pd.Timedelta(behind)).rename(columns={"date": header})
    table = read_saved(moved, columns={"date": header}, timezone="Australia/Darwin").table
    assert_days(table, by_pandas(local))


DAY = EARLIER.date
SUN = np.sin((EARLIER.hour - 5.5) / 12 * np.pi).clip(0)
AMOUNTS = {
    "pan_mm": (0.6 * SUN + 0.05 * HOURLY.rain_mm).round(2),
    "rain_mm": 1.2 * (STAMPS.hour == 12) * (STAMPS.day % 2) + 0.4 * HOURLY.index.isin([24, 25]),
    "sunshine_h": 1.0 * (SUN > 0),
    "solar_mj_m2": (3 * SUN).round(2),
}


@pytest.mark.parametrize("name", AMOUNTS)
@pytest.mark.parametrize("kind", ["own", "daily", "from 9 am", "endless"])
def test_a_running_total_gives_the_days_of_its_amounts(name, kind, read_saved):
    own = AMOUNTS[name]
    values = {
        "own": own,
        "daily": own.groupby(DAY).cumsum(),
        "from 9 am": own.groupby((HOURLY.index + 15) // 24).cumsum(),
        "endless": 310 + own.cumsum(),
    }[kind]
    ends = {"day_ends": time(9)} if kind == "from 9 am" else {}
    table, expected = (
        read_saved(HOURLY.assign(**{name: each.round(2)}), **ends, **said).table[name].tolist()
        for each, said in ((values, {}), (own, {"amounts": {name: "own"}}))
    )
    if kind == "endless":  # nothing shows where the total stood before its first row
        expected[0] = np.nan
    assert table == pytest.approx(expected, nan_ok=True)
    assert np.nansum(table) > 0


def test_a_total_that_drops_out_or_loses_rows_spoils_only_those_days(read_saved):
    logged = rows(days=7)
    expected = by_pandas(logged).rain_mm.tolist()
    logged["rain_mm"] = (500 + logged.rain_mm.cumsum()).round(1)
    logged.loc[60, "rain_mm"] = 0
    table = read_saved(logged.drop(119)).table
    kept = [each if day in (1, 3, 6) else np.nan for day, each in enumerate(expected)]
    assert table.rain_mm.tolist() == pytest.approx(kept, nan_ok=True)


def test_rain_that_could_be_either_is_refused_until_it_is_said(read_saved):
    logged = HOURLY.assign(rain_mm=1.2 * (HOURLY.index >= 83))
    with pytest.raises(RecordError, match=r"record.csv, station Elm: .*--amounts rain_mm=running"):
        read_saved(logged)
    for kind, rain_mm in ("running", 1.2), ("own", 15.6):
        assert read_saved(logged, amounts={"rain_mm": kind}).table.rain_mm[3] == rain_mm


@pytest.mark.parametrize("name", [*AMOUNTS, "Sun (W/m2)"])
def test_a_sum_that_lost_its_noon_rows_has_no_value(name, read_saved):
    field = name if name in AMOUNTS else "solar_mj_m2"
    logged = HOURLY.assign(**{name: AMOUNTS.get(name, 800 * SUN)})
    logged.loc[59, name] = np.nan
    table = read_saved(logged.drop([35, 36]), columns={field: name}).table
    assert (table[field].isna().tolist(), table.tmean_c.count()) == ([False, True, True, False], 4)


def test_a_late_row_or_radiation_lost_at_night_costs_no_day(read_saved):
    logged = HOURLY.assign(solar_mj_m2=AMOUNTS["solar_mj_m2"])
    whole = read_saved(logged).table
    logged.loc[[25, 26], "solar_mj_m2"] = np.nan
    logged.loc[60, "date"] += pd.Timedelta("5s")
    sums = ["solar_mj_m2", "rain_mm"]
    pd.testing.assert_frame_equal(read_saved(logged).table[sums], whole[sums])


@pytest.mark.parametrize(("lost", "whole"), [(1, True), (2, False), (3, False), (4, False)])
def test_a_number_in_which_a_toa5_file_was_cut_is_left_out(lost, whole, read_saved):
    records = read_saved(toa5(HOURLY.assign(rain_mm=HOURLY.rain_mm + 0.5))[:-lost])
    assert records.table.rain_mm.notna().tolist() == [True, True, True, whole]
    assert any("Rain_Tot in line 100" in note for note in records.notes) != whole
