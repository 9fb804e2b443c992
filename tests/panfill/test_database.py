"""`panfill fill --database`."""

import sys

import pandas as pd
import sqlalchemy as sql
from typer.testing import CliRunner

from panfill.cli import app
from service.files.database import Database
from simulators.faults import inject, parse_fault
from simulators.synthetic import network
from tests.support.postgres import PASSWORD


def test_the_tables_equal_the_files_and_a_second_run_writes_nothing(
    database_url, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PANFILL_DATABASE_PASSWORD", PASSWORD)
    leak = parse_fault("leak=4,from=2024-01-01,to=2024-05-01@synthetic-arid-1")
    inject(network(2, 3), [leak]).to_csv("in.csv", index=False)
    command = ["fill", "in.csv", "--database", database_url, "--pan-coefficient", "0.7"]
    files = ["-o", "days.csv", "--sums", "sums.csv", "--spells", "spells.csv"]
    first, second = (CliRunner().invoke(app, command + more) for more in (files, []))
    assert (first.exit_code, second.exit_code) == (0, 0), first.exception
    assert "0 added, 0 changed, 0 deleted" in second.output
    assert PASSWORD not in first.output

    engine = sql.create_engine(Database(database_url, PASSWORD).url, poolclass=sql.NullPool)
    for name, key in {"days": ["date"], "sums": ["period", "start"], "spells": ["from"]}.items():
        pd.read_sql_table(f"panfill_{name}", engine).to_csv("stored.csv", index=False)
        stored, written = (
            pd.read_csv(path).sort_values(["station", *key], ignore_index=True)
            for path in ("stored.csv", f"{name}.csv")
        )
        pd.testing.assert_frame_equal(stored, written, check_dtype=False, check_exact=True)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    monkeypatch.delitem(sys.modules, "service.files.database")
    result = CliRunner().invoke(app, ["fill", "in.csv", "--database", "sqlite:///pans.db"])
    assert "panfill[database]" in str(result.exception)
