"""Dates, numbers and units."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from service.files.notes import RecordError
from service.files.units import find_unit

DAYS = pd.date_range("2019-01-28", periods=20)


def dated(texts):
    return pd.DataFrame({"date": list(texts), "pan_mm": 4.0})


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y/%m/%d", "%Y%m%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y"),
        *("%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%Y-%b-%d"),
        *("%d%m%Y", "%m%d%Y"),
        *("%Y-%m-%d 09:00", "%Y-%m-%dT23:00:00-08:00", "%m/%d/%Y 9:00 AM", " %Y-%m-%d "),
    ],
)
def test_the_usual_spellings_of_a_date(spelling, read_saved):
    record = dated(DAYS.strftime(spelling)).assign(pan_mm=[4] + [None] * 19)
    assert read_saved(record).table.date.tolist() == DAYS.tolist()


def test_spreadsheet_day_numbers_and_mixed_spellings(read_saved):
    table = read_saved(dated(["43466", "2019-01-2", "3rd Jan 2019", "14/01/2019"])).table
    assert table.date.dt.strftime("%F").tolist() == [f"2019-01-{day:02}" for day in (1, 2, 3, 14)]


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    start=st.dates(date(1900, 1, 1), date(2020, 1, 1)),
    days=st.integers(1, 20),
    spelling=st.sampled_from(["%d/%m/%Y", "%m/%d/%Y"]),
)
def test_day_and_month_are_right_or_the_order_is_asked_for(start, days, spelling, read_saved):
    dates = pd.date_range(start, periods=days)
    record = dated(dates.strftime(spelling))
    if dates.day.max() <= 12 and (dates.day != dates.month).any():
        with pytest.raises(RecordError, match=r"line \d+ has .* either way round.*--date-order"):
            read_saved(record)
        order = "dmy" if spelling.startswith("%d") else "mdy"
        assert read_saved(record, date_order=order).table.date.tolist() == dates.tolist()
    else:
        assert read_saved(record).table.date.tolist() == dates.tolist()


@pytest.mark.parametrize(("spelling", "order"), [("%y%m%d", "ymd"), ("%d%m%y", "dmy")])
def test_dates_of_six_digits(spelling, order, read_saved):
    for texts in DAYS.strftime(spelling), DAYS.strftime(spelling).astype(int):
        assert read_saved(dated(texts), date_order=order).table.date.tolist() == DAYS.tolist()


def test_a_row_that_was_commented_out_is_left_out(read_saved):
    records = read_saved(dated(["2019-01-01", "# 2019-01-02", "2019-01-03"]))
    assert records.table.date.dt.day.tolist() == [1, 3]
    assert records.notes[0].endswith("left out 1 row without a date: line 3")


def half_swapped(day):
    return day.strftime("%d/%m/%Y" if day.day > 12 else "%Y-%d-%m")


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["13/01/2019", "01/14/2019"], "line 2 .* day first, but line 3 .* month first"),
        (DAYS.strftime("%y-%m-%d"), "year could be first or last"),
        (DAYS.strftime("%y%m%d"), "year could be first or last"),
        (map(half_swapped, DAYS), "swapped day and month"),
        (["soon"] * 3, "3 rows without a date: in column 'date', line 2 has 'soon'"),
    ],
)
def test_dates_that_cannot_be_trusted_stop_the_reading(texts, message, read_saved):
    with pytest.raises(RecordError, match=message):
        read_saved(dated(texts))


@pytest.mark.parametrize(
    "parts",
    [
        {"Year": DAYS.year, "Month": DAYS.month, "Day": DAYS.day},
        {"Year": DAYS.year * 1.0, "Month": DAYS.strftime("%b"), "Day": DAYS.day},
        {"Year": DAYS.year, "Day of year": DAYS.day_of_year},
    ],
)
def test_a_date_in_separate_columns(parts, read_saved):
    assert read_saved(pd.DataFrame(parts).assign(pan_mm=4)).table.date.tolist() == DAYS.tolist()


def test_a_day_that_does_not_exist_does_not_spill_into_the_next_month(read_saved):
    records = read_saved("year,month,day,pan_mm\n2019,2,28,4\n2019,2,29,5\n2018,13,1,6\n")
    assert records.table.pan_mm.tolist() == [4]
    assert any("2 rows without a date: lines 3, 4" in note for note in records.notes)


def column(read_saved, name, cells, **said):
    record = dated(DAYS[: len(cells)]).assign(**{name: cells})
    return read_saved(record, trust_units=True, **said).table[name].tolist()


@pytest.mark.parametrize(
    "cell", ["", "NA", "n/a", "NaN", "null", "-", "--", "M", "*", "#N/A", "-9999", "-99.9", "999.9"]
)
def test_the_usual_spellings_of_missing(cell, read_saved):
    assert np.array_equal(column(read_saved, "pan_mm", ["1", cell]), [1, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    ("name", "cells", "said", "values"),
    [
        ("pan_mm", ["1", "frozen", "-8.0"], {"missing": ["Frozen", -8]}, [1, np.nan, np.nan]),
        ("pan_mm", ["1e20", "1e20"], {"missing": ["1e20"]}, [np.nan, np.nan]),
        ("pan_mm", ["133.9", "-2", "4 mm", "4 in"], {}, [133.9, -2, 4, np.nan]),
        ("pan_mm", ["4.125", "4.375", "4.5", "4,5"], {}, [4.125, 4.375, 4.5, 4.5]),
        ("tmin_c", ["\N{MINUS SIGN}3,5", "+2", "1,5E+1"], {}, [-3.5, 2, 15]),
        ("rain_mm", ["T", "trace", "2"], {}, [0, 0, 2]),
        ("wind_ms", ["Calm", "2"], {}, [0, 2]),
        ("x_hpa", ["999.9", "1,013.5", "1,013"], {}, [999.9, 1013.5, 1013]),
        ("x_hpa", ["999,9", "1.013,5", "1 013,5"], {}, [999.9, 1013.5, 1013.5]),
        ("x_hpa", ["998", "1,013"], {"decimal": "point"}, [998, 1013]),
        ("longitude", ["-99", "-999"], {}, [-99, np.nan]),
        ("tmin_c", ["-99", "-999", "999"], {"units": {"tmin_c": "tenths"}}, [-9.9, np.nan, np.nan]),
        ("tmin_c", ["-99", "50"], {"units": {"tmin_c": "F"}}, [np.nan, 10]),
        ("rain_mm", ["999", "9999", "-99"], {"units": {"rain_mm": "0.1"}}, [99.9, np.nan, np.nan]),
        ("rain_mm", ["999", "5"], {"units": {"rain_mm": "0.1"}, "missing": [999]}, [np.nan, 0.5]),
        ("latitude", ["95", "12"], {}, [np.nan, 12]),
        ("pan_days", ["3", "0", "2.5", "400"], {}, [3, np.nan, np.nan, np.nan]),
        ("pan_serviced", ["True", "no", "1", "7"], {}, [1, 0, 1, np.nan]),
    ],
)
def test_numbers_as_people_write_them(name, cells, said, values, read_saved):
    assert np.array_equal(column(read_saved, name, cells, **said), values, equal_nan=True)


def test_a_usual_code_that_is_kept_as_a_value_is_pointed_out(read_saved):
    notes = read_saved("date,pan_mm,x_soil\n2019-01-01,4,-99\n").notes
    assert any("-99 as a value of x_soil; if it is a code, add --missing=-99" in n for n in notes)


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_the_decimal_mark_is_that_of_the_file(mark, other, save, read_saved):
    text = f"date;pan_mm;Rs;elevation_m\n2019-01-01;4{mark}5;1{other}427;1{other}594\n"
    text += f"2019-01-02;4;987;1{other}594\n"
    said = {"columns": {"solar_mj_m2": "Rs"}, "units": {"solar_mj_m2": "J/cm2"}}
    table = read_saved(text, **said).table
    assert table.iloc[0, 2:].to_dict() == {"solar_mj_m2": 14.27, "pan_mm": 4.5, "elevation_m": 1594}
    with pytest.raises(RecordError, match=r"line 2 has '1.(427|594)'.*--decimal"):
        read_saved(text.replace(f"4{mark}5", "4"), **said)
    stations = save(f"station;latitude;elevation\n014015;-12{mark}4;1{other}594\n", "stations.csv")
    assert (
        read_saved(dated(DAYS).assign(station="014015"), stations=stations).table.elevation_m[0]
        == 1594
    )


@pytest.mark.parametrize(
    ("start", "spelling", "order"),
    [
        *(("2019-12-25", "%y%j", None), ("1998-01-01", "%y%j", None), ("2005-01-01", "%y%j", None)),
        *(
            ("2020-01-01", "%y%j", "yyddd"),
            ("2020-01-01", "%Y%j", None),
            ("2020-01-01", "%Y-%j", None),
        ),
    ],
)
def test_a_year_and_its_day(start, spelling, order, read_saved):
    days = pd.date_range(start, periods=20)
    table = read_saved(dated(days.strftime(spelling)), date_order=order).table
    assert table.date.tolist() == days.tolist()


def test_numbers_that_could_be_either_kind_of_date_are_asked_about(read_saved):
    record = dated(range(20001, 20011))
    with pytest.raises(RecordError, match=r"line 2 has '20001'.*--date-order yyddd or serial"):
        read_saved(record)
    assert read_saved(record, date_order="serial").table.date[0] == pd.Timestamp("1954-10-04")


@pytest.mark.parametrize(
    ("name", "header", "value"),
    [
        *(("wind_ms", each, 10) for each in ("Wind km/h 10m", "wind_km_h", "U [km h-1] at 2 m")),
        *(("wind_ms", each, 36) for each in ("Wind 10m", "WS_ms_Avg", "U (m s-1)")),
        *(("rain_mm", each, 36) for each in ("Rain in mm", "Rain in 24h", "Rain (mm/day) gauge 1")),
        *(("rain_mm", each, 3.6) for each in ("Rain 0.1 mm", "Rain (1/10 mm)", "RR tenths of mm")),
        ("wind_ms", "Wind in miles per hour", 16.09344),
        ("tmax_c", "Temp °F max", 2.222222),
    ],
)
def test_a_unit_anywhere_in_a_header(name, header, value, read_saved):
    record = dated(DAYS[:1].date).assign(**{header: 36})
    assert read_saved(record, columns={name: header}).table[name][0] == value


def test_a_header_gives_the_winds_height_and_an_unknown_unit_is_asked_about(read_saved):
    record = dated(DAYS[:1].date).assign(**{"Wind km/h 10m": 36, "Wind (ft/s)": 4})
    assert read_saved(record, columns={"wind_ms": "Wind km/h 10m"}).table.wind_height_m[0] == 10
    with pytest.raises(RecordError, match="Add --unit wind_ms=UNIT"):
        read_saved(record, columns={"wind_ms": "Wind (ft/s)"})


def test_a_column_of_words_is_refused(read_saved):
    with pytest.raises(RecordError, match="'wind_ms' does not hold numbers: line 2 has 'NNW'"):
        column(read_saved, "wind_ms", ["NNW", "S"])


@pytest.mark.parametrize(
    ("name", "unit", "value", "converted"),
    [
        ("tmax_c", "°F", 98.6, 37),
        ("tmax_c", "tenths of degrees F", 500, 10),
        ("tmin_c", "K", 273.15, 0),
        ("pan_mm", "inches", 0.25, 6.35),
        ("pan_mm", "0.01 in", 25, 6.35),
        ("pan_mm", "tenths", 43, 4.3),
        ("rh_pct", "fraction", 0.55, 55),
        ("wind_ms", "km/h", 36, 10),
        ("wind_ms", "knots", 10, 5.144444),
        ("wind_ms", "mph", 10, 4.4704),
        ("wind_ms", "km/day", 172.8, 2),
        ("wind_ms", "miles/day", 240, 4.4704),
        ("solar_mj_m2", "W/m²", 250, 21.6),
        ("solar_mj_m2", "langleys", 500, 20.92),
        ("sunshine_h", "min", 90, 1.5),
        ("vapour_kpa", "mbar", 14, 1.4),
        ("elevation_m", "ft", 100, 30.48),
    ],
)
def test_units_convert_to_the_exact_number(name, unit, value, converted):
    assert find_unit(name, unit).convert(np.array([value], float))[0] == converted


def test_one_slip_does_not_settle_the_decimal_mark(read_saved):
    solar = ["14.5", *(f"1.{400 + day}" for day in range(39))]
    rows = dated(pd.date_range("2019-01-01", periods=40)).assign(pan_mm=4.5, solar_mj_m2=solar)
    text = rows.to_csv(index=False, sep=";", decimal=",")
    assert read_saved(text, units={"solar_mj_m2": "J/cm2"}).table.solar_mj_m2[1] == 14


def test_a_pan_with_three_decimals_is_not_thousands(read_saved):
    table = read_saved("date;tmax_c;pan_mm\n2019-01-01;30,5;5.400\n2019-01-02;31,5;6.250\n").table
    assert table.pan_mm.tolist() == [5.4, 6.25]


def test_decimal_commas_between_spaces(read_saved):
    table = read_saved("date tmax_c pan_mm\n2019-01-01 30,5 5,4\n2019-01-02 31,5 6,2\n").table
    assert table.pan_mm.tolist() == [5.4, 6.2]


def test_texts_that_could_be_thousands_are_refused_outside_csv(read_saved):
    line = '{"date": "2019-01-01", "pan_mm": "4,5", "elevation_m": "1.594"}'
    with pytest.raises(RecordError, match="--decimal"):
        read_saved(line, name="a.jsonl")


@pytest.mark.parametrize(
    ("header", "wind_ms"),
    [
        *((header, 2.5) for header in ("WindKmh", "km/h wind", "Wind.km.h", "Wind [km.h-1]")),
        *(("Wind-km/h-10m", 2.5), ("WindSpeedMPH", 4.02336), ("Viento nudos", 4.63)),
    ],
)
def test_a_unit_however_it_is_joined_to_the_name(header, wind_ms, read_saved):
    table = read_saved(f"date,pan_mm,{header}\n2019-01-01,4,9\n", columns={"wind_ms": header}).table
    assert table.wind_ms[0] == wind_ms


@pytest.mark.parametrize(("header", "rain_mm"), [("RainIn", 25.4), ("Lluvia (mm/día)", 1)])
def test_a_depth_in_a_name(header, rain_mm, read_saved):
    table = read_saved(f"date,pan_mm,{header}\n2019-01-01,4,1\n", columns={"rain_mm": header}).table
    assert table.rain_mm[0] == rain_mm


def test_a_name_that_says_times_ten_needs_a_unit(read_saved):
    with pytest.raises(RecordError, match="--unit rain_mm"):
        read_saved("date,pan_mm,mm x10\n2019-01-01,4,1\n", columns={"rain_mm": "mm x10"})


@pytest.mark.parametrize("start", ["2000-01-01", "2019-12-01"])
def test_years_and_days_above_a_footer(start, read_saved):
    days = pd.date_range(start, periods=60)
    table = read_saved(dated([*days.strftime("%y%j"), "99999"])).table
    assert table.date.tolist() == days.tolist()


@pytest.mark.parametrize("mark", ["*", "?"])
def test_a_mark_that_is_a_wild_card_stands_for_itself(mark, read_saved):
    rows = dated(DAYS[:3]).assign(flag=["Y", mark, ""])
    table = read_saved(rows, drop={"pan_mm": {"flag": [mark]}}).table
    assert table.pan_mm.isna().tolist() == [False, True, False]
