"""Mappings, merging, station facts, and what stops a record from being silently wrong."""

import re
from datetime import date, timedelta
from functools import partial

import numpy as np
import pandas as pd
import pytest

from panfill.reading import read_options
from service.files.notes import RecordError, UnknownLayoutError
from service.files.options import Layout, ReadOptions, UnitSpan
from service.files.read import read_records
from tests.support.records import made_up_record

RECORD = made_up_record()
LONG = made_up_record(days=5 * 365, start="2010-01-01")


def test_a_mapping_file_with_flags_over_it(save, read_saved):
    mapping = """
        date_order = "mdy"
        missing = [-1]
        next_morning = ["pan_mm"]
        station_name = "007"
        columns = { date = "When", pan_mm = "E", pan_days = "N", rh_pct = ["AM", "PM"], x_t = "T" }
        units = { pan_mm = "cm" }
        site = { latitude = 38.5 }
    """
    table = read_saved(
        "When,E,N,AM,PM,T\n1/2/2020,-1,,80,40,7\n1/3/2020,0.5,2,70,20,8\n",
        mapping=save(mapping.encode("utf-16"), "map.toml"),  # as PowerShell's > writes it
        units={"pan_mm": "in"},
    ).table
    assert table.iloc[0].to_dict() == {
        **{"station": "007", "date": pd.Timestamp("2020-01-02"), "rh_pct": 60, "pan_mm": 12.7},
        **{"pan_days": 2, "x_t": 7, "latitude": 38.5},
    }


def test_one_variable_per_file_merges_into_one_station(save, read_saved):
    paths = [
        save(RECORD[["date", name]].set_axis(["date", "value"], axis=1), f"{name}.csv")
        for name in ("pan_mm", "tmax_c")
    ]
    mapping = """
        files."pan*".columns.pan_mm = "value"
        files."tmax*".columns.tmax_c = "value"
    """
    options = {"mapping": save(mapping, "map.toml")}
    assert "--station-name joins" in read_records(paths, ReadOptions(**options)).notes[-1]
    table = read_records(paths, ReadOptions(Layout(station_name="014015"), **options)).table
    expected = read_saved(RECORD[["station", "date", "tmax_c", "pan_mm"]]).table
    pd.testing.assert_frame_equal(table, expected)


def test_a_station_is_named_after_its_file(read_saved):
    table = read_saved(RECORD.drop(columns="station"), name="0042.csv").table
    assert table.station.unique().tolist() == ["0042"]


def test_a_unit_that_the_table_states_is_used(read_saved):
    text = "date,Evap (in),Wind\n,,km/h\n2020-01-01,0.25,36\n"
    records = read_saved(text, columns={"pan_mm": "evap (in)", "wind_ms": "Wind"})
    assert (records.table.pan_mm[0], records.table.wind_ms[0]) == (6.35, 10)
    assert any("Evap (in) in in" in note for note in records.notes)


def test_a_degree_sign_starts_a_unit(read_saved):
    records = read_saved("date,pan_mm,High°F\n2020-01-01,1,41\n", columns={"tmax_c": "High°F"})
    assert records.table.tmax_c[0] == 5


def test_row_numbers_saved_by_r_are_not_an_extra_channel(read_saved):
    table = read_saved("X.1,X,date,pan_mm,X Soil\n1,1,2020-01-01,4,20\n").table
    assert table.columns.tolist() == ["station", "date", "pan_mm", "x_soil"]


