"""Bounds that the fills must keep on real records. docs/accuracy.md has the figures themselves."""

import json
import subprocess
import sys

import pytest

from benchmarks.accuracy import Trials
from benchmarks.hiding import load
from service.model.settings import Settings
from tests.support.kafka import PANFILL

pytestmark = pytest.mark.xdist_group("accuracy")


@pytest.fixture(scope="module")
def networks(data):
    names = ("australia", "india", "usa", "colima")
    return {name: Trials(load(data / name), Settings()) for name in names}


@pytest.mark.parametrize(
    ("network", "trial", "rmse_mm", "total_pct"),
    [
        ("australia", "daily", 1.21, None),
        ("india", "daily", 0.78, None),
        ("usa", "daily", 1.65, None),
        ("colima", "daily", 1.155, None),
        ("australia", "winter", 0.955, 3.5),
        ("australia", "retired", 1.32, 4.5),
    ],
)
def test_fills_are_accurate_and_their_intervals_hold(networks, network, trial, rmse_mm, total_pct):
    scores = getattr(networks[network], trial)()
    assert scores["RMSE, mm"] < rmse_mm
    assert 87 < scores["coverage, %"] < 94
    if total_pct:
        assert scores["error of the total, %"] < total_pct


def test_unmarked_totals_keep_their_sums(networks):
    assert networks["australia"].totals()["sums kept, %"] > 99


def test_steps_are_caught_soon_with_few_other_alarms(networks):
    scores = networks["australia"].drift()
    assert scores["median delay, readings"] <= 25
    assert scores["alarms a year, untouched"] <= 0.2


def test_spells_are_adjusted_and_the_rest_is_left_alone(networks):
    scores = networks["australia"].spell()
    assert scores["error of its adjusted total, %"] < 5
    assert scores["untouched record moved by, %"] < 0.7


def test_an_outside_scorer_finds_the_command_honest_and_accurate(data):
    scorer = data.parent / "check" / "score.py"
    if not scorer.exists():
        pytest.skip(f"no scorer at {scorer}")
    honest, gaps = (
        json.loads(subprocess.check_output([sys.executable, scorer, trial, "--command", PANFILL]))
        for trial in ("honest", "gaps")
    )
    assert set(honest.values()) == {0}
    assert gaps["rmse"] < 1.205
