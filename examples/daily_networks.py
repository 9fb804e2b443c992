"""Three networks against Penman-Monteith on daily records from India, trained on the first 70 %."""

import argparse
import os
from datetime import date
from pathlib import Path

from evolving.selection import stepwise
from service.compare.study.design import Design, Protocol
from service.compare.study.protocols import splits
from service.compare.study.sample import daily_samples
from service.compare.study.study import run_study
from service.files.options import ReadOptions
from service.files.read import read_records

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))
SIX = ("tmean_c", "rh_pct", "wind_ms", "tmax_c", "tmin_c", "solar_mj_m2")
LEARNERS = ("lmann", "rbnn", "grnn", "linear")
FORMULAS = ("penman-monteith", "penman-monteith-fitted")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="the last 4 years, not all 41")
start = date(2015, 1, 1) if parser.parse_args().quick else None

options = ReadOptions(stations=DATA / "india" / "stations.csv", start=start)
[sample] = daily_samples(read_records([DATA / "india" / "daily.csv"], options).table)
[(train, _)] = splits(sample, Protocol.SPLIT)
three = tuple(SIX[i] for i in stepwise(sample.inputs(SIX)[train], sample.pan_mm[train])[:3])

print("| Model | Inputs | RMSE | MAE | NS | R² |\n|---|---|---|---|---|---|")
for label, inputs, models in (
    ("six", SIX, LEARNERS + FORMULAS),
    (", ".join(three), three, LEARNERS),
):
    for row in run_study([sample], Design(models, Protocol.SPLIT, inputs)).results().itertuples():
        scores = " | ".join(f"{score:.3f}" for score in (row.rmse, row.mae, row.nse, row.r2))
        print(f"| `{row.model}` | {label} | {scores} |")