@pytest.mark.parametrize("moisture", [{"dewpoint_c": 17.0}, {"vapour_kpa": 1.938}])
def test_dew_point_or_vapour_pressure_stands_in_for_humidity(moisture, read_saved):
    # FAO-56: 17 °C saturates at 1.938 kPa, and a day of 24.5 and 15 °C at 2.39 kPa.
    day = pd.DataFrame({"date": ["2020-01-01"], "tmax_c": 24.5, "tmin_c": 15, "pan_mm": 4})
    table = read_saved(day.assign(**moisture)).table
    assert table.rh_pct[0] == pytest.approx(100 * 1.938 / 2.39, abs=0.05)
    assert not moisture.keys() & set(table)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("colums = {}", "no key called 'colums'. Try columns"),
        ("columns.tmax = 'T'", "no field called 'tmax'. Try tmax_c"),
        ("columns.tmax_c = 'Tmaks'", "no column is called 'Tmaks'"),
        ("units.wind_ms = '?'", "'\\?' is not a unit of wind_ms. Choose from m/s, km/h"),
        ("site.latitude = 100", "latitude must be from -90 to 90"),
        ("date_order = 'uk'", "date_order: Input should be 'dmy'"),
        ("files.a = 3", "files.a"),
        ("timezone = 'Darwin'", "no time zone called 'Darwin'"),
        ("encoding = 'zip'", "no encoding called 'zip'"),
        ("spans = [{units = {pan_mm = 'in'}, from = 2019-01-01}]", "no key called 'from'"),
        ("drop.pan_mm.Flag = ['E']", "no column is called 'Flag'"),
        ("from_titles.latitude = ['(']", "not a regular expression"),
        ("formats.A.columns.pan_mm = 'E'", "formats.A needs a signature"),
        ("columns = ", "cannot read the mapping"),
    ],
)
def test_a_faulty_mapping_says_what_is_wrong(mapping, message, save, read_saved):
    with pytest.raises(RecordError, match=message):
        read_saved(RECORD, mapping=save(mapping, "map.toml"))


def test_an_unknown_table_offers_a_mapping_that_works_once_completed(save, read_saved):
    theirs = RECORD.set_axis(["Site", "Datum", "Max T", "Min T", "RH", 'Wind "2"', "Evap"], axis=1)
    with pytest.raises(UnknownLayoutError, match="no date column found among 'Site'") as error:
        read_saved(theirs)
    with pytest.raises(RecordError, match="not a unit of wind_ms"):
        read_saved(theirs, mapping=save(error.value.template, "map.toml"))
    mapping = save(error.value.template.replace('"?"', '"m/s"'), "map.toml")
    pd.testing.assert_frame_equal(
        read_saved(theirs, mapping=mapping).table, read_saved(RECORD).table
    )


def test_a_station_may_have_no_pan_but_a_pan_must_not_go_unread(read_saved):
    assert read_saved(RECORD.drop(columns="pan_mm")).table.tmax_c.equals(RECORD.tmax_c)
    with pytest.raises(RecordError, match=r"no pan column found.*--column pan_mm=NAME"):
        read_saved(RECORD.rename(columns={"pan_mm": "Evap"}))
    both = pd.concat([RECORD, RECORD.assign(station="B", pan_mm=np.nan)])
    assert read_saved(both).table.groupby("station").pan_mm.count().tolist() == [56, 0]


def test_rows_that_agree_merge_and_rows_that_differ_stop(read_saved):
    weather, pan = RECORD.drop(columns="pan_mm"), RECORD[["station", "date", "pan_mm"]]
    pd.testing.assert_frame_equal(read_saved(weather, pan, pan).table, read_saved(RECORD).table)
    message = r"014015 has different values of pan_mm for 2019-01-03: .*record.csv line 4.*line 2"
    with pytest.raises(RecordError, match=f"{message}.*two stations"):
        read_saved(RECORD, pan[2:3].assign(pan_mm=1))


def test_several_rows_a_day_without_times_are_refused(read_saved):
    hourly = RECORD.assign(date=pd.date_range("2019-01-01", periods=60, freq="h").date)
    with pytest.raises(RecordError, match=r"20 rows a day.*lines 2, 3.*--column time=NAME"):
        read_saved(hourly)


@pytest.mark.parametrize("spelling", ["%Y-%m", "%b-%y", "%Y%m", "%Y-%m-%d"])
def test_monthly_rows_are_dated_by_their_first_day(spelling, read_saved):
    months = pd.date_range("1994-07-01", periods=60, freq="MS")
    record = RECORD.assign(date=months.strftime(spelling))
    records = read_saved(record)
    assert records.monthly
    assert records.table.date.tolist() == months.tolist()


