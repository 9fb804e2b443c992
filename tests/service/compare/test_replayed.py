"""Restoring a River regressor from its log."""

from river import dummy, stats

from service.compare import replayed
from service.compare.replayed import Replayed


def test_a_full_log_forgets_its_oldest_quarter_whether_or_not_it_was_restored(monkeypatch):
    monkeypatch.setattr(replayed, "MAX_READINGS", 8)
    steady, restored = (Replayed(dummy.StatisticRegressor(stats.Mean()), 1) for _ in range(2))
    for reading in range(9):
        for model in (steady, restored):
            model.learn_one({0: 1.0}, reading)
        restored.restore(restored.to_arrays())
    assert steady.predict_one({0: 1.0}) == restored.predict_one({0: 1.0}) == 5  # mean of 2 to 8
    assert len(steady.to_arrays()["log"]) == 7
