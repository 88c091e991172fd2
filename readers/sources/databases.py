"""A query's result as a Parquet file. A run reads its data several times, and tables change."""

import shutil
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import pyarrow as pa
import pyarrow.parquet

from ...schemas.errors import InputError
from ...schemas.queries import QUERY_KEY, Query, is_query, parsed, without_password
from ...storage.locations import location
from .. import limits
from ..column_names import column_names
from .files import sha256

TYPED_ROWS = (1 << 16, 1 << 20, 1 << 24)
"""SQLite's columns have no fixed types. Each try finds them from this many rows."""


def as_file(data: str, owner: object) -> str:
    """DATA as a path. A query's result is in a temporary file for as long as `owner` lives."""
    if not is_query(data):
        return data
    folder = tempfile.mkdtemp(prefix="diabolo-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return str(snapshot(data, Path(folder)))


def snapshot(data: str, folder: Path) -> Path:
    """Runs the query, and returns the Parquet file in `folder` that has its result.

    The file is named by its content, so that a rerun on the same rows finds the cache.
    """
    query, shown = parsed(data), without_password(data)
    scheme = query.url.partition("://")[0].partition("+")[0]
    if scheme not in _DRIVERS:
        raise InputError(
            f"Cannot read {shown}. Give a sqlite:// or postgresql:// address, or export the rows."
        )
    if not query.sql.strip():
        raise InputError(f"{shown} has no query. End it with ?query=SELECT ..., all in quotes.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging, _query_errors(query):
        staged = Path(staging, "result")
        _DRIVERS[scheme](query, lambda batches: _write(batches, staged, shown))
        path = folder / f"query-{sha256(staged.open('rb')).hex()[:16]}.parquet"
        return path if path.exists() else staged.replace(path)


def database_file(data: str) -> Path | None:
    """The file that a query on SQLite reads. Three slashes start a relative path."""
    scheme, _, path = parsed(data).url.partition(":///")
    return location(path) if scheme.partition("+")[0] == "sqlite" and path else None


def _from_sqlite(query: Query, write: Callable[[pa.RecordBatchReader], None]) -> None:
    from adbc_driver_sqlite import StatementOptions, dbapi

    path = database_file(query.url)
    if path is None or not path.is_file():
        raise InputError(
            f"{query.url} names no file. Write sqlite:///near.db or sqlite:////from/the/root.db."
        )
    with dbapi.connect(f"file:{quote(str(path))}?mode=ro") as database, database.cursor() as cursor:
        for rows in TYPED_ROWS:
            cursor.adbc_statement.set_options(**{StatementOptions.BATCH_ROWS.value: str(rows)})
            try:
                cursor.execute(query.sql)
                write(cursor.fetch_record_batch())
                return
            except (dbapi.Error, OSError) as error:
                # SQLite reports a statement's error again on its release, which would fail `close`.
                with suppress(dbapi.Error):
                    cursor.execute("SELECT 1")
                if "Type mismatch" not in str(error) or rows == TYPED_ROWS[-1]:
                    raise


def _from_postgresql(query: Query, write: Callable[[pa.RecordBatchReader], None]) -> None:
    from adbc_driver_postgresql import dbapi

    url = f"postgresql://{query.url.partition('://')[2]}"
    more = query.secrets | ({} if "connect_timeout=" in url else {"connect_timeout": "30"})
    url += f"{'&' if '?' in url else '?'}{urlencode(more, quote_via=quote)}" if more else ""
    with dbapi.connect(url) as database, database.cursor() as cursor:
        cursor.execute("SET TRANSACTION READ ONLY")
        cursor.execute(query.sql)
        write(cursor.fetch_record_batch())


_DRIVERS = {"sqlite": _from_sqlite, "postgresql": _from_postgresql, "postgres": _from_postgresql}


def _write(batches: pa.RecordBatchReader, path: Path, shown: str) -> None:
    limits.check_columns("the query's result", len(batches.schema))
    names, size = column_names(batches.schema.names), 0
    nothing = [_storable(pa.array([], field.type), field) for field in batches.schema]
    schema = pa.table(nothing, names).schema.with_metadata({QUERY_KEY: shown})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in batches:
            size += batch.nbytes
            what = "The size of the query's result"
            limits.check(what, size, limits.RESULT_BYTES, "Select fewer rows or columns.")
            columns = list(map(_storable, batch.columns, batches.schema))
            writer.write_table(pa.table(columns, schema=schema))
    if not size:
        raise InputError(f"{shown} gives no rows. Check its conditions.")


def _storable(cells: Any, field: pa.Field) -> pa.Array:
    """Parquet has no intervals, and the driver gives a UUID as its bytes."""
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    if pa.types.is_interval(cells.type):
        spans = [
            span and timedelta(30 * span.months + span.days, microseconds=span.nanoseconds // 1000)
            for span in cells.to_pylist()
        ]
        return pa.array(spans, pa.duration("us"))
    if (field.metadata or {}).get(b"ADBC:postgresql:typname") == b"uuid":
        return pa.array([c and str(uuid.UUID(bytes=c)) for c in cells.to_pylist()], pa.string())
    return cells


@contextmanager
def _query_errors(query: Query) -> Iterator[None]:
    """Turns a driver's errors into an `InputError`, without the password that they may repeat."""
    from adbc_driver_manager import Error

    try:
        yield
    except (Error, OSError, pa.ArrowException) as error:
        cause = " ".join(str(error).split())
        for secret in filter(None, query.secrets.values()):
            cause = cause.replace(quote(secret, safe=""), "***").replace(secret, "***")
        raise InputError(
            f"The query on {query.url} failed: {cause.rstrip('.')}. "
            "Check the address, and that the query is one that only reads."
        ) from None