@pytest.mark.parametrize("day", ["MS", "ME"])
def test_monthly_rows_are_totals_only_if_pan_days_says_so(day, read_saved):
    months = pd.date_range("1994-07-01", periods=60, freq=day)
    table = read_saved(RECORD.assign(date=months, pan_days=np.nan)).table
    assert (table.monthly.all(), table.date[0]) == (True, pd.Timestamp("1994-07-01"))
    assert not read_saved(RECORD.assign(date=months, pan_days=28)).monthly


def test_monthly_sums_become_daily_means(read_saved):
    text = "year,month,pan_mm\n2020,1,155\n2020,2,145\n"
    table = read_saved(text, units={"pan_mm": "mm/month"}).table
    assert table.pan_mm.tolist() == [5, 5]


@pytest.mark.parametrize(
    ("name", "scale", "offset", "unit"),
    [
        ("tmax_c", 1.8, 32, "F"),
        ("tmax_c", 10, 0, "tenths"),
        ("pan_mm", 10, 0, "tenths"),
        ("pan_mm", 1 / 25.4, 0, "in"),
        ("rh_pct", 0.01, 0, "fraction"),
        ("wind_ms", 86.4, 0, "km/day"),
    ],
)
def test_values_in_another_unit_stop_until_it_is_named(name, scale, offset, unit, read_saved):
    theirs = LONG.drop(columns=name).assign(Theirs=LONG[name] * scale + offset)
    read_theirs = partial(read_saved, theirs, columns={name: "Theirs"})
    with pytest.raises(RecordError, match=f"record.csv, station 014015: .*--unit {name}={unit}"):
        read_theirs()
    table = read_theirs(units={name: unit}).table
    pd.testing.assert_frame_equal(table, read_saved(LONG).table)
    assert any(f"{name} looks like" in note for note in read_theirs(trust_units=True).notes)


@pytest.mark.parametrize(
    ("name", "scale", "offset"), [("pan_mm", 10, 0), ("tmax_c", 1.8, 32), ("pan_mm", 1 / 25.4, 0)]
)
def test_a_span_in_another_unit_is_found_to_the_day_even_in_winter(name, scale, offset, read_saved):
    early = LONG.date < "2011-07-20"
    values = LONG[name].mask(early, LONG[name] * scale + offset)
    read_theirs = partial(read_saved, LONG.assign(Theirs=values), columns={name: "Theirs"})
    with pytest.raises(RecordError, match=r"2010-01-01 to 2011-07-19.*--from 2011-07-20"):
        read_theirs()
    assert len(read_theirs(start=date(2011, 7, 20)).table) == (~early).sum()


def test_each_span_is_named_and_its_advice_mends_the_record(save, read_saved):
    summers = LONG.date.between("2010-12-01", "2011-02-20") | LONG.date.between(
        "2013-12-05", "2014-02-15"
    )
    theirs = LONG.assign(
        station="Elk Bend", pan_mm=(LONG.pan_mm * np.where(summers, 10, 1)).round(1)
    )
    network = pd.concat([theirs, LONG])
    with pytest.raises(RecordError, match="other stations, add --skip-station 'Elk Bend'") as error:
        read_saved(network)
    advice = re.findall(r"--unit '([^']+)'", str(error.value))
    assert advice == [
        "pan_mm=tenths,from=2010-12-01,to=2011-02-20@Elk Bend",
        "pan_mm=tenths,from=2013-12-05,to=2014-02-15@Elk Bend",
    ]
    options = read_options(unit=advice)
    assert list(map(str, options.layout.spans)) == advice
    table = read_records([save(network)], options).table
    assert np.array_equal(table.pan_mm, np.tile(LONG.pan_mm, 2), equal_nan=True)
    assert read_saved(network, skip=("elk bend",)).table.station.unique().tolist() == ["014015"]


