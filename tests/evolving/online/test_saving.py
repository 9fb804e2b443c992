import copy
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from river import datasets

from evolving import DENFIS, ECM

SAMPLES = list(datasets.synth.Friedman(seed=0).take(400))
FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture(params=[{}, {"dthr": 0.2, "max_rules": np.int64(20)}], ids=["default", "fixed"])
def model(request):
    model = DENFIS(**request.param)
    for x, y in SAMPLES[:200]:
        model.learn_one(x, y)
    return model


def test_every_kind_of_copy_goes_on_bit_for_bit(model, tmp_path):
    np.savez(tmp_path / "model.npz", **model.to_arrays())
    with np.load(tmp_path / "model.npz", allow_pickle=False) as arrays:
        loaded = DENFIS.from_arrays(arrays)
    copies = [loaded, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    assert repr(loaded) == repr(model)
    for t, (x, y) in enumerate(SAMPLES[200:]):
        x = {**x, "late": t} if t > 100 else x
        assert [each.predict_one(x) for each in copies] == [model.predict_one(x)] * 3
        for each in model, *copies:
            each.learn_one(x, y)


def test_saved_arrays_are_not_tied_to_either_model(model):
    arrays = model.to_arrays()
    before = copy.deepcopy(arrays)
    for each in model, DENFIS.from_arrays(arrays):
        each.learn_one(*SAMPLES[-1])
    np.testing.assert_equal(arrays, before)


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("rules.clusters.size", 0, 65),
        ("rules.clusters.size", 0, -1),
        ("rules.coefficients", 3, np.nan),
        ("inputs", "place", 12),
        ("inputs", "place", 0),
        ("inputs", "mean", np.inf),
    ],
)
def test_a_damaged_array_is_refused(model, name, index, value):
    arrays = model.to_arrays()
    arrays[name][index] = value
    with pytest.raises(ValueError, match="damaged"):
        DENFIS.from_arrays(arrays)


@pytest.mark.parametrize(
    "change",
    [
        {"rules.factors": np.zeros(3)},
        {"inputs": np.zeros((8, 2))},
        {"about": np.array("not JSON")},
        {"about": np.array('{"version": 99}')},
        {"about": np.array("{}")},
        ECM().to_arrays(),
    ],
)
def test_other_arrays_are_refused(model, change):
    with pytest.raises(ValueError, match="not a saved DENFIS"):
        DENFIS.from_arrays(model.to_arrays() | change)


def test_names_that_would_not_come_back_are_refused(model):
    model.learn_one({("a", "b"): 1}, 1)
    with pytest.raises(TypeError, match="str or int"):
        model.to_arrays()


@pytest.mark.parametrize("kind", [DENFIS, ECM])
def test_a_model_mapped_read_only_from_a_file_predicts_and_learns(kind, tmp_path):
    def go_on(model):
        for x, y in SAMPLES[:50]:
            model.learn_one(*([x] if kind is ECM else [x, y]))
        return model

    model = go_on(kind())
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    assert mapped.predict_one(SAMPLES[-1][0]) == model.predict_one(SAMPLES[-1][0])
    np.testing.assert_equal(go_on(mapped).to_arrays(), go_on(model).to_arrays())


def test_a_large_model_goes_through_joblibs_workers():
    model, x = DENFIS(max_rules=2000), SAMPLES[-1][0]
    model.learn_one(*SAMPLES[0])
    assert max(array.nbytes for array in model.to_arrays().values()) > 2**20  # so it is mapped
    assert joblib.Parallel(2)([joblib.delayed(model.predict_one)(x)]) == [model.predict_one(x)]


def goes_on_as_it_did(model, name):
    with np.load(FORMAT_1 / "went_on.npz") as went_on:
        for row, y, expected in zip(went_on["x"], went_on["y"], went_on[name], strict=True):
            x = dict(zip(["a", "b", 7], row.tolist(), strict=True))
            assert model.predict_one(x) == pytest.approx(expected, abs=1e-9)
            model.learn_one(*([x] if name == "ecm" else [x, y]))


@pytest.mark.parametrize(
    ("kind", "name"), [(DENFIS, "default"), (DENFIS, "published"), (ECM, "ecm")]
)
def test_arrays_of_format_1_go_on_as_the_version_that_saved_them_did(kind, name):
    with np.load(FORMAT_1 / f"{name}.npz") as arrays:
        model = kind.from_arrays(arrays)
    goes_on_as_it_did(kind.from_arrays(model.to_arrays()), name)


def test_a_pickle_of_that_version_goes_on_too():
    goes_on_as_it_did(pickle.loads((FORMAT_1 / "published.pickle").read_bytes()), "published")


@pytest.mark.parametrize(
    ("index", "value"), [(10, 33), (10, -1), (14, 1e9), (17, 30), (99, np.nan)]
)
def test_damaged_arrays_of_format_1_are_refused(index, value):
    with np.load(FORMAT_1 / "default.npz") as saved:
        arrays = dict(saved)
    arrays["model"][index] = value
    with pytest.raises(ValueError, match="not a saved DENFIS"):
        DENFIS.from_arrays(arrays)
