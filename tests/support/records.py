"""Small made-up records, and ways to read them and to run commands on them."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from service.files.options import Layout, ReadOptions
from service.files.read import read_records
from service.files.write import readable, table_csv


def made_up_record(days=60, start="2019-01-01", station="014015", seed=0):
    """A plausible daily record in panfill's columns, whose pan follows its weather."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range(start, periods=days)
    season = np.cos(2 * np.pi * dates.day_of_year.to_numpy() / 365.25)
    tmax_c = 23 + 10 * season + rng.normal(0, 3, days)
    wind_ms = rng.gamma(6, 0.4, days)
    pan_mm = np.maximum(0.25 * tmax_c + 0.5 * wind_ms - 2.5 + rng.normal(0, 0.3, days), 0.7)
    values = {
        "tmax_c": tmax_c,
        "tmin_c": tmax_c - rng.uniform(8, 14, days),
        "rh_pct": rng.integers(30, 80, days).astype(float),
        "wind_ms": wind_ms,
        "pan_mm": np.where(np.arange(days) % 17 == 5, np.nan, pan_mm),
    }
    return pd.DataFrame({"station": station, "date": dates.strftime("%Y-%m-%d"), **values}).round(1)


def estimates_csv(estimates):
    return table_csv(readable(estimates))


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a DataFrame to a file, and return its path."""

    def save(content, name="record.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read_saved(save):
    """Save some contents and read them. Keywords are those of `Layout` and `ReadOptions`."""

    def read_saved(*contents, name="record.csv", **said):
        paths = [save(content, "b" * i + name) for i, content in enumerate(contents)]
        layout = Layout(**{key: said.pop(key) for key in vars(Layout()) if key in said})
        return read_records(paths, ReadOptions(layout, **said))

    return read_saved


@pytest.fixture
def invoke():
    """Run a command in this process. A PanfillError is raised, not printed."""
    from panfill.cli import app

    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