def test_advice_on_a_span_allows_for_the_unit_of_the_rest(read_saved):
    early = LONG.date < "2011-07-20"
    theirs = LONG.assign(pan_mm=(LONG.pan_mm * np.where(early, 100, 10)).round())
    with pytest.raises(RecordError, match="--unit 'pan_mm=hundredths of mm,from=2010-01-01"):
        read_saved(theirs, units={"pan_mm": "tenths"})
    span = UnitSpan({"pan_mm": "hundredths of mm"}, last=date(2011, 7, 19))
    table = read_saved(theirs, units={"pan_mm": "tenths"}, spans=[span]).table
    assert table.pan_mm.equals(LONG.pan_mm)


@pytest.mark.parametrize("rule", [{"keep": ["pan_mm=Source:0,"]}, {"drop": ["*=Source:2?"]}])
def test_a_quality_column_keeps_or_drops_values(rule, save):
    path = save("date,pan_mm,Source\n2019-01-01,4,0.0\n2019-01-02,5,25\n2019-01-03,6,\n")
    records = read_records([path], read_options(**rule))
    assert records.table.pan_mm.dropna().tolist() == [4, 6]
    assert records.notes[1].endswith("left out 1 value of pan_mm whose Source is '25': line 3")


def test_a_minus_that_marks_rain_is_pointed_out_and_can_be_dropped(read_saved):
    wet = RECORD.index % 3 == 0
    theirs = RECORD.assign(rain_mm=9.0 * wet, pan_mm=RECORD.pan_mm * np.where(wet, -1, 1))
    told = " ".join(read_saved(theirs).notes)
    assert re.search(
        r"negative on 19 of 56 days.*All of them are rain days.*--unsigned pan_mm", told
    )
    assert read_saved(theirs, unsigned=["pan_mm"]).table.pan_mm.equals(RECORD.pan_mm)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wind_ms": 32700}, "wind_ms is impossible .*32700 looks like a code"),
        ({"rh_max_pct": 30, "rh_min_pct": 70}, "rh_min_pct is above rh_max_pct .*swapped"),
        ({"tmin_c": 41, "tmax_c": 15}, "tmin_c is above tmax_c .*swapped"),
        (
            {"sunshine_h": 13},
            "sunshine_h is longer than the day at latitude 37 .*fits latitude -37",
        ),
        ({"solar_mj_m2": 31}, "solar_mj_m2 is more than the sun gives .*fits latitude -37"),
    ],
)
def test_impossible_weather_is_explained_and_stops_if_most_is_lost(change, message, read_saved):
    theirs = RECORD.assign(rh_max_pct=80, rh_min_pct=40, sunshine_h=5, solar_mj_m2=9, latitude=37)
    theirs.loc[:9, list(change)] = list(change.values())
    (note,) = read_saved(theirs).notes
    assert re.search(message, note)
    assert "on 10 of 60 days, from 2019-01-01 to 2019-01-10" in note
    theirs.loc[:34, list(change)] = list(change.values())
    with pytest.raises(RecordError, match=f"{message}.*--trust-units"):
        read_saved(theirs)


def test_a_few_rows_that_span_millions_of_days_are_refused(read_saved):
    rows = [f"S{i},{year}-01-01,4" for i in range(16) for year in range(1800, 2025, 4)]
    with pytest.raises(RecordError, match="912 rows would have to be filled to 1,309,024 days"):
        read_saved("\n".join(["station,date,pan_mm", *rows]))


def test_notes_of_one_kind_are_gathered(read_saved):
    rows = [f"S{i},{year},4,1" for i in range(70) for year in ("1900-01-01", f"{1910 + i}-01-01")]
    records = read_saved("\n".join(["station,date,pan_mm,latitude", *rows]))
    assert (len(records.notes), len(records.every_note)) == (1, 70)
    assert "69 more like this" in records.notes[0]


def daily(days, **spans):
    """A record whose values wander between each field's two limits."""
    rng = np.random.default_rng(0)
    values = {name: rng.uniform(*span, days).round(1) for name, span in spans.items()}
    return pd.DataFrame({"date": pd.date_range("2019-01-01", periods=days), **values})


