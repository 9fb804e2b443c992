"""Days, sums and spells as tables in the user's database."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sql
from numpy.typing import NDArray

from service.files.atomic import OutputError

CONNECT_TIMEOUT_S = 10
_TEXT_LENGTH = 255  # holds the longest name of a station, and all flags at once

Row = tuple[Any, ...]


class _Shape(NamedTuple):
    """A table's name, its key after `station`, and the columns of a row's first and last day."""

    name: str
    key: tuple[str, ...]
    first: str
    last: str


_DAYS = _Shape("panfill_days", ("date",), "date", "date")
_SUMS = _Shape("panfill_sums", ("period", "start"), "start", "end")
_SPELLS = _Shape("panfill_spells", ("kind", "from"), "from", "to")


class _Span(NamedTuple):
    """The days written of a station, and the nearest stored days that are not."""

    first: date
    last: date
    before: date
    after: date

    def decides(self, first: date, last: date) -> bool:
        """Whether a period meets the days written, and no other day in the database."""
        return self.before < first <= self.last and self.first <= last < self.after


class Database:
    """A database by its SQLAlchemy URL. Its `str` is safe to log."""

    def __init__(self, url: str, password: str | None = None) -> None:
        self.url = _parse(url, password)
        try:
            # Without a pool, a server that was restarted between two writes does no harm.
            self._engine = sql.create_engine(self.url, poolclass=sql.NullPool)
        except (ImportError, sql.exc.ArgumentError) as error:
            raise OutputError(f"cannot use {self}: {error}. Is its driver installed?") from None

    def __str__(self) -> str:
        return self.url.set(query={}).render_as_string(hide_password=True)

    def check(self) -> None:
        """Refuse a database that cannot be reached, before any work is done."""
        with self._transaction():
            pass

    def write(
        self,
        days: pd.DataFrame,
        sums: pd.DataFrame,
        spells: pd.DataFrame,
        advance: Callable[[int], None] = lambda stations: None,
    ) -> Counter[str]:
        """Make the database equal these tables, within each station's span of `days`.

        All of it happens or none. Returns how many rows were `added`, `changed` and `deleted`.
        """
        counts: Counter[str] = Counter()
        with self._transaction() as connection:
            tables = [
                _Table(connection, shape, frame)
                for shape, frame in ((_DAYS, days), (_SUMS, sums), (_SPELLS, spells))
            ]
            for station in tables[0].stations:
                span = tables[0].span(station)
                for table in tables:
                    counts.update(table.write(station, span))
                advance(1)
        return counts

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        driver_error = self._engine.dialect.loaded_dbapi.Error
        try:
            with self._engine.begin() as connection:
                if connection.dialect.name == "sqlite":  # which would begin at the first insert
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except (sql.exc.SQLAlchemyError, driver_error) as error:
            cause = " ".join(str(getattr(error, "orig", None) or error).split())
            raise OutputError(f"cannot write to {self}: {cause}") from None


def _parse(text: str, password: str | None) -> sql.URL:
    try:
        url = sql.make_url(text)
    except (ValueError, sql.exc.ArgumentError):
        url = None
    # A second @ would put part of a password where the host belongs, and so into messages.
    if url is None or (text.count("@") > 1 and url.password is not None):
        raise OutputError(
            "--database takes a URL, such as sqlite:///pans.db or postgresql://USER@HOST/NAME. "
            "A password is best given as PANFILL_DATABASE_PASSWORD."
        )
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise OutputError("name a file for SQLite, as in sqlite:///pans.db.")
        return url
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if _is_psycopg(url):
        url = url.set(query={"connect_timeout": str(CONNECT_TIMEOUT_S), **url.query})
    return url.set(password=password) if password else url


def _is_psycopg(url: sql.URL) -> bool:
    return url.drivername == "postgresql+psycopg"


class _Table:
    """One table in the database, beside the rows that it should hold."""

    def __init__(self, connection: sql.Connection, shape: _Shape, frame: pd.DataFrame) -> None:
        self._connection, self._shape = connection, shape
        self._key = ("station", *shape.key)
        self._names = [str(name) for name in frame.columns]
        self._columns = {name: _distinct(frame[name]) for name in self._names}
        self._table = self._prepared()
        self.stations: dict[Any, Any] = frame.groupby("station", observed=True).indices

    def span(self, station: str) -> _Span:
        dates, codes, _ = self._columns["date"]
        written = dates[codes[self.stations[station]]]
        first, last, day = written[0], written[-1], self._table.c.date

        def nearest(which: Any, outside: Any) -> Any:
            return sql.select(which).where(self._table.c.station == station, outside)

        before = self._connection.scalar(nearest(sql.func.max(day), day < first))
        after = self._connection.scalar(nearest(sql.func.min(day), day > last))
        return _Span(first, last, before or date.min, after or date.max)

    def write(self, station: str, span: _Span) -> dict[str, int]:
        wanted = self._rows(station)
        first, last = map(self._names.index, (self._shape.first, self._shape.last))
        query = sql.select(self._table).where(
            self._table.c.station == station,
            self._table.c[first] <= span.last,
            self._table.c[last] >= min([span.first, *map(itemgetter(first), wanted)]),
        )
        stored = set(map(tuple, self._connection.execute(query).all()))
        if not stored:
            self._insert(wanted)
            return {"added": len(wanted)}
        stale = {self._key_of(row): row for row in stored.difference(wanted)}
        added, changed = [], []
        for row in wanted:
            if row not in stored:
                old = stale.pop(self._key_of(row), None)
                if old is None:
                    added.append(row)
                elif span.decides(old[first], old[last]) or self._is_whole(row):
                    changed.append(row)
        deleted = [row for row in stale.values() if span.decides(row[first], row[last])]
        self._by_key(sql.delete(self._table), deleted, with_values=False)
        self._by_key(sql.update(self._table), changed, with_values=True)
        self._insert(added)
        return {"added": len(added), "changed": len(changed), "deleted": len(deleted)}

    def _is_whole(self, row: Row) -> bool:
        """False for the sum of part of a period, which must not replace a sum of more."""
        return "complete" not in self._names or bool(row[self._names.index("complete")])

    def _key_of(self, row: Row) -> Row:
        return tuple(row[self._names.index(name)] for name in self._key)

    def _rows(self, station: str) -> list[Row]:
        rows = self.stations.get(station, [])
        cells = (values[codes[rows]].tolist() for values, codes, _ in self._columns.values())
        return list(zip(*cells, strict=True))

    def _prepared(self) -> sql.Table:
        """The table, created if need be, and given any column that it lacks."""
        table = sql.Table(
            self._shape.name,
            sql.MetaData(),
            *(sql.Column(name, column.type) for name, column in self._columns.items()),
            sql.PrimaryKeyConstraint(*self._key),
        )
        table.create(self._connection, checkfirst=True)
        present = {each["name"] for each in sql.inspect(self._connection).get_columns(table.name)}
        for column in table.columns:
            if column.name not in present:
                definition = sql.schema.CreateColumn(column).compile(self._connection)
                self._connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD {definition}")
        return table

    def _by_key(self, statement: Any, rows: Sequence[Row], *, with_values: bool) -> None:
        if not rows:
            return
        binds = {f"key_{name}": self._names.index(name) for name in self._key}
        if with_values:
            binds |= {name: i for i, name in enumerate(self._names) if name not in self._key}
        keyed = (self._table.c[name] == sql.bindparam(f"key_{name}") for name in self._key)
        values = [{name: row[i] for name, i in binds.items()} for row in rows]
        self._connection.execute(statement.where(*keyed), values)

    def _insert(self, rows: Sequence[Row]) -> None:
        """SQLAlchemy's own insert takes several times as long as these two drivers need."""
        if not rows:
            return
        connection, table = self._connection, self._table
        names = ", ".join(map(connection.dialect.identifier_preparer.quote, self._names))
        if _is_psycopg(connection.engine.url):
            with connection.connection.cursor().copy(
                f"COPY {table.name} ({names}) FROM STDIN"
            ) as copy:
                for row in rows:
                    copy.write_row(row)
        elif connection.dialect.name == "sqlite":
            marks = ", ".join("?" * len(self._names))
            cells: list[Any] = list(zip(*rows, strict=True))
            for i, column in enumerate(table.columns):
                if isinstance(column.type, sql.Date):
                    cells[i] = [day and day.isoformat() for day in cells[i]]
            statement = f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
            connection.exec_driver_sql(statement, list(zip(*cells, strict=True)))
        else:
            connection.execute(
                table.insert(), [dict(zip(self._names, row, strict=True)) for row in rows]
            )


class _Column(NamedTuple):
    """A column's different values as a driver takes them, and each row's index among them."""

    values: NDArray[np.object_]
    codes: NDArray[np.int32]
    type: sql.types.TypeEngine[Any]


def _distinct(column: pd.Series[Any]) -> _Column:
    codes, found = pd.factorize(column)
    array = pa.array(pd.Series(found))
    kind: sql.types.TypeEngine[Any] = sql.Unicode(_TEXT_LENGTH)
    if pa.types.is_temporal(array.type):
        array, kind = array.cast(pa.date32()), sql.Date()
    elif pa.types.is_floating(array.type):
        array, kind = pa.array(np.round(found.to_numpy(), 3)), sql.Double()  # as in the files
    elif pa.types.is_boolean(array.type):
        kind = sql.Boolean()
    elif pa.types.is_integer(array.type):
        kind = sql.Integer()
    return _Column(np.array([*array.to_pylist(), None], object), codes.astype(np.int32), kind)
