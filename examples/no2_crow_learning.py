"""Crow-trained ANFIS against the RBF network, on hourly NO2 in blocks of 1,000 rows."""

import argparse
import os
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV

from evolving import ANFIS, RBNN, CrowANFIS
from evolving.evaluation import held_out, holdout, scores
from evolving.selection import stepwise

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))
BLOCK = 1000
RBF_SETTINGS = {"hidden": [5, 10, 20, 40], "sigma": [0.4, 0.85, 2.0]}


def table(quick=False):
    path = DATA / "classic" / "AirQualityUCI.csv"
    hours = pd.read_csv(path, sep=";", decimal=",", usecols=range(2, 15), na_values=[-200])
    hours = hours.drop(columns="NMHC(GT)").dropna()  # That channel is missing nine hours in ten.
    models = {
        "ANFIS, crow learning": CrowANFIS(iterations=20 if quick else 500),
        "ANFIS, hybrid learning": ANFIS(partition="subtractive"),
        "ANFIS, the crows' starting point": ANFIS(partition="subtractive", epochs=1),
        "RBF network, 5 neurons": RBNN(),
        "RBF network, tuned": GridSearchCV(RBNN(), RBF_SETTINGS, scoring="neg_mean_squared_error"),
        "Linear regression": LinearRegression(),
    }

    blocks = []
    [(train, _)] = splits = holdout(BLOCK)
    for block in range(len(hours) // BLOCK):
        rows = hours.iloc[block * BLOCK : (block + 1) * BLOCK]
        x, y = rows.drop(columns="NO2(GT)").to_numpy(), rows["NO2(GT)"].to_numpy()
        x = x[:, stepwise(x[train], y[train])[:5]]
        y = (y - y[train].min()) / (y[train].max() - y[train].min())
        blocks.append([scores(y, held_out(m, x, y, splits)).rmse ** 2 for m in models.values()])

    errors = pd.DataFrame(blocks, columns=list(models))
    wins = errors.gt(errors.iloc[:, 0], axis=0).sum().iloc[1:]
    columns = {
        "Mean test MSE": errors.mean().map("{:.4f}".format),
        "Median": errors.median().map("{:.4f}".format),
        "Blocks where crow learning is better": wins.map(lambda won: f"{won} of {len(errors)}"),
    }
    return pd.DataFrame(columns, list(models)).fillna("").reset_index(names="Model")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="20 iterations, not 500")
    print(table(parser.parse_args().quick).to_string(index=False))