UNUSUAL = {
    "rain forest": (daily(400, tmax_c=(24, 30), rh_pct=(92, 100), pan_mm=(0, 0.6)), "inches"),
    "polar, with no thermometer": (daily(400, pan_mm=(0, 0.6)), "inches"),
    "polar": (daily(400, tmax_c=(-60, 2), pan_mm=(0, 0.3)), None),
    "katabatic wind": (daily(60, wind_ms=(24, 35), pan_mm=(0, 2)), "km/day"),
    "desert summer": (daily(60, tmax_c=(42, 52), pan_mm=(24, 33)), None),
    "never any evaporation": (daily(400, tmax_c=(25, 25), pan_mm=(0, 0)), None),
    "a few large readings": (daily(4, pan_mm=(30, 50)), "tenths"),
    "a few scattered readings": (daily(90, pan_mm=(3, 6)).iloc[[0, 40, 84]], None),
    "one row": (daily(1, pan_mm=(4, 4)), None),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_an_unusual_record_in_panfills_columns_is_read_with_at_most_a_note(name, read_saved):
    record, unit = UNUSUAL[name]
    records = read_saved(record)
    assert records.table.pan_mm.tolist() == record.pan_mm.tolist()
    assert re.findall(r"looks like (\S+)", " ".join(records.notes)) == [unit] * bool(unit)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (daily(5, tmax_c=(86, 86), pan_mm=(4, 6)), "tmax_c looks like °F"),
        (daily(60, tmax_c=(42, 52), pan_mm=(90, 150)), "pan_mm looks like tenths"),
        (daily(400, pan_mm=(0, 0.6), solar_mj_m2=(90, 300)), "solar_mj_m2 looks like W/m2"),
    ],
)
def test_values_that_no_climate_has_stop_even_in_panfills_columns(record, message, read_saved):
    with pytest.raises(RecordError, match=message):
        read_saved(record)


def test_slips_a_stuck_sensor_and_weekly_totals_are_left_to_the_model(read_saved):
    theirs = LONG.copy()
    theirs.loc[[10, 300, 301], ["pan_mm", "tmax_c"]] = 133.9
    theirs.loc[400:450, "pan_mm"] = 0.2
    theirs.loc[500:550, "pan_mm"] = 60
    theirs.loc[700:, "pan_mm"] = (theirs.pan_mm * 7).round(1)[700::7]
    assert np.array_equal(read_saved(theirs).table.pan_mm, theirs.pan_mm, equal_nan=True)


def test_swapped_temperatures_are_refused(read_saved):
    with pytest.raises(RecordError, match="tmin_c is above tmax_c"):
        read_saved(RECORD.rename(columns={"tmax_c": "tmin_c", "tmin_c": "tmax_c"}))


def test_a_pan_that_follows_the_day_before_is_pointed_out(read_saved):
    def told(records):
        return any("--next-morning pan_mm" in note for note in records.notes)

    late = LONG.assign(pan_mm=LONG.pan_mm.shift())
    assert told(read_saved(late))
    assert not told(read_saved(late, next_morning=["pan_mm"]))
    assert not told(read_saved(LONG))


def test_inches_in_a_cool_climate_are_not_taken_for_a_faulty_span(read_saved):
    cool = LONG.assign(tmax_c=LONG.tmax_c - 13, tmin_c=LONG.tmin_c - 13, pan_mm=LONG.pan_mm / 50)
    cool = cool[:-180]  # it ends in winter, which cannot show the unit
    with pytest.raises(RecordError, match="--unit pan_mm=in; it could also be 'cm'"):
        read_saved(cool.rename(columns={"pan_mm": "Evap"}), columns={"pan_mm": "Evap"})


def test_monthly_totals_are_refused_with_their_unit(read_saved):
    months = pd.DataFrame({"date": pd.period_range("2019-01", periods=36, freq="M"), "pan_mm": 155})
    with pytest.raises(RecordError, match=r"looks like its total.*--unit pan_mm=mm/month"):
        read_saved(months)
    assert read_saved(months, units={"pan_mm": "mm/month"}).table.pan_mm[0] == 5


