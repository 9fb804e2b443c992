"""Sending messages to a record, and following its station as a consumer of the estimates would."""

import itertools

import numpy as np
import orjson
import pandas as pd

from service.files.results import days_table
from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.filled import Filled
from service.record.estimate import ESTIMATE
from service.record.messages import encode_readings, parse_message
from service.record.record import Record
from service.station.station import Station

_clock_ms = itertools.count(1_700_000_000_000)


def sent(*messages):
    """Tables and dicts as arrivals, each stamped later than all before."""
    values = []
    for each in messages:
        if isinstance(each, pd.DataFrame):
            table = each.assign(station="a", date=pd.to_datetime(each["date"]))
            values += [value for _, value in encode_readings(table)]
        else:
            values.append(orjson.dumps({"station": "a"} | each))
    return [(parse_message(value), (next(_clock_ms), 0, 0)) for value in values]


def record_of(*messages):
    record = Record()
    assert record.add(sent(*messages)) == []
    return record


def single_pass(record, through=None):
    """The live rows of a record, by a model that has never been rewound."""
    filled = fill_network({"a": record}, Settings(), live=True, through=through)
    return np.concatenate([np.empty(0, ESTIMATE), *(each.rows for each in filled)])


def readable(rows):
    table = days_table([Filled("a", None, rows, None)]).astype({"source": str, "flags": str})
    return table.drop(columns="station").set_index("date")


class Follower:
    """A record and its station, with the rows that a topic would hold."""

    def __init__(self, *messages):
        self.record, self.station, self._rows = Record(), Station(Settings()), {}
        if messages:
            self.send(*messages)

    def send(self, *messages, through=None):
        return self.take(sent(*messages), through)

    def take(self, arrivals, through=None):
        assert self.record.add(arrivals) == []
        changes = self.station.update(self.record, through)
        self.record.pack()
        self._rows.update(zip(changes.rows["date"].astype(int), changes.rows.tolist(), strict=True))
        for day in changes.removed_days:
            del self._rows[day]
        return changes

    @property
    def rows(self):
        return np.array([self._rows[day] for day in sorted(self._rows)], ESTIMATE)

    @property
    def days(self):
        return readable(self.rows)
