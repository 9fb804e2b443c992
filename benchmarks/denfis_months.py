"""The library's DENFIS on monthly means, as `panfill compare` tests it: in three folds.

Its defaults were chosen on Australia and Colima.
"""

from __future__ import annotations

from benchmarks.figure import DATA
from benchmarks.tables import publish
from service.compare.study.design import StudyDesign
from service.compare.study.sample import samples_of
from service.compare.study.study import run_study
from service.files.options import ReadOptions
from service.files.read import read_records
from service.record.tables import records_of

MODELS = ["library-denfis", "textbook-denfis", "anfis", "grnn", "linear"]
NETWORKS = {
    "Turkey": "turkey/monthly.csv",
    "United States": "usa/daily.csv",
    "India": "india/daily.csv",
    "Australia (tuning)": "australia/daily.csv",
    "Colima (tuning)": "colima/daily.csv",
}


def run() -> None:
    if DATA.is_dir():
        rows = [[name, *errors_mm(path)] for name, path in NETWORKS.items()]
        publish("library-months", ["Network", *(f"`{name}`" for name in MODELS)], rows)


def errors_mm(path: str) -> list[str]:
    """Each model's RMSE, averaged over the stations."""
    stations = (DATA / path).with_name("stations.csv")
    options = ReadOptions(stations=stations if stations.exists() else None)
    records = records_of(read_records([DATA / path], options).table)
    results = run_study(samples_of(records, monthly=True), StudyDesign(tuple(MODELS))).results()
    return [f"{rmse:.3f}" for rmse in results.groupby("model")["rmse"].mean()[MODELS]]
