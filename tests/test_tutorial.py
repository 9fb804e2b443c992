import json

import pandas as pd
import pytest

from simulators.download import sound_record
from tests.support.tutorial import follow


def test_the_tutorial_goes_as_it_says(tmp_path):
    *_, filled, _, reviewed, _ = follow(tmp_path)
    for finding in ("split", "1 suspect", "wind_ms from 2023-01-05", "1 spell awaits review"):
        assert finding in filled
    spell = pd.read_csv(tmp_path / "spells.csv").squeeze()
    assert (
        "2022-02-20" < spell["from"] < "2022-03-10",
        "2022-08-20" < spell.to < "2022-09-10",
    ) == (True, True)

    assert "awaits" not in reviewed
    days = pd.read_csv(tmp_path / "reviewed.csv", index_col="date")
    assert days.loc["2019-02-12", ["observed_mm", "pan_mm", "source"]].tolist() == [
        62,
        6.2,
        "edited",
    ]
    truth_mm = sound_record().set_index("date").pan_mm["2022-03":"2022-08"].dropna()
    assert days.pan_mm[truth_mm.index.astype(str)].sum() == pytest.approx(truth_mm.sum(), rel=0.04)
    assert pd.read_csv(tmp_path / "sums.csv").period.eq("calendar_year").sum() == 8
    assert len(json.loads((tmp_path / "validation.json").read_text())["results"]) == 20
