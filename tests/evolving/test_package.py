"""What `evolving` offers, and what importing it costs."""

import subprocess
import sys

import numpy as np
import pytest

import evolving


def test_every_exported_name_can_be_completed_and_imported():
    for name in evolving.__all__:
        assert name in dir(evolving)
        assert getattr(evolving, name).__name__ == name


def test_batch_learners_take_scikit_learns_keywords():
    x = np.arange(20.0)[:, None]
    assert evolving.M5Tree().fit(X=x, y=2 * x[:, 0]).score(X=x, y=2 * x[:, 0]) > 0.9
    assert evolving.GRNN().fit(x, x[:, 0]).predict(X=x).shape == (20,)


def test_denfis_asks_for_a_data_frame_in_place_of_an_array():
    with pytest.raises(TypeError, match="must be a data frame"):
        evolving.DENFIS().learn_many(np.ones((2, 2)), [1, 2])
    with pytest.raises(TypeError, match="must be a data frame"):
        evolving.DENFIS().predict_many(np.ones((2, 2)))


def test_only_denfis_waits_for_its_compiled_code_and_only_once():
    evolving.DENFIS()
    code = """
import sys, evolving, service.compare.registry
evolving.ANFIS(), evolving.Retrained(evolving.MARS())
assert "evolving.online.steps" not in sys.modules
from numba.core import event
with event.install_recorder("numba:run_pass") as compiling:
    evolving.DENFIS().learn_one({"x": 1.0}, 2.0)
assert not compiling.buffer
"""
    subprocess.run([sys.executable, "-c", code], check=True)
