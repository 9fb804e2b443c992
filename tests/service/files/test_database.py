"""The database writer, on SQLite and on a real PostgreSQL."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sql

from service.files.atomic import OutputError
from service.files.database import Database
from tests.support.kafka import free_port
from tests.support.postgres import PASSWORD

AWKWARD = 'O\'Hara\t%s :x \\N "Çeşme"); DROP TABLE panfill_days;--'


def days(station, first, *pan_mm):
    dates = pd.date_range(first, periods=len(pan_mm))
    return pd.DataFrame({"station": station, "date": dates, "pan_mm": np.array(pan_mm, float)})


def sums(days):
    months = days.groupby(["station", days["date"].dt.to_period("M")])["pan_mm"]
    table = months.agg(pan_mm="sum", days="size").reset_index()
    month = table.pop("date").dt
    return table.assign(
        period="month",
        start=month.start_time,
        end=month.end_time.dt.normalize(),
        complete=table["days"] == month.days_in_month,
    )


def spells(*rows):
    table = pd.DataFrame(rows, columns=["station", "from", "to"]).assign(kind="spell")
    return table.astype({"station": "string", "kind": "string", "from": "M8[s]", "to": "M8[s]"})


class Client:
    def __init__(self, url):
        self.database = Database(url, PASSWORD)

    def write(self, *stations, spell_rows=()):
        table = pd.concat(stations, ignore_index=True)
        return +self.database.write(table, sums(table), spells(*spell_rows))

    def run(self, statement):
        with sql.create_engine(self.database.url, poolclass=sql.NullPool).begin() as connection:
            result = connection.execute(sql.text(statement))
            rows = result.all() if result.returns_rows else []
        return sorted(tuple(str(c) if isinstance(c, date) else c for c in row) for row in rows)


@pytest.fixture
def client(database_url):
    return Client(database_url)


def test_names_stay_text_and_no_value_is_null(client):
    client.write(days(AWKWARD, "2024-01-31", 4.25, np.nan))
    assert client.run("SELECT * FROM panfill_days") == [
        (AWKWARD, "2024-01-31", 4.25),
        (AWKWARD, "2024-02-01", None),
    ]
    assert client.write(days(AWKWARD, "2024-01-31", 4.25, np.nan)) == {}


def test_only_what_differs_is_written_and_the_users_own_column_stays(client):
    client.write(days("a", "2024-01-01", 1, 2, 3))
    client.run("ALTER TABLE panfill_days ADD remark text")
    client.run("UPDATE panfill_days SET remark = 'mine'")
    client.run("UPDATE panfill_days SET pan_mm = 99 WHERE date = '2024-01-01'")
    assert client.write(days("a", "2024-01-01", 1, 2, 5, 4)) == {"added": 1, "changed": 2 + 1}
    assert client.run("SELECT pan_mm, remark FROM panfill_days") == [
        (1, "mine"),
        (2, "mine"),
        (4, None),
        (5, "mine"),
    ]


def test_rows_are_deleted_only_within_the_stations_and_span_written(client):
    old = [("a", "2024-01-02", "2024-01-05"), ("a", "2024-01-05", "2024-01-06")]
    old += [("b", "2024-01-05", "2024-01-06")]
    client.write(days("a", "2024-01-01", *range(9)), days("b", "2024-01-05", 7), spell_rows=old)
    client.write(days("a", "2024-01-04", 3), days("a", "2024-01-07", 6))
    assert [mm for (mm,) in client.run("SELECT pan_mm FROM panfill_days WHERE station = 'a'")] == [
        *(0, 1, 2, 3, 6, 7, 8)
    ]
    assert client.run("SELECT pan_mm FROM panfill_days WHERE station = 'b'") == [(7,)]
    assert client.run('SELECT station, "from", "to" FROM panfill_spells') == [old[0], old[2]]


def test_part_of_a_month_does_not_replace_the_whole_months_sum(client):
    client.write(days("a", "2024-01-01", *[1] * 31))
    client.write(days("a", "2024-01-31", 1, 2))
    assert client.run("SELECT start, pan_mm FROM panfill_sums") == [
        ("2024-01-01", 31),
        ("2024-02-01", 2),
    ]


def test_a_failure_at_the_last_station_leaves_all_as_it_was(client):
    client.write(days("a", "2024-01-01", 1))
    client.run("CREATE UNIQUE INDEX once ON panfill_days (pan_mm)")
    with pytest.raises(OutputError, match=r"(?i)cannot write to .*unique"):
        client.write(days("a", "2024-01-01", 2), days("b", "2024-01-01", 2))
    assert client.run("SELECT station, pan_mm FROM panfill_days") == [("a", 1)]
    assert client.run("SELECT station, pan_mm FROM panfill_sums") == [("a", 1)]


def test_a_table_gains_the_columns_that_it_lacks(client):
    client.write(days("a", "2024-01-01", 1))
    client.write(days("a", "2024-01-01", 1).assign(rules=7))
    assert client.run("SELECT pan_mm, rules FROM panfill_days") == [(1, 7)]


@pytest.mark.postgres
def test_a_wrong_password_is_refused_without_being_shown(postgres):
    with pytest.raises(OutputError, match="password authentication failed") as refusal:
        Database(postgres().replace("pans@", "pans:hunter2@")).check()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@127.0.0.1:{port}/x", "refused"),
        ("postgresql://me@127.0.0.1:{port}/x?password=hunter2", "refused"),
        ("postgresql://me:a@hunter2@127.0.0.1:{port}/x", "takes a URL"),
        ("postgresql://me:hunter2/x", "takes a URL"),
        ("host=127.0.0.1 password=hunter2", "takes a URL"),
        ("nothing://me:hunter2@127.0.0.1:{port}/x", "driver"),
        ("sqlite://", "name a file"),
        ("sqlite:///{folder}/absent/pans.db", "unable to open"),
    ],
)
def test_a_bad_url_gets_its_cause_and_shows_no_password(url, cause, tmp_path):
    with pytest.raises(OutputError, match=cause) as refusal:
        Database(url.format(port=free_port(), folder=tmp_path)).check()
    assert "hunter2" not in str(refusal.value)
