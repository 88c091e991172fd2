"""JSON Lines, or one JSON document that holds the rows."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from ...schemas.errors import AmbiguousInputError, InputError
from .. import limits
from ..column_names import listing, match, suggest
from ..frame import Frame, ReadHints
from ..sources.files import lines, open_bytes, suffix
from .ranges import Span, line_spans, open_span
from .records import object_frames
from .tables.layout import cell_text, table_frames

READ_AS = {"format": "JSON"}

_SPACE = re.compile(r"[\s,]*")


_HEADINGS = ("columns", "fields", "column_names", "header", "headers", "feature_names")


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads JSON Lines in a range of bytes, or a whole file of JSON."""
    if span or _has_an_object_a_line(path, encoding):
        return object_frames(_lines(path, encoding, span), path, hints, READ_AS)
    key, rows = _find_rows(_document(path, encoding), hints, path)
    read_as = READ_AS | ({"records": key} if key else {})
    if rows and all(isinstance(row, list) for row in rows):
        cells = [[cell_text(cell) for cell in row] for row in rows]
        return table_frames(lambda: cells, hints, path, read_as)
    records = ((_object(row, f"Item {n}", path), 0) for n, row in enumerate(rows, 1))
    return object_frames(records, path, hints, read_as)


def spans(path: Path, encoding: str, hints: ReadHints, count: int) -> list[Span]:
    """Ranges of bytes of JSON Lines. A document cannot be cut."""
    is_lines = encoding.startswith("utf-8") and _has_an_object_a_line(path, encoding)
    return line_spans(path, count) if is_lines else []


def _has_an_object_a_line(path: Path, encoding: str) -> bool:
    """One line alone is a document, unless the file's name says otherwise."""
    is_named_so = suffix(path) in (".jsonl", ".ndjson")
    with io.TextIOWrapper(open_bytes(path), encoding) as file:
        some = iter(lambda: file.readline(limits.ROW_BYTES), "")
        first, *second = islice(filter(None, map(str.strip, some)), 2)
    if not first.startswith("{"):
        return False
    if is_named_so and (len(first) > limits.ROW_BYTES / 2 or not second):
        return True
    return first.endswith("}") and bool(second) and (is_named_so or second[0].startswith("{"))


def _lines(path: Path, encoding: str, span: Span | None) -> Iterator[tuple[dict[str, Any], int]]:
    for number, line in enumerate(lines(open_span(path, span), encoding, path), 1):
        if not line.isspace():
            with _json_errors(path, number):
                record = json.loads(line.rstrip())
            yield _object(record, f"Line {number}", path), len(line)


def _document(path: Path, encoding: str) -> Any:
    """Values that follow one another, as `jq` prints them, are a list."""
    with io.TextIOWrapper(open_bytes(path), encoding) as file:
        text = file.read(limits.DOCUMENT_BYTES + 1)
    limits.check(f"The size of {path}", len(text), limits.DOCUMENT_BYTES, "Use JSON Lines.")
    values, end, decoder = [], 0, json.JSONDecoder()
    with _json_errors(path, 1):
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    return values[0] if len(values) == 1 else values


def _object(record: Any, where: str, path: Path) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InputError(f'{where} of {path} is not an object such as {{"age": 3}}. Mend it.')
    return record


@contextmanager
def _json_errors(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {line + error.lineno - 1} of {path} is not valid JSON: {error.msg} at character "
            f"{error.colno}. Check that the file is whole."
        ) from None
    except RecursionError:
        raise InputError(f"Line {line} of {path} is nested too deeply. Flatten it.") from None


