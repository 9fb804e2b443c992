"""The weather that comparators are given."""

import numpy as np
import pandas as pd
import pytest

from service.compare.features import FEATURES, modelled
from service.compare.registry import MODELS
from service.model.settings import Settings
from service.record.tables import records_of

# FAO-56, Example 18: Uccle on 6 July.
UCCLE = {
    "station": "Uccle",
    "date": pd.Timestamp("2023-07-06"),
    "latitude": 50.8,
    "elevation_m": 100.0,
    "tmax_c": 21.5,
    "tmin_c": 12.3,
    "rh_max_pct": 84.0,
    "rh_min_pct": 63.0,
    "wind_ms": 10 / 3.6,
    "wind_height_m": 10.0,
}


@pytest.mark.parametrize("sun", [{"sunshine_h": 9.25}, {"solar_mj_m2": 22.07, "sunshine_h": 9.25}])
def test_penman_monteith_gives_the_value_of_fao_56s_example_18(sun):
    record = records_of(pd.DataFrame([UCCLE | sun]))["Uccle"]
    day = dict(zip(FEATURES, modelled(record, Settings()).features[0], strict=True))
    assert day["fao_solar_mj_m2"] == pytest.approx(22.07, abs=0.01)
    model = MODELS["penman-monteith"]
    [estimate_mm] = model.make().predict_rows(np.array([[day[name] for name in model.inputs]]))
    assert estimate_mm == pytest.approx(3.88, abs=0.005)
