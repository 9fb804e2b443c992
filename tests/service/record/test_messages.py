import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

from service.engine.station import Station
from service.record.estimate import ESTIMATE
from service.record.messages import (
    Estimate,
    Reading,
    decode_estimate,
    encode_estimates,
    encode_readings,
    stack_readings,
)
from service.record.reading import FIELDS
from service.record.tables import split_stations
from simulators.faults import inject, parse_fault
from simulators.synthetic import network

DOCS = Path(__file__).parents[3] / "docs"


def published(model):
    return json.loads((DOCS / f"{model.__name__.lower()}.schema.json").read_text())


@pytest.fixture(scope="module")
def table():
    faults = ["marked-weekends", "step=-30", "serviced,from=90%"]
    return inject(network(1, 4), map(parse_fault, faults))


@pytest.mark.parametrize("model", [Reading, Estimate])
def test_the_published_schemas_are_current(model):
    assert published(model) == model.model_json_schema(), "run scripts/schemas"


def test_the_models_have_the_fields_of_the_arrays():
    assert list(Reading.model_fields) == ["station", "date", *FIELDS]
    assert list(Estimate.model_fields) == ["station", *ESTIMATE.names]


def test_readings_cross_json_unchanged(table):
    ((_, expected),) = split_stations(table)
    messages = [Reading.model_validate_json(value) for _, value in encode_readings(table)]
    readings = stack_readings(messages, expected.extras)
    np.testing.assert_array_equal(readings.days, expected.days)
    np.testing.assert_array_equal(readings.values, expected.values)


def test_estimates_cross_json_unchanged(table):
    ((name, readings),) = split_stations(table)
    rows = Station().process(readings)
    decoded = [decode_estimate(value) for _, value in encode_estimates(name, rows)]
    assert {station for station, _ in decoded} == {name}
    again = np.array([row for _, row in decoded], ESTIMATE)
    for field in ESTIMATE.names:
        np.testing.assert_array_equal(again[field], rows[field])
    schema = jsonschema.Draft202012Validator(published(Estimate))
    for _, value in encode_estimates(name, rows[::20]):
        schema.validate(json.loads(value))


def test_a_patch_has_a_key_of_its_own():
    rows = np.zeros(3, ESTIMATE)
    rows["patch"][1:], rows["observed_mm"][2] = True, np.nan
    keys = [key for key, _ in encode_estimates("014015", rows)]
    assert keys == [b"014015/1970-01-01" + suffix for suffix in (b"", b"/patch", b"/days")]


def test_a_message_leaves_out_what_is_missing():
    row = {"station": "014015", "date": pd.Timestamp("2024-01-31"), "pan_mm": np.nan}
    assert list(encode_readings(pd.DataFrame([row | {"pan_serviced": 1.0}]))) == [
        (b"014015", b'{"station":"014015","date":"2024-01-31","pan_serviced":true}')
    ]


@pytest.mark.parametrize(
    ("fields", "valid"),
    [
        ({"pan_mm": None, "pan_days": 3.0, "x_cloud": 2, "x_gust": None}, True),
        ({"cloud": 2}, False),
        ({"x_cloud": "2"}, False),
        ({"pan_days": 0}, False),
        ({"station": ""}, False),
    ],
)
def test_the_schema_agrees_with_the_model(fields, valid):
    message = {"station": "014015", "date": "2024-01-31"} | fields
    assert jsonschema.Draft202012Validator(published(Reading)).is_valid(message) == valid
    if valid:
        Reading.model_validate_json(json.dumps(message))
    else:
        with pytest.raises(ValueError, match="validation error"):
            Reading.model_validate_json(json.dumps(message))
