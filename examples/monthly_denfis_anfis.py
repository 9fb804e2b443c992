"""DENFIS against ANFIS on monthly means from Turkey, in three folds, after Kisi et al. (2017)."""

import argparse
import os
from pathlib import Path

import pandas as pd

from service.compare.study.design import USUAL_MODELS, StudyDesign
from service.compare.study.sample import samples_of
from service.compare.study.study import run_study
from service.files.read import read_records
from service.record.tables import records_of

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))


def table(quick=False):
    models = ("textbook-denfis", "anfis", "linear") if quick else (*USUAL_MODELS, "textbook-anfis")
    records = records_of(read_records([DATA / "turkey" / "monthly.csv"]).table)
    results = run_study(samples_of(records, monthly=True), StudyDesign(models)).results()
    results = results[results["n"] > 0].set_index(["model", "station"])

    cells = pd.Series(map(_cell, results.itertuples()), results.index).unstack()
    rmse_mm = results["rmse"].groupby("model").mean().sort_values()
    cells["Mean"] = rmse_mm.map("{:.3f}".format)
    cells["Against anfis"] = (100 * (rmse_mm / rmse_mm["anfis"] - 1)).map("{:+.0f} %".format)
    return cells.loc[rmse_mm.index].reset_index(names="Model").rename_axis(columns=None)


def _cell(result):
    dagger = " †" if result.paired_p < 0.05 else ""
    diverged = f" ({result.failures} diverged)" if result.failures else ""
    return f"{result.rmse:.3f}{dagger}{diverged}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="four models only")
    print(table(parser.parse_args().quick).to_string(index=False))
