"""The script that `panfill compare` is timed against: three folds with the usual libraries.

Usage: python benchmarks/plain_compare.py RECORD.csv MODEL...
"""

import sys

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

INPUTS = ["tmax_c", "tmin_c", "solar_mj_m2", "wind_ms", "rh_pct"]


def learner(name):
    if name == "anfis":
        from anfis_toolbox import ANFISRegressor

        return ANFISRegressor(n_mfs=2, mf_type="gaussian", optimizer="hybrid", epochs=100)
    network = MLPRegressor(activation="logistic", solver="lbfgs", random_state=0)
    kernel = KernelRidge(kernel="rbf", alpha=0.01)
    return {
        "lmann": GridSearchCV(network, {"hidden_layer_sizes": [1, 3, 5, 9]}, cv=3),
        "ls-svr": GridSearchCV(kernel, {"gamma": [0.125, 0.5, 2.0]}, cv=3),
        "boosting": HistGradientBoostingRegressor(random_state=0),
        "linear": LinearRegression(),
    }[name]


def estimates(name, x, y, train, test):
    if name == "library-denfis":  # no library has DENFIS, so River's rule learner stands in
        from river.preprocessing import StandardScaler
        from river.rules import AMRules

        model = StandardScaler() | AMRules()
        for row, target in zip(x[train], y[train], strict=True):
            model.learn_one(dict(enumerate(row)), target)
        return [model.predict_one(dict(enumerate(row))) for row in x[test]]
    scaled = make_pipeline(MinMaxScaler(), learner(name))
    model = TransformedTargetRegressor(scaled, transformer=MinMaxScaler())
    return np.ravel(model.fit(x[train], y[train]).predict(x[test]))


path, *names = sys.argv[1:]
for station, rows in pd.read_csv(path).dropna(subset=[*INPUTS, "pan_mm"]).groupby("station"):
    x, y = rows[INPUTS].to_numpy(), rows["pan_mm"].to_numpy()
    for name in names:
        tested = np.concatenate([estimates(name, x, y, *split) for split in KFold(3).split(x)])
        print(station, name, np.sqrt(np.mean((tested - y) ** 2)))
