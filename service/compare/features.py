"""What comparators are told about each day."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from service.errors import PanfillError
from service.record.estimate import WEATHER_USED

_WEATHER = WEATHER_USED.names or ()
FEATURES = ("day_of_year", "tmean_c", *_WEATHER)


def parse_inputs(text: str) -> tuple[str, ...]:
    """The features in a list separated by commas."""
    names = tuple(dict.fromkeys(name.strip() for name in text.split(",")))
    for name in names:
        if name not in FEATURES:
            raise PanfillError(f"no input is called {name!r}; choose from {', '.join(FEATURES)}")
    return names


def features(rows: NDArray[np.void], weather: NDArray[np.void]) -> NDArray[np.float64]:
    """A row of `FEATURES` for each estimate.

    They are rounded far below any sensor's resolution, which halves the size of a snapshot.
    """
    day_of_year = (rows["date"] - rows["date"].astype("M8[Y]")).astype(int) + 1
    tmean_c = (weather["tmax_c"] + weather["tmin_c"]) / 2
    return np.array([day_of_year, tmean_c, *(weather[name] for name in _WEATHER)]).T.round(3)
