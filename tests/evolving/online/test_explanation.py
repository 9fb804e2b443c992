"""The text must be enough to work a prediction out by hand."""

import doctest
import re

import numpy as np
import pytest

from evolving import DENFIS
from evolving.online import denfis, ecm


@pytest.fixture(scope="module", params=[{}, {"dthr": 0.1}], ids=["default", "fixed"])
def model(request):
    model = DENFIS(**request.param)
    for a, b in np.random.default_rng(0).random((1000, 2)):
        model.learn_one({"depth": 50 + 100 * a, "time": 1.7e9 + 1000 * b}, np.sin(5 * a) + b)
    return model


def by_hand(rule, x):
    """A rule's firing strength and output, read from its text."""
    triangles = re.findall(r"(\w+) is about (\S+) \(±(\S+)\)", rule)
    assert [name for name, _, _ in triangles] == list(x)
    memberships = [1 - abs(x[name] - float(peak)) / float(reach) for name, peak, reach in triangles]
    return np.prod(np.maximum(memberships, 0)), eval(rule.split(" = ")[1], {}, x)


@pytest.mark.parametrize("x", [{"depth": 80, "time": 1.7e9 + 400}, {"depth": 131, "time": 1.7e9}])
def test_the_rules_named_by_debug_one_give_the_prediction(model, x):
    text, prediction = model.debug_one(x), model.predict_one(x)
    listed = re.findall(r"(\S+)% from rule (\d+), .*: (\S+)", text)
    shares, numbers, outputs = np.array(listed, dtype=float).T
    strengths, expected = np.transpose([by_hand(model.rules()[int(n)], x) for n in numbers])
    assert len(listed) == 3
    assert shares / 100 == pytest.approx(strengths / strengths.sum(), abs=0.02)
    assert outputs == pytest.approx(expected, abs=1e-4)
    correction = sum(map(float, re.findall(r"latest samples: (\S+)", text)))
    assert shares @ outputs / 100 + correction == pytest.approx(prediction, abs=2e-3)
    assert text.endswith(f"Prediction: {prediction:.6g}")


def test_there_is_a_line_for_each_rule_naming_the_target(model):
    assert len(model.rules()) == model.n_rules > 1
    assert all(re.fullmatch("IF .* THEN flow = .*", rule) for rule in model.rules("flow"))


def test_debug_one_says_what_it_put_in_place_of_bad_inputs(model):
    text = model.debug_one({"depth": 1e6})
    assert "in place of 1e+06" in text
    assert re.search(r"time = 1700000\d{3}.* \(missing, so its mean\)", text)
    assert "No rule fires" in text


def test_a_new_model_has_nothing_to_tell():
    assert DENFIS().rules() == []
    assert DENFIS().debug_one({"a": 1}).startswith("Nothing has been learned")


@pytest.mark.parametrize("module", [denfis, ecm])
def test_the_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
