"""Run with version 0.2 (commit d421083), this wrote the other files in this folder."""

import pickle
from pathlib import Path

import numpy as np

from evolving import DENFIS, ECM

HERE = Path(__file__).parent

rng = np.random.default_rng(0)
x = rng.random((400, 3)) * [1, 50, 1000] + [0, -20, 1.7e9]
x[300:, 0] *= 3
x[rng.random(400) < 0.05, 1] = np.nan
y = np.sin(5 * x[:, 0]) + np.nan_to_num(x[:, 1]) / 30 + rng.normal(0, 0.05, 400)
went_on = {"x": x[200:], "y": y[200:]}
models = {
    "default": DENFIS(),
    "published": DENFIS(dthr=0.15, forgetting=0.9, max_rules=20, shared=False),
    "ecm": ECM(dthr=100, max_clusters=10),
}
for name, model in models.items():
    went_on[name] = []
    for t in range(400):
        if t == 200:
            np.savez_compressed(HERE / f"{name}.npz", **model.to_arrays())
            if name == "published":
                (HERE / "published.pickle").write_bytes(pickle.dumps(model))
        sample = dict(zip(["a", "b", 7], x[t].tolist(), strict=True))
        if t >= 200:
            went_on[name].append(model.predict_one(sample))
        model.learn_one(*([sample] if name == "ecm" else [sample, y[t]]))
np.savez_compressed(HERE / "went_on.npz", **went_on)
