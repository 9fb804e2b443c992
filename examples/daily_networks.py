"""Three networks against Penman-Monteith on daily records from India, trained on the first 70 %."""

import argparse
import os
from datetime import date
from pathlib import Path

import pandas as pd

from evolving.selection import stepwise
from service.compare.study.design import Protocol, StudyDesign
from service.compare.study.protocols import splits
from service.compare.study.sample import samples_of
from service.compare.study.study import run_study
from service.files.options import ReadOptions
from service.files.read import read_records
from service.record.tables import records_of

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))
SIX = ("tmean_c", "rh_pct", "wind_ms", "tmax_c", "tmin_c", "solar_mj_m2")
LEARNERS = ("lmann", "rbnn", "grnn", "linear")
FORMULAS = ("penman-monteith", "penman-monteith-fitted")


def table(quick=False):
    start = date(2009, 1, 1) if quick else None
    options = ReadOptions(stations=DATA / "india" / "stations.csv", start=start)
    [sample] = samples_of(records_of(read_records([DATA / "india" / "daily.csv"], options).table))
    [(train, _)] = splits(sample, Protocol.SPLIT)
    three = tuple(SIX[i] for i in stepwise(sample.inputs(SIX)[train], sample.pan_mm[train])[:3])

    designs = {
        "six": StudyDesign(LEARNERS + FORMULAS, Protocol.SPLIT, SIX),
        ", ".join(three): StudyDesign(LEARNERS, Protocol.SPLIT, three),
    }
    rows = [
        [row.model, inputs, *(f"{score:.3f}" for score in (row.rmse, row.mae, row.nse, row.r2))]
        for inputs, design in designs.items()
        for row in run_study([sample], design).results().itertuples()
    ]
    return pd.DataFrame(rows, columns=["Model", "Inputs", "RMSE", "MAE", "NS", "R²"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the last 10 years, not all 41")
    print(table(parser.parse_args().quick).to_string(index=False))
