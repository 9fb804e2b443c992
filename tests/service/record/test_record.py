import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.errors import PanfillError
from service.record import merging, storage
from service.record.days import Action
from service.record.entries import Entries, Kind, unranked
from service.record.estimate import ESTIMATE, Flag, Source
from service.record.reading import MAX_EXTRAS, WEATHER_FIELDS, date_of
from service.record.record import Record
from service.record.tables import readings_table, records_of
from tests.support.messages import record_of, sent
from tests.support.records import made_up_record

DAY = "2020-03-01"
INT64 = st.integers(-(2**63), 2**63 - 1)


def laid_out(record):
    """Every day's facts and weather, by date."""
    parts = []
    for days in record.days():
        weather = pd.DataFrame(days.weather, columns=WEATHER_FIELDS + record.extras)
        dates = [str(date_of(days.first_day + i)) for i in range(len(days.facts))]
        parts.append(pd.DataFrame(days.facts).join(weather).set_axis(dates))
    return pd.concat(parts)


def spans(record):
    return [(str(date_of(first)), str(date_of(last))) for first, last in record.stretches]


def pan(*values, date=DAY, **more):
    return [{"date": date, "pan_mm": value, **more} for value in values]


def edit(action, first=DAY, **more):
    return {"action": action, "from": first, **more}


def winner(claims):
    """The rules of merging in plain words, for one field's (value, kind, at) in the order sent."""
    corrections = [(at, i, value) for i, (value, kind, at) in enumerate(claims) if kind == "fix"]
    old = [value for value, kind, _ in claims if kind == "old" and value is not None]
    plain = [value for value, kind, _ in claims if kind == "new" and value is not None]
    news = [value for value in dict.fromkeys(plain) if value not in old]
    ranked = [*old, *news, *(value for *_, value in sorted(corrections))]
    final = ranked[-1] if ranked else None
    first = next((value for value in ranked if value is not None), None)
    return final, None if first == final else first


claims = st.tuples(
    st.sampled_from([None, 1.0, 2.0, 3.0]),
    st.sampled_from(["old", "new", "new", "fix"]),
    st.integers(1, 3),
)


@given(st.lists(claims, min_size=1, max_size=8), st.data())
def test_any_order_of_arrival_merges_by_the_rules(claims, data):
    messages = [
        {"date": DAY, "pan_mm": value, "tmax_c": 20.0, "correction": kind == "fix"}
        | {"at": f"2020-04-0{at}T00:00:00Z"}
        for value, kind, at in claims
    ]
    arrivals, record, pieces = sent(*messages), Record(), {}
    places = list(range(len(claims)))
    again = data.draw(st.lists(st.sampled_from(places), max_size=5))
    for place in data.draw(st.permutations(places + again)):
        record.add([arrivals[place]], before_upgrade=claims[place][1] == "old")
        pieces |= record.pack()
        record = Record.unpack(pieces)
    found = record.days()[0].facts[["observed_mm", "replaced_mm"]][0].tolist()
    np.testing.assert_array_equal(found, np.array(winner(claims), float))


def test_the_later_value_wins_and_a_resend_changes_nothing():
    record = record_of(*pan(4.0, 5.0))
    record.pack(), record.revised_from()
    record.add(sent(*pan(4.0, 5.0, 4.0)))
    assert (record.revised_from(), record.pack()) == (None, {})
    day = laid_out(record).iloc[0]
    assert (day.observed_mm, day.replaced_mm, day["flags"]) == (5.0, 4.0, Flag.CORRECTED)


def test_a_correction_outlasts_replays_and_can_restore_the_first_value():
    record = record_of(*pan(40.0), *pan(4.0, correction=True), *pan(40.0, 7.0))
    assert laid_out(record).observed_mm.item() == 4.0
    record.add(sent(*pan(40.0, correction=True)))
    assert laid_out(record)[["observed_mm", "flags"]].iloc[0].tolist() == [40.0, 0]


