"""Every model on the Australian stations, estimating each day's reading before it learns it."""

import argparse
import os
from pathlib import Path

import pandas as pd

from service.compare.features import FEATURES
from service.compare.registry import MODELS
from service.compare.study.design import Design, Protocol
from service.compare.study.sample import daily_samples
from service.compare.study.study import run_study
from service.compare.study.tables import league_table, remarks
from service.files.options import ReadOptions
from service.files.read import read_records

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))
RIVER = ("river:linear_model.LinearRegression", "river:rules.AMRules")
SLOW = ("anfis-crow", "backprop", "textbook-anfis")  # refitted yearly, to keep this to minutes
WIDE_LEARNERS = ("library-denfis", "ls-svr", "boosting", "linear")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="120 days of one station")
quick = parser.parse_args().quick

options = ReadOptions(stations=DATA / "australia" / "stations.csv")
readings = read_records([DATA / "australia" / "daily.csv"], options).table
if quick:
    readings = readings.head(120)


def show(readings, *designs):
    # On a shorter record, the batch learners' errors would be those of starting cold.
    samples = [sample for sample in daily_samples(readings) if quick or len(sample.table) > 730]
    studies = [run_study(samples, design) for design in designs]
    results = pd.concat(study.results() for study in studies)
    table = league_table(results.drop_duplicates(["station", "model"], ignore_index=True))
    table = table.drop(columns=["R²", "Stations"])
    print(f"| {' | '.join(table.columns)} |\n{'|---' * len(table.columns)}|")
    for model, *cells in table.itertuples(index=False):
        print(f"| `{model}` | {' | '.join(map(str, cells))} |")
    print(f"\n{len(samples)} stations, {results.groupby('station')['n'].max().sum():,} readings")
    print(*(remark for study in studies for remark in remarks(study)), sep="\n", flush=True)


others = tuple(name for name in (*MODELS, *RIVER) if name not in SLOW)
yearly = Design(SLOW, Protocol.PREQUENTIAL, refit_every=365)
show(readings, Design(others, Protocol.PREQUENTIAL), yearly)

# The engine also reads rain, the season and the x_ channels. Level that as far as it can be.
standard = readings.loc[:, ~readings.columns.str.startswith("x_")]
everything = tuple(name for name in FEATURES if name not in ("latitude", "elevation_m", "tmean_c"))
show(standard, Design(WIDE_LEARNERS, Protocol.PREQUENTIAL, everything))
