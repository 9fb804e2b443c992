"""Borrowing from neighbours, and keeping a network filled as its records change."""

import datetime as dt

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from service.model.settings import Settings
from service.network.donors import candidates
from service.network.fill import Network, fill_network
from service.record.days import Site
from service.record.estimate import Source
from tests.support.final import (
    WEATHER,
    filled,
    neighbour,
    records,
    rmse,
    same_bytes,
    total_error,
    without,
)
from tests.support.pans import changed, record

OUTAGE = np.arange(880, 940)


@pytest.fixture(scope="module")
def table():
    return record(years=3).assign(longitude=10.0)


@pytest.fixture(scope="module")
def down(table):
    return without(table, OUTAGE, "pan_mm", *WEATHER)


def width(station):
    return np.mean((station.rows["pan_upper_mm"] - station.rows["pan_lower_mm"])[OUTAGE])


@pytest.mark.parametrize("lacks", [[], ["pan_mm"], WEATHER])
def test_an_outage_is_filled_from_a_biased_neighbour(table, down, lacks):
    alone = filled(down)
    helped = filled(down, b=without(neighbour(table, 1), slice(None), *lacks))
    assert (alone.donors, helped.donors) == ((), ("b",))
    assert set(alone.rows["source"][OUTAGE]) == {Source.SEASONAL}
    assert set(helped.rows["source"][OUTAGE]) == {Source.NEIGHBOURS}
    if lacks is not WEATHER:
        assert rmse(helped, table, OUTAGE) < 0.7 * rmse(alone, table, OUTAGE)
        assert abs(total_error(helped, table, OUTAGE)) < 0.03
        assert width(alone) > width(helped)


def test_days_on_which_the_donor_is_down_too_are_seasonal_and_as_unsure(table, down):
    both = filled(down, b=without(neighbour(table, 1), OUTAGE, "pan_mm", *WEATHER))
    assert set(both.rows["source"][OUTAGE]) == {Source.SEASONAL}
    assert width(both) == pytest.approx(width(filled(down)), rel=0.2)


def test_a_neighbour_that_adds_nothing_changes_nothing(table, down):
    useful = neighbour(table, 1)
    unrelated = record(years=3, seed=7).assign(latitude=table.latitude, longitude=10.01)
    assert same_bytes(filled(down, c=unrelated), filled(down))
    copy = useful.assign(longitude=useful.longitude + 0.1)
    assert same_bytes(filled(down, b=useful, c=unrelated, d=copy), filled(down, b=useful))


@pytest.mark.parametrize("n_donors", [1, 3])
def test_a_donors_leak_does_not_spread(table, down, n_donors):
    donors = {name: neighbour(table, seed) for seed, name in enumerate("bcd"[:n_donors])}
    sound = total_error(filled(down, **donors), table, OUTAGE)
    leak = np.arange(860, 1000)
    donors["b"] = changed(donors["b"], leak, pan_mm=donors["b"].pan_mm[leak] * 1.5)
    assert total_error(filled(down, **donors), table, OUTAGE) == pytest.approx(sound, abs=0.015)


def test_a_donors_faulty_thermometer_is_outvoted(table, down):
    donors = {name: neighbour(table, seed) for seed, name in enumerate("bcd")}
    donors["b"] = changed(donors["b"], OUTAGE, tmax_c=donors["b"].tmax_c[OUTAGE] + 6)
    tmax_c = filled(down, **donors).weather["tmax_c"]
    assert abs(np.mean(tmax_c[OUTAGE] - table.tmax_c[OUTAGE])) < 1


def test_named_donors_need_no_coordinates_and_replace_the_nearest(table, down):
    grid = neighbour(table, 2).drop(columns=["pan_mm", "longitude"])
    station = filled(down.assign(donors="grid;absent;a"), b=neighbour(table, 1), grid=grid)
    assert station.donors == ("grid",)
    assert rmse(station, table, OUTAGE) < 0.7 * rmse(filled(down), table, OUTAGE)


def test_a_pan_without_any_weather_takes_its_neighbours(table, down):
    pan_only, donor = without(down, slice(None), *WEATHER), neighbour(table, 1)
    station = filled(pan_only, b=donor.drop(columns="pan_mm"))
    assert station.donors == ("b",)
    assert rmse(station, table, OUTAGE) < 0.7 * rmse(filled(pan_only), table, OUTAGE)


def test_candidates_are_the_nearest_within_reach_also_across_the_date_line():
    sites = {"a": Site(0, 179.9), "b": Site(0, -179.9), "c": Site(1, 179.9), "far": Site(5, 179.9)}
    found = candidates(sites | {"nowhere": Site()}, {})
    assert found == {"a": ("b", "c"), "b": ("a", "c"), "c": ("a", "b"), "far": (), "nowhere": ()}


def test_neither_threads_nor_the_order_of_stations_change_a_byte(table, down):
    network = records(a=down, b=neighbour(table, 1), c=neighbour(table, 2))
    with threadpool_limits(4):
        backwards = list(fill_network(dict(reversed(network.items())), Settings()))
    assert all(map(same_bytes, fill_network(network, Settings()), backwards))


def test_a_network_refills_only_what_a_change_affects_and_equals_a_fresh_fill(table, down):
    far = record(years=1, seed=3).assign(longitude=60.0)
    unrelated = record(years=3, seed=7).assign(latitude=table.latitude, longitude=10.01)
    tomorrow = {"far": far.date.max().date() + dt.timedelta(1)}
    network, current = Network(Settings()), {}
    for changes, through, refilled in [
        (records(a=down, far=far), None, ["a", "far"]),
        (records(b=neighbour(table, 1)), None, ["a", "b"]),
        (records(u=unrelated), None, ["u"]),
        (records(b=neighbour(table, 2)), None, ["a", "b"]),
        ({}, tomorrow, ["far"]),
        ({"b": None}, tomorrow, ["a", "b"]),
        ({}, tomorrow, []),
    ]:
        assert network.update(changes, through) == refilled
        current = {name: each for name, each in (current | changes).items() if each is not None}
        fresh = {each.name: each for each in fill_network(current, Settings(), through=through)}
        assert fresh.keys() == network.filled.keys()
        assert all(same_bytes(each, network.filled[name]) for name, each in fresh.items())