def test_a_null_withdraws_only_in_a_correction_and_only_its_field():
    record = record_of({"date": DAY, "pan_mm": 4.0, "tmax_c": 30.0, "x_a": 1.0}, *pan(None))
    assert laid_out(record).observed_mm.item() == 4.0
    record.add(sent(*pan(None, correction=True, x_a=None)))
    day = laid_out(record).iloc[0]
    assert (np.isnan(day.observed_mm), day.replaced_mm, day.tmax_c) == (True, 4.0, 30.0)
    assert record.extras == ()
    record.add(sent({"date": DAY, "tmax_c": None, "correction": True}))
    assert record.days() == []


def test_among_messages_from_before_the_upgrade_the_last_wins():
    record = Record()
    record.add(sent(*pan(4.0, 5.0, 4.0)), before_upgrade=True)
    record.add(sent(*pan(5.0)))
    assert laid_out(record).observed_mm.item() == 4.0


def test_the_latest_site_holds_throughout_and_a_wind_height_from_its_date():
    record = record_of(
        {"date": "2021-01-02", "latitude": -30.0, "wind_height_m": 2.5, "donors": "B; C"},
        {"date": "2020-12-30", "latitude": 10.0, "elevation_m": 50.0, "wind_height_m": 10.0},
        {"date": "2020-12-29", "donors": "D"},
    )
    assert (record.site.latitude, record.site.elevation_m, record.donors) == (-30, 50, ("B", "C"))
    assert laid_out(record).wind_height_m.tolist() == [10, 10, 10, 10, 2.5]
    assert record.days(record.last_day - 1)[0].facts["wind_height_m"].tolist() == [10, 2.5]


def test_a_month_gives_way_to_days_field_by_field():
    month = {"date": "2020-02", "pan_mm": 5.0, "tmax_c": 30.0, "tmin_c": 10.0}
    days = laid_out(record_of({"date": "2020-02-01", "tmax_c": 33.0, "pan_mm": 7.0}, month))
    assert days.tmax_c.tolist() == [33.0] + [30.0] * 28
    assert days.tmin_c.eq(10).all()
    assert days.monthly.tolist() == [0b10] + [0b11] * 28
    assert days.month_mm.dropna().to_dict() == {"2020-02-29": 145.0}
    assert days.observed_mm.dropna().to_dict() == {"2020-02-01": 7.0}


@pytest.mark.parametrize(
    ("dates", "expected", "n_unconfirmed"),
    [
        ("2010-01-01 2010-01-02 2015-01-03", "2010-01-01 2015-01-03", 0),
        ("2010-01-01 2010-01-02 2015-01-04", "2010-01-01 2010-01-02 2015-01-04 2015-01-04", 0),
        ("2018-01-01 2019-01-01", "2018-01-01 2019-01-01", 0),
        ("2018-01-01 2019-06-01 2019-06-09", "2018-01-01 2018-01-01 2019-06-01 2019-06-09", 1),
        ("1920-01-01 2020-01-01", "1920-01-01 1920-01-01 2020-01-01 2020-01-01", 1),
        ("2018-01 2020-01 2020-02", "2018-01-01 2018-01-31 2020-01-01 2020-02-29", 31),
    ],
)
def test_breaks_and_a_lone_first_row_leave_gaps_empty(dates, expected, n_unconfirmed):
    record = record_of(*({"date": date, "pan_mm": 4.0} for date in dates.split()))
    assert [date for span in spans(record) for date in span] == expected.split()
    assert np.count_nonzero(laid_out(record)["flags"] & Flag.UNCONFIRMED) == n_unconfirmed


def test_a_first_total_brings_its_days():
    record = record_of(*pan(9.0, date="2020-01-02", pan_days=3))
    assert spans(record) == [("2019-12-31", "2020-01-02")]


