"""Small records for a folder that is watched."""

from datetime import date, timedelta

import pytest

from service.files.watching import watcher

HEADER = "station,date,tmax_c,tmin_c,pan_mm\n"


def rows(station, *pan_mm, start=0):
    """A line for each reading, from `start` days into 2024."""
    days = (date(2024, 1, 1) + timedelta(start + i) for i in range(len(pan_mm)))
    return "".join(f"{station},{day},30,15,{mm}\n" for day, mm in zip(days, pan_mm, strict=True))


@pytest.fixture(scope="module")
def at_once():
    """Files are read without the wait for them to settle."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watcher, "SETTLE_S", 0)
        yield