def test_zeros_on_days_off_are_passed_on(read_saved):
    pan_mm = LONG.pan_mm.mask(pd.to_datetime(LONG.date).dt.day_of_week > 4, 0)
    assert read_saved(LONG.assign(pan_mm=pan_mm)).table.pan_mm.equals(pan_mm)


@pytest.mark.parametrize(
    ("rule", "days"), [(1, [1, 1, 1, 2, 1, 1]), ("since-last", [0, 2, 3, 2, 1, 0])]
)
def test_pan_days_settles_what_no_column_says(rule, days, read_saved):
    record = LONG.iloc[[0, 2, 5, 9, 10, 200]].assign(pan_mm=5.0)
    record = record.assign(pan_days=[None, None, None, 2, None, None])
    table = read_saved(record[:2], record[2:], pan_days=rule, next_morning=["pan_mm"]).table
    assert table.dropna(subset="pan_mm").pan_days.fillna(0).tolist() == days


@pytest.mark.parametrize(("day", "spelling"), [("MS", "%F"), ("ME", "%F"), ("MS", "%Y-%m")])
def test_months_and_days_mix_in_one_record(day, spelling, read_saved):
    months = pd.date_range("2018-01-01", periods=12, freq=day).strftime(spelling)
    table = read_saved(pd.concat([RECORD[:12].assign(date=months), RECORD])).table
    assert table.monthly.tolist() == [True] * 12 + [False] * 60
    assert table.date[:13].tolist() == pd.date_range("2018", periods=13, freq="MS").tolist()


def test_a_months_mean_is_kept_beside_its_days_and_their_sum_is_not(read_saved):
    days = "date,pan_mm\n2019-01-01,4\n2019-01-02,5\n"
    table = read_saved(days + "2019-01,6\n").table
    assert (table.pan_mm.tolist(), table.monthly.tolist()) == ([6, 4, 5], [True, False, False])
    for summary in ("2019-01,9\n", "2019-01,\n", "Jan 2019,4.5\n"):
        assert read_saved(days + summary).table.pan_mm.tolist() == [4, 5]


def test_an_unfinished_month_is_refused(read_saved):
    with pytest.raises(RecordError, match="is not over"):
        read_saved(f"date,pan_mm\n2019-01,4\n{date.today() + timedelta(1):%Y-%m},5\n")


def test_from_and_to_are_inclusive_and_apply_after_the_shift(read_saved):
    span = {"start": date(2019, 1, 10), "end": date(2019, 1, 12)}
    table = read_saved(RECORD, next_morning=["pan_mm"], **span).table
    assert table.pan_mm.tolist() == RECORD.pan_mm[10:13].tolist()
    with pytest.raises(RecordError, match="runs from 2019-01-01 to 2019-03-01"):
        read_saved(RECORD, start=date(2020, 1, 1))


def test_station_facts_come_from_the_rows_then_the_table_then_the_flag(save, read_saved):
    stations = save("Station;Lat;Elevation\n014015;-12,4;30\nB;-20;\n", "stations.csv")
    network = pd.concat(
        [RECORD, RECORD.assign(station="B", latitude=-21), RECORD.assign(station="C")]
    )
    records = read_saved(network, stations=stations, site={"latitude": -30})
    facts = records.table.groupby("station")[["latitude", "elevation_m"]].first().fillna(0)
    assert facts.to_numpy().tolist() == [[-12.4, 30], [-21, 0], [-30, 0]]
    assert "C: not in the table of stations" in records.notes


@pytest.mark.parametrize(
    ("stations", "message"),
    [
        ("station,latitude\n014015,131\n", "line 2: latitude must be from -90 to 90"),
        ("station,latitude\n014015,1\n014015,2\n", "line 3 gives 014015 a second latitude"),
        ("station,north\n014015,1\n", "needs a column called station, and any of latitude"),
    ],
)
def test_a_faulty_table_of_stations_is_refused(stations, message, save, read_saved):
    with pytest.raises(RecordError, match=re.escape(message)):
        read_saved(RECORD, stations=save(stations, "stations.csv"))


