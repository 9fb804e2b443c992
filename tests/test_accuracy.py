"""Bounds that the fills must keep on real records. docs/accuracy.md has the figures themselves."""

import json
import subprocess
import sys

import pytest

from benchmarks.accuracy import Trials, over_seeds
from benchmarks.hiding import load
from tests.support.kafka import PANFILL

pytestmark = pytest.mark.xdist_group("accuracy")


@pytest.fixture(scope="module")
def networks(data):
    return {name: Trials(load(data / name)) for name in ("australia", "india")}


@pytest.mark.parametrize(
    ("network", "trial", "rmse_mm", "total_pct"),
    [
        ("australia", "daily", 1.216, None),
        ("australia", "gaps", 1.275, 4.7),
        ("australia", "winter", 0.99, 5),
        ("australia", "retired", 1.35, 4.4),
        ("india", "daily", 0.84, None),
        ("india", "gaps", 0.92, 4.7),
    ],
)
def test_fills_are_accurate_and_their_intervals_hold(networks, network, trial, rmse_mm, total_pct):
    run = getattr(networks[network], trial)
    scores = over_seeds(run) if trial == "gaps" else run()
    assert scores["RMSE, mm"] < rmse_mm
    assert 88 < scores["coverage, %"] < 93
    if total_pct:
        assert scores["error of totals, %"] < total_pct
    else:
        assert scores["readings replaced, %"] < 0.5


def test_unmarked_totals_keep_their_sums(networks):
    assert networks["australia"].totals(0)["sums kept, %"] > 99


def test_steps_are_caught_soon_with_few_other_alarms(networks):
    scores = over_seeds(networks["australia"].drift)
    assert scores["median delay, readings"] <= 30
    assert scores["caught within 90, %"] >= 85
    assert scores["alarms a year, untouched"] <= 0.3


def test_an_outside_scorer_finds_the_command_honest_and_accurate(data):
    scorer = data.parent / "check" / "score.py"
    if not scorer.exists():
        pytest.skip(f"no scorer at {scorer}")
    honest, daily = (
        json.loads(subprocess.check_output([sys.executable, scorer, trial, "--command", PANFILL]))
        for trial in ("honest", "daily")
    )
    assert set(honest.values()) == {0}
    assert daily["rmse"] < 1.235