def _find_rows(document: Any, hints: ReadHints, path: Path) -> tuple[str, list[Any]]:
    """The dotted keys that lead to the document's rows, and the rows as objects or lists."""
    found = dict(_tables(document, (), hints))
    if hints.records in found:
        return hints.records or "", found[hints.records]
    if hints.records and hints.strict:
        raise InputError(
            f"--records is {hints.records!r}, but {path} has no rows there. "
            f"{suggest(hints.records, found)}"
        )
    if not found:
        return "", document if isinstance(document, list) else [document]
    if hints.expect_header and len(found) > 1:
        found = {key: rows for key, rows in found.items() if _has_names(rows, hints)} or found
    largest = max(found, key=lambda key: len(found[key]))
    size = len(found[largest])
    min_size = min(size, max(2, size // 10 + 1))  # Far shorter lists only describe the rows.
    candidates = [key for key, rows in found.items() if len(rows) >= min_size]
    if len(candidates) > 1:
        message = f"{path} has rows under each of {listing(candidates)}. Choose with --records."
        raise AmbiguousInputError(message, {"records": largest})
    return largest, found[largest]


def _tables(value: Any, keys: tuple[str, ...], hints: ReadHints) -> Iterator[tuple[str, list[Any]]]:
    """Yields every place under `value` that could hold the rows."""
    name = ".".join(keys)
    if isinstance(value, list):
        if _is_envelope(value):
            value = dict(enumerate(value))
        elif value and (not keys or _is_list_of(value, dict) or _is_matrix(value)):
            yield name, value if isinstance(value[0], dict | list) else [[row] for row in value]
    if not isinstance(value, dict) or len(keys) > limits.NESTING:
        return
    if rows := _by_column(value, is_top=not keys) or _by_key(value, hints):
        yield name, rows
        return
    headings = next((value[key] for key in _HEADINGS if _is_list_of(value.get(key), str)), [])
    for key, inner in value.items():
        if _is_list_of(inner, list) and {len(row) for row in inner} == {len(headings)}:
            inner = [dict(zip(headings, row, strict=True)) for row in inner]
        # pandas describes its table's columns in a list of objects.
        if not (key == "schema" and "data" in value):
            yield from _tables(inner, (*keys, str(key)), hints)


def _is_envelope(value: list[Any]) -> bool:
    """Whether the list is like `[{"page": 1}, [rows]]`."""
    return len(value) == 2 and isinstance(value[0], dict) and _is_list_of(value[1], dict)


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, kind) for x in value)


def _is_matrix(value: list[Any]) -> bool:
    is_even = _is_list_of(value, list) and len({len(row) for row in value}) == 1
    return is_even and not any(isinstance(cell, dict | list) for cell in value[0])


def _by_column(value: dict[str, Any], is_top: bool) -> list[Any]:
    """The rows of lists of one length, such as `{"age": [3, 4], "size": [1, 2]}`."""
    columns = list(value.values())
    if len(columns) < 2 - is_top or not _is_list_of(columns, list) or set(_HEADINGS) & {*value}:
        return []
    holds_tables = all(isinstance(column[0], dict | list) for column in columns if column)
    if holds_tables or len({len(column) for column in columns}) > 1:
        return []
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _by_key(value: dict[str, Any], hints: ReadHints) -> list[Any]:
    """The rows of objects that share their keys. The outer keys name the rows or the columns."""
    inner = list(value.values())
    if len(inner) < 2 or not _is_list_of(inner, dict):
        return []
    if not all(2 * len(inner[0].keys() & one.keys()) > len(one) for one in inner):
        return []
    if any(_is_list_of(cell, dict) for cell in inner[0].values()):
        return []
    if _are_numbers(value) != _are_numbers(inner[0]):
        is_by_row = _are_numbers(value)
    elif hints.expect_header:
        is_by_row = len(match(hints.names, inner[0])) > len(match(hints.names, value))
    else:
        is_by_row = len(value) > len(inner[0])
    if is_by_row:
        return inner
    rows: dict[str, dict[str, Any]] = {}
    for name, column in value.items():
        for row, cell in column.items():
            rows.setdefault(row, {})[name] = cell
    return list(rows.values())


def _are_numbers(keys: dict[Any, Any]) -> bool:
    return all(str(key).isdecimal() for key in keys)


def _has_names(rows: list[Any], hints: ReadHints) -> bool:
    tops = {name.partition(".")[0] for name in hints.names}
    return isinstance(rows[0], dict) and len(match(tops, rows[0])) > len(tops) / 2
