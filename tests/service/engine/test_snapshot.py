"""Snapshots, including one that every later version must open."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from service.engine import snapshot
from service.engine.snapshot import SnapshotError
from service.engine.station import ChannelLimitError, Station
from service.model.settings import Settings
from service.record.reading import MAX_EXTRAS
from tests.support.engine import readings, record, run

FORMAT_1 = Path(__file__).with_name("format-1.snapshot")


@pytest.fixture(scope="module")
def saved(table):
    station = Station()
    station.process(readings(table))
    return station.to_bytes()


def test_a_stored_snapshot_opens_whole():
    """It holds three synthetic arid years, whose last 200 days read a quarter too high."""
    station = Station.from_bytes(FORMAT_1.read_bytes())
    status = station.status()
    assert (status.last_day, status.overall.days, status.rules) == (20088, 1096, 13)
    assert (status.overall.rmse_mm, status.shift_pct) == pytest.approx((0.4496, 23.8), abs=1e-3)
    assert "x_gust_ms" in station.rules()[-1]
    weather = {"tmax_c": 37, "tmin_c": 22, "rh_pct": 25, "wind_ms": 4, "sunshine_h": 11}
    day = run([{"date": "2025-01-01", "rain_mm": 0, **weather}], station=station).iloc[-1]
    assert day.pan_mm == pytest.approx(16.061, rel=0.03)
    assert day["flags"] == ["shifted"]


def test_any_damage_is_refused(saved):
    flipped = (
        saved[:i] + bytes([saved[i] ^ 1]) + saved[i + 1 :] for i in range(20, len(saved), 97)
    )
    for data in [b"", b"PANFILL", b"{}", saved[:-1], saved[:100], *flipped]:
        with pytest.raises(SnapshotError, match=r"damaged.*new --prefix"):
            Station.from_bytes(data)


def test_a_newer_format_asks_for_an_upgrade(saved):
    with pytest.raises(SnapshotError, match="upgrade panfill"):
        Station.from_bytes(saved[:7] + bytes([snapshot.VERSION + 1]) + saved[8:])


def test_other_settings_are_named(saved):
    with pytest.raises(SnapshotError, match=r"run with --max-rules 32 --dthr 0\.1"):
        Station.from_bytes(saved, Settings(max_rules=8))


def test_the_state_is_small_and_stops_growing():
    table, station = record(years=100, climate="arid"), Station()
    station.process(readings(table[: 5 * 365]))
    young = len(station.to_bytes())
    station.process(readings(table[5 * 365 :]))
    assert len(station.to_bytes()) < min(1.2 * young, 24_000)


def test_too_many_channels_change_nothing(table):
    rng = np.random.default_rng(0)
    extras = pd.DataFrame(rng.random((len(table), MAX_EXTRAS))).add_prefix("x_")
    station = Station()
    station.process(readings(table.join(extras)[:-1]))
    before = station.to_bytes()
    assert len(before) < 64_000
    with pytest.raises(ChannelLimitError, match="x_more"):
        station.process(readings(table[-1:].assign(x_more=1)))
    assert station.to_bytes() == before
