"""Choose three of BUPA's six inputs, then train an 8-rule ANFIS on odd rows and test on even."""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd

from evolving import ANFIS
from evolving.evaluation import scores
from evolving.selection import anfis_search, principal_inputs, stepwise

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))


def table(quick=False):
    epochs = 5 if quick else 100
    people = pd.read_csv(DATA / "classic" / "bupa.data").to_numpy()
    x, y = people[0::2, :6], people[0::2, 6]
    test_x, test_y = people[1::2, :6], people[1::2, 6]
    choices = {
        "One-epoch ANFIS search": anfis_search(x, y, 3)[0].columns,
        "Principal components": principal_inputs(x, 3),
        "Stepwise regression": stepwise(x, y)[:3],
        "The report's ANFIS search": (0, 1, 2),
        "The report's principal components": (0, 1, 5),
    }

    rows = []
    for method, chosen in choices.items():
        columns = sorted(chosen)
        model = ANFIS(epochs=epochs).fit(x[:, columns], y)
        textbook = ANFIS(epochs=epochs, ridge=1e-9).fit(x[:, columns], y)
        errors = (
            scores(y, model.predict(x[:, columns])).rmse,
            scores(test_y, model.predict(test_x[:, columns])).rmse,
            scores(test_y, textbook.predict(test_x[:, columns])).rmse,
        )
        inputs = ", ".join(str(column + 1) for column in columns)
        rows.append([method, inputs, *(f"{error:.3f}" for error in errors)])
    mean = scores(test_y, np.full_like(test_y, y.mean()))
    rows.append(["The training mean", "none", f"{y.std():.3f}", f"{mean.rmse:.3f}", ""])
    header = ["Chosen by", "Inputs", "Training RMSE", "Test RMSE", "Test RMSE, no penalty"]
    return pd.DataFrame(rows, columns=header)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="train for 5 epochs, not 100")
    print(table(parser.parse_args().quick).to_string(index=False))