def test_a_station_may_have_donors_and_no_other_fact(save, read_saved):
    stations = save("station,donors,latitude\nElm,Oak\nOak,,\n", "stations.csv")
    assert read_saved(RECORD.assign(station="Elm"), stations=stations).table.donors[0] == "Oak"


@pytest.mark.parametrize("spelling", ["%Y-%m", "%F"])
@pytest.mark.parametrize(
    ("sums", "facts"),
    [
        ([22, 14, 12, 19], {}),
        ([9, 6, 7, 10], {"tmax_c": 3}),
        ([9, 6, 7, 10], {"latitude": 60}),
        ([5, 4, 4, 5, 6, 6, 9, 30, 60, 40], {}),
    ],
)
def test_small_monthly_sums_are_not_taken_for_daily_means(sums, facts, spelling, read_saved):
    dates = pd.date_range("1994-11", periods=len(sums), freq="ME").strftime(spelling)
    months = pd.DataFrame({"date": dates, "pan_mm": sums, **facts})
    with pytest.raises(RecordError, match=r"record.csv.*total from 199.*--unit pan_mm=mm/month"):
        read_saved(months)
    table = read_saved(months, units={"pan_mm": "mm/month"}).table
    assert table.pan_mm[0] == pytest.approx(sums[0] / 30)


def test_a_deserts_monthly_means_pass_and_sums_of_rain_do_not(read_saved):
    dates = pd.period_range("1994-06", periods=4, freq="M")
    months = pd.DataFrame({"date": dates, "pan_mm": [17, 19, 18, 14], "tmax_c": 43})
    assert read_saved(months).table.pan_mm.tolist() == [17, 19, 18, 14]
    with pytest.raises(RecordError, match="--unit rain_mm=mm/month"):
        read_saved(months.assign(rain_mm=[40, 12, 70, 25]))


def test_inches_in_pan_mm_stop_if_the_air_is_dry_unless_they_are_a_slip(read_saved):
    def in_inches(first, last):
        return LONG.assign(
            pan_mm=LONG.pan_mm.mask(LONG.date.between(first, last), LONG.pan_mm / 25.4)
        )

    for record in (
        in_inches("2010", "2020"),
        in_inches("2010", "2020")[:60],
        in_inches("2012", "2014"),
    ):
        with pytest.raises(RecordError, match=r"looks like inches.*--unit pan_mm=in"):
            read_saved(record)
    slip = in_inches("2012-01-01", "2012-01-31")
    np.testing.assert_allclose(read_saved(slip).table.pan_mm, slip.pan_mm)
    cold = daily(400, tmax_c=(5, 14), tmin_c=(-4, 4), pan_mm=(0, 0.6))
    assert read_saved(cold).table.pan_mm.equals(cold.pan_mm)


def test_a_high_wind_stops_only_if_the_pan_denies_it(read_saved):
    windy = daily(90, tmax_c=(26, 32), tmin_c=(12, 16), wind_ms=(7, 15), pan_mm=(4, 7))
    with pytest.raises(RecordError, match=r"wind_ms is very high.*--unit wind_ms=km/h"):
        read_saved(windy)
    assert "very high" not in " ".join(read_saved(windy, units={"wind_ms": "km/h"}).notes)
    for record in windy.assign(pan_mm=2 * windy.pan_mm), windy.drop(columns="tmin_c"):
        assert "very high" in " ".join(read_saved(record).notes)


def test_more_donors_than_are_used_are_refused(save, read_saved):
    names = [f"S{i}" for i in range(33)]
    stations = save(f"station,donors\n014015,{';'.join(names[:32])}\n", "stations.csv")
    assert read_saved(RECORD, stations=stations).table.donors[0].count(";") == 31
    stations = save(f"station,donors\n014015,{';'.join(names)}\n", "stations.csv")
    with pytest.raises(RecordError, match=r"stations.csv line 2: donors names 33 .* limit is 32"):
        read_saved(RECORD, stations=stations)
    with pytest.raises(RecordError, match="donors names 33"):
        read_saved(RECORD.assign(donors=";".join(names)))
