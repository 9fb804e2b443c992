"""The tables of docs/results.md, from the scripts in examples/. This takes some ten minutes."""

from __future__ import annotations

from benchmarks.tables import publish
from examples import (
    bupa_input_selection,
    daily_networks,
    league_table,
    monthly_denfis_anfis,
    no2_crow_learning,
)

TABLES = {
    "results-months": monthly_denfis_anfis.table,
    "results-networks": daily_networks.table,
    "results-bupa": bupa_input_selection.table,
    "results-no2": no2_crow_learning.table,
    "results-league-level": league_table.level_table,
    "results-league": league_table.table,
}


def run() -> None:
    for name, measure in TABLES.items():
        table = measure()
        publish(name, list(table.columns), table.itertuples(index=False))