def test_a_later_edit_outranks_an_earlier_one_and_none_touches_the_reading():
    record = record_of(
        edit("reject", "2020-03-01", to="2020-03-05"),
        edit("set", "2020-03-02", value=1.5),
        edit("clear", "2020-03-03"),
        edit("accept", "2020-03-04"),
        edit("adjust", "2020-03-05", value=1.2, at="2001-01-01T00:00:00Z"),
    )
    assert record.days() == []
    record.add(sent(made_up_record(5, DAY).assign(pan_mm=4.0)))
    days = laid_out(record)
    assert [Action(each).name for each in days.action] == [
        "REJECT",
        "SET",
        "NONE",
        "ACCEPT",
        "REJECT",
    ]
    assert days.edit_value.dropna().to_dict() == {"2020-03-02": 1.5}
    assert days.observed_mm.eq(4).all()
    assert [each.action for each in record.edits] == ["adjust", "reject", "set", "clear", "accept"]


@pytest.mark.parametrize("field", ["wind_ms", "x_gust"])
def test_every_action_applies_to_weather(field):
    edits = [("reject", None), ("accept", None), ("set", 1.0), ("adjust", 2.0), ("adjust", None)]
    record = record_of(
        made_up_record(6, DAY).assign(**{field: 6.0}),
        *(
            edit(action, f"2020-03-0{day}", field=field, value=value)
            for day, (action, value) in enumerate(edits, 1)
        ),
    )
    days = laid_out(record)
    np.testing.assert_array_equal(days[field], [np.nan, 6, 1, 3, np.nan, 6])
    assert (days.accepted > 0).tolist() == [False, True, True, False, False, False]
    assert days["flags"].tolist() == [Flag.EDITED] * 5 + [0]


def test_edits_apply_to_the_facts_of_a_reading_and_of_the_station():
    table = made_up_record(3, DAY).assign(latitude=[-30, -30, 30], elevation_m=9, wind_height_m=10)
    record = record_of(
        table.assign(pan_serviced=[1, 0, 0]),
        edit("reject", "2020-03-03", field="latitude"),
        edit("set", field="elevation_m", value=500),
        edit("set", "2020-03-02", field="wind_height_m", value=3),
        edit("set", field="pan_days", value=2),
        edit("reject", field="pan_serviced"),
    )
    assert (record.site.latitude, record.site.elevation_m) == (-30, 500)
    days = laid_out(record)
    assert days.wind_height_m.tolist() == [10, 10, 3, 10]
    assert days.pan_days.tolist() == [0, 2, 0, 0]
    assert not (days["flags"] & Flag.SERVICED).any()
    record.add(sent(edit("clear", field="elevation_m")))
    assert record.site.elevation_m == 9


def test_an_edit_sent_again_keeps_its_rank_but_a_second_occurrence_is_new():
    record = record_of(*pan(4.0), edit("reject"), edit("clear"), edit("reject", to=DAY))
    assert laid_out(record).action.item() == Action.NONE
    record.add(sent(edit("reject", occurrence=2)))
    assert laid_out(record).action.item() == Action.REJECT


def test_a_carried_fill_stands_until_readings_or_weather_come():
    rows = np.zeros(4, ESTIMATE)
    rows["date"] = np.datetime64(DAY) + np.arange(4)
    rows["observed_mm"], rows["pan_mm"] = [4.0, *[np.nan] * 3], [4.0, 5.0, 6.0, 7.0]
    rows["source"][1:] = Source.ESTIMATED
    news = [{"date": "2020-03-02", "tmax_c": 30.0}, *pan(3.0, date="2020-03-03")]
    record = record_of(*news, {"date": "2020-03-04", "latitude": 3.0})
    record.carry(rows)
    days = laid_out(record)
    np.testing.assert_array_equal(days.carried_mm, [np.nan, np.nan, np.nan, 7.0])
    np.testing.assert_array_equal(days.observed_mm, [4.0, np.nan, 3.0, np.nan])
    record.add(sent(*pan(4.5, correction=True)))
    assert laid_out(record).replaced_mm.dropna().to_dict() == {DAY: 4.0}


