import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

from service.record.edits import Edit
from service.record.estimate import ESTIMATE
from service.record.estimate_messages import Estimate, decode_estimates, encode_estimates
from service.record.messages import Reading, encode_edit, encode_readings, parse_message, too_early
from service.record.reading import FIELDS
from service.record.tables import records_of
from simulators.faults import inject, parse_fault
from simulators.synthetic import network
from tests.support.messages import record_of, single_pass

DOCS = Path(__file__).parents[3] / "docs"


def published(model):
    return json.loads((DOCS / f"{model.__name__.lower()}.schema.json").read_text())


@pytest.fixture(scope="module")
def table():
    faults = ["marked-weekends", "step=-30", "serviced,from=90%"]
    return inject(network(1, 4), map(parse_fault, faults))


@pytest.mark.parametrize("model", [Reading, Edit, Estimate])
def test_the_published_schemas_are_current(model):
    assert published(model) == model.model_json_schema(), "run scripts/schemas"


def test_the_models_have_the_fields_of_the_arrays():
    assert list(Reading.model_fields) == ["station", "date", *FIELDS, "donors", "correction", "at"]
    assert list(Estimate.model_fields) == ["station", *ESTIMATE.names]


def test_readings_cross_json_unchanged(table):
    (expected,) = records_of(table).values()
    assert record_of(table) == expected


def test_an_edit_crosses_json_unchanged():
    given = {"station": "a", "from": "2024-01-31", "action": "set", "value": 1, "by": "É"}
    edit = parse_message(json.dumps(given | {"at": "2024-02-01T10:00:00+10:00"}).encode())
    key, value = encode_edit(edit)
    assert (key, parse_message(value), json.loads(value)["at"]) == (
        b"a",
        edit,
        "2024-02-01T00:00:00Z",
    )
    jsonschema.validate(json.loads(value), published(Edit))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"date": "2024-02-17"}, None),
        ({"date": "2024-02-18"}, "more than 2 days after"),
        ({"date": "2024-01"}, None),
        ({"date": "2024-02"}, "was not over"),
        ({"date": "2024-01-01", "correction": True, "at": "2042-02-15T00:00:00Z"}, "days ahead"),
        ({"from": "2030-01-01", "action": "reject"}, None),
    ],
)
def test_what_cannot_be_known_yet_is_too_early(fields, cause):
    sent_ms = pd.Timestamp("2024-02-15 12:00").value // 10**6
    why = too_early(parse_message(json.dumps({"station": "a"} | fields).encode()), sent_ms, sent_ms)
    assert cause in why if cause else why is None


def test_an_edit_stamped_in_the_future_is_too_early():
    edit = parse_message(b'{"station": "a", "from": "2024-01-01", "action": "reject"}')
    assert too_early(edit, 10**18, 1.7e12)


def test_estimates_cross_json_unchanged(table):
    name, rows = "a", single_pass(record_of(table))
    again = decode_estimates([value for _, value in encode_estimates(name, rows)])
    for foreign in (b"[]", b"{}", b'{"patch": false}'):
        with pytest.raises(ValueError, match=r"JSON|missing"):
            decode_estimates([foreign])
    for field in ESTIMATE.names:
        np.testing.assert_array_equal(again[field], rows[field])
    schema = jsonschema.Draft202012Validator(published(Estimate))
    for _, value in encode_estimates(name, rows[::20]):
        schema.validate(json.loads(value))


def test_a_message_leaves_out_what_is_missing():
    row = {"station": "014015", "date": pd.Timestamp("2024-01-31"), "pan_mm": np.nan}
    assert list(encode_readings(pd.DataFrame([row | {"pan_serviced": 1.0}]))) == [
        (b"014015", b'{"station":"014015","date":"2024-01-31","pan_serviced":true}')
    ]


@pytest.mark.parametrize(
    ("fields", "valid"),
    [
        ({"pan_mm": None, "pan_days": 3.0, "x_cloud": 2, "x_gust": None}, True),
        ({"date": "1994-07", "donors": "a;b", "correction": True}, True),
        ({"donors": ";".join(map(str, range(33)))}, False),
        ({"date": "1994"}, False),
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
