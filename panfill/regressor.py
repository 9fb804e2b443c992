"""The station's model as a River regressor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import orjson
import pandas as pd
from pydantic import ValidationError
from river import base

from service.errors import PanfillError
from service.model.forward import Model
from service.model.settings import Settings
from service.record.entries import join_rows
from service.record.messages import Reading
from service.record.reading import day_of
from service.record.record import Record


class PanRegressor(base.Regressor):
    """One station's pan evaporation in mm, from the model behind `estimate_mm`.

    A sample's features are the fields of a reading: its `date`, any weather, and any of the
    station's facts. Days may be skipped, and a day whose pan was not read is learned with `y=None`.
    A day that comes out of order is taken in too, at the cost of a pass over the whole record.

    Parameters
    ----------
    max_rules
        The most rules; 1 gives a linear model.
    dthr
        The largest radius of a rule's cluster. Smaller values grow more rules.

    Examples
    --------
    >>> model = PanRegressor()
    >>> day = {"date": "2024-01-15", "tmax_c": 31.0, "tmin_c": 17.5, "latitude": -34.2}
    >>> before = model.predict_one(day)
    >>> model.learn_one(day, 9.8)
    >>> model.predict_one(day | {"date": "2024-01-16"}) > before
    True
    """

    def __init__(self, max_rules: int = Settings.max_rules, dthr: float = Settings.dthr) -> None:
        self.max_rules = max_rules
        self.dthr = dthr
        self._record, self._samples = Record(), 0
        self._model = Model(Settings(max_rules, dthr), self._record.site)

    def predict_one(self, x: Mapping[Any, Any]) -> float:
        return self._with(_reading(x, None))[2]

    def learn_one(self, x: Mapping[Any, Any], y: float | None) -> None:
        self._record, self._model, _ = self._with(_reading(x, y))
        self._samples += 1

    def _with(self, reading: Reading) -> tuple[Record, Model, float]:
        """The record and the model as they would be after a reading, and its day's estimate."""
        record, day = self._record.copy(), day_of(reading.date)
        for _, reason in record.add([(reading, (self._samples, 0, 0))]):
            raise PanfillError(f"{reading.date}: {reason}")
        if day >= self._model.next_day and record.basis == self._record.basis:
            model = self._model.copy()
        else:
            model = Model(self._model.settings, record.site, record.extras)
        rows = join_rows([model.run(days).rows for days in record.days(model.next_day)])
        return record, model, float(rows["estimate_mm"][rows["date"].view(int) == day][-1])


def _reading(x: Mapping[Any, Any], y: float | None) -> Reading:
    fields = {name: value for name, value in {**x, "pan_mm": y}.items() if not pd.isna(value)}
    try:
        date = pd.Timestamp(fields["date"]).date()
        text = orjson.dumps(
            fields | {"station": "pan", "date": date}, option=orjson.OPT_SERIALIZE_NUMPY
        )
        return Reading.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        raise PanfillError(
            f"{' '.join(map(str, (date, *problem['loc'])))}: {problem['msg']}"
        ) from None
    except (KeyError, TypeError, ValueError) as error:
        raise PanfillError(f"a sample needs a date and plain numbers: {error}") from None