@pytest.mark.parametrize("timestamp_ms", [-1, 2**63 - 1])
def test_any_timestamp_can_be_kept(timestamp_ms):
    record = Record()
    messages = sent(*pan(4.0, correction=True), edit("reject"))
    record.add([(message, (timestamp_ms, 0, 0)) for message, _ in messages])
    assert Record.unpack(record.pack()).edits[0].at is not None


def test_a_record_survives_its_pieces_and_its_table():
    month = {"date": "2018-12", "pan_mm": 1 / 3, "donors": "B;C"}
    record = record_of(made_up_record(800).assign(x_a=1.5), month)
    assert records_of(readings_table({"a": record}))["a"] == record
    record.add(sent(*pan(99.0), edit("reject", by="É", reason="a\nb")))
    pieces = record.pack()
    assert len(pieces) == 5
    assert Record.unpack(pieces) == record != record_of(month)
    record.add(sent(*pan(5.0, date="2021-03-11")))
    assert list(record.pack()) == ["2021"]


@given(
    st.lists(
        st.tuples(st.floats() | st.integers(-40_000, 40_000).map(lambda n: n / 10), INT64, INT64),
        min_size=1,
    )
)
def test_a_piece_keeps_every_digit(rows):
    values, timestamps_ms, offsets = map(np.array, zip(*rows, strict=True))
    ranks = unranked(np.arange(len(rows)) - 3, Kind.PLAIN)
    ranks["timestamp_ms"], ranks["offset"] = timestamps_ms, offsets
    entries = Entries(ranks, np.stack([values, values[::-1]], axis=1), ("pan_mm", "x_a"), {})
    np.testing.assert_equal(storage.unpack_entries(storage.pack_entries(entries)), entries)


def test_any_damage_to_a_piece_is_refused():
    ((name, piece),) = record_of(made_up_record(3)).pack().items()
    whole = Record.unpack({name: piece})
    for place in range(len(piece)):
        flipped = piece[:place] + bytes([piece[place] ^ 0x01]) + piece[place + 1 :]
        for damaged in (piece[:place], flipped):
            try:
                assert Record.unpack({name: damaged}) == whole
            except storage.StorageError:
                continue
    with pytest.raises(PanfillError, match="upgrade panfill"):
        Record.unpack({name: b"PANFILL\x03" + piece[8:]})


def test_only_the_message_with_a_channel_too_many_is_refused():
    record = Record()
    messages = [{"date": DAY, f"x_{i}": 1.0} for i in range(MAX_EXTRAS + 1)] + pan(4.0, x_0=1.0)
    assert [index for index, _ in record.add(sent(*messages))] == [MAX_EXTRAS]
    assert (len(record.extras), laid_out(record).observed_mm.item()) == (MAX_EXTRAS, 4.0)


def test_endless_revisions_keep_the_first_and_last_value_in_a_small_piece():
    rng, record = np.random.default_rng(0), Record()
    for _ in range(3):
        values = rng.random(merging.MAX_OUTRANKED // 2).tolist()
        messages = [{"date": DAY, "pan_mm": x, "donors": rng.bytes(250).hex()} for x in values]
        record.add(sent(*pan(50.0), *messages))
        assert len(record.pack()["2020"]) < 200_000
    day = laid_out(record).iloc[0]
    assert (day.observed_mm, day.replaced_mm) == (values[-1], 50.0)
    assert record.donors == (messages[-1]["donors"],)


def test_silent_days_follow_the_last_row():
    record = record_of(*pan(4.0))
    (days,) = record.days(through=(dt.date(2020, 3, 3) - dt.date(1970, 1, 1)).days)
    assert days.facts["flags"].tolist() == [0, Flag.SILENT, Flag.SILENT]
