"""Naming models, and making a lineup of them."""

import numpy as np
import pytest

from service.compare.lineup import Lineup
from service.compare.registry import MODELS, parse_names, usable_mm
from service.errors import PanfillError


def test_names_are_trimmed_and_counted_once():
    assert parse_names(" anfis, linear,,anfis") == ("anfis", "linear")
    assert parse_names("all") == tuple(MODELS)


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        ("anfis,anfiss", "no model is called 'anfiss'; choose from .*anfis"),
        ("denfis", "name a model"),
        ("", "name a model"),
        ("river:tree.Nothing", "cannot use river:tree.Nothing"),
        ("river:", "cannot use"),
        ("river:..os.system", "cannot use"),
        ("river:tree.HoeffdingTreeClassifier", "not a regressor"),
        ("river:ensemble.BaggingRegressor", "missing 1 required"),
    ],
)
def test_a_bad_lineup_is_refused_with_its_cause(names, complaint):
    with pytest.raises(PanfillError, match=complaint):
        Lineup.parse(names)


def test_a_lineups_key_follows_its_models_and_schedule_but_not_their_order():
    key = Lineup.parse("anfis,linear").key
    assert Lineup.parse("linear,denfis,anfis").key == key
    others = [Lineup.parse("anfis"), Lineup.parse("anfis,linear", 30)]
    others.append(Lineup.parse("anfis,linear", refit_window=500))
    assert len({key, *(lineup.key for lineup in others)}) == 4


def test_estimates_are_floored_at_zero_and_wild_ones_are_dropped():
    usable = usable_mm([-2, 4.12345, 101, -101, np.inf, np.nan])
    np.testing.assert_array_equal(usable, [0, 4.123, np.nan, np.nan, np.nan, np.nan])
