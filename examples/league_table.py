"""Every model on the Australian stations, estimating each day's reading before it learns it."""

import argparse
import os
from pathlib import Path

import pandas as pd

from service.compare.registry import MODELS
from service.compare.study.design import Protocol, StudyDesign
from service.compare.study.sample import samples_of
from service.compare.study.study import run_study
from service.compare.study.tables import league_table
from service.files.options import ReadOptions
from service.files.read import read_records
from service.record.tables import records_of

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))
RIVER = ("river:linear_model.LinearRegression", "river:rules.AMRules")
SLOW = ("anfis-crow", "backprop", "textbook-anfis")  # refitted yearly, to keep this to minutes
MORE_INPUTS = ("vapour_kpa", "rain_mm", "top_solar_mj_m2", "daylight_h", "day_of_year")


def table(quick=False):
    others = tuple(name for name in (*MODELS, *RIVER) if name not in SLOW)
    designs = [StudyDesign(others, Protocol.PREQUENTIAL)]
    if not quick:
        designs.append(StudyDesign(SLOW, Protocol.PREQUENTIAL, refit_every=365))
    return _league(_readings(quick), *designs)


def level_table(quick=False):
    """The station's model also reads rain, the season and the x_ channels. Level that."""
    readings = _readings(quick)
    learners = ("library-denfis", "ls-svr", "mars", "boosting", "linear")
    design = StudyDesign(learners, Protocol.PREQUENTIAL, StudyDesign.inputs + MORE_INPUTS)
    return _league(readings.loc[:, ~readings.columns.str.startswith("x_")], design)


def _readings(quick):
    options = ReadOptions(stations=DATA / "australia" / "stations.csv")
    readings = read_records([DATA / "australia" / "daily.csv"], options).table
    return readings[readings["station"] == "Mildura"].head(900) if quick else readings


def _league(readings, *designs):
    # On a shorter record, the batch learners' errors would be those of starting cold.
    samples = [sample for sample in samples_of(records_of(readings)) if len(sample.table) > 730]
    results = pd.concat(run_study(samples, design).results() for design in designs)
    league = league_table(results.drop_duplicates(["station", "model"], ignore_index=True))
    return league.drop(columns="R²")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="900 days, and no slow models")
    for make in (table, level_table):
        print(make(parser.parse_args().quick).to_string(index=False), end="\n\n")
