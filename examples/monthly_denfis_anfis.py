"""DENFIS against ANFIS on monthly means from Turkey, in three folds, after Kisi et al. (2017)."""

import argparse
import os
from pathlib import Path

from service.compare.study.design import Design
from service.compare.study.sample import monthly_samples
from service.compare.study.study import run_study
from service.files.read import read_records

DATA = Path(os.environ.get("PANFILL_DATA", Path(__file__).parents[2] / "shared" / "data"))
MODELS = ("denfis", "textbook-denfis", "anfis", "textbook-anfis", "linear", "climatology")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one station, not three")
stations = 1 if parser.parse_args().quick else None

records = read_records([DATA / "turkey" / "monthly.csv"])
samples = list(monthly_samples(records.table))[:stations]
results = run_study(samples, Design(MODELS)).results().set_index(["model", "station"])
rmse = results["rmse"].unstack()

print(f"| RMSE, mm/day | {' | '.join(rmse.columns)} |")
print("|---" * (1 + len(samples)) + "|")
for model in MODELS:
    cells = [
        f"{row.rmse:.3f}"
        + (" \\*" if row.paired_p < 0.05 else "")
        + (f" ({row.failures} diverged)" if row.failures else "")
        for row in results.loc[model].itertuples()
    ]
    print(f"| `{model}` | {' | '.join(cells)} |")
for denfis in MODELS[:2]:
    for anfis in MODELS[2:4]:
        gains = [f"{gain:+.0f} %" for gain in 100 * (1 - rmse.loc[denfis] / rmse.loc[anfis])]
        print(f"| Gain of `{denfis}` over `{anfis}` | {' | '.join(gains)} |")
