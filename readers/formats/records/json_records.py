"""JSON Lines, or one JSON document that holds the rows."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ....schemas.errors import InputError
from ... import limits
from ...frame import Frame, Hints
from ...sources.files import lines, open_bytes, suffix
from ..blocks import Span, line_spans, read_span
from ..tables.grid import cell_text, table_frames
from .flattening import object_frames
from .json_shapes import rows_of

OBJECTS = "JSON objects"
"""The layout of these frames."""

_SPACE = re.compile(r"[\s,]*")


def frames(path: Path, encoding: str, hints: Hints, span: Span | None) -> Iterator[Frame]:
    if span or _has_an_object_a_line(path, encoding):
        return record_frames(_lines(path, encoding, span), path, hints)
    key, rows = rows_of(_document(path, encoding), hints, path)
    read_as = {"format": "JSON"} | ({"records": key} if key else {})
    if rows and all(isinstance(row, list) for row in rows):
        cells = [[cell_text(cell) for cell in row] for row in rows]
        return table_frames(lambda: cells, hints, path, read_as)
    records = ((_object(row, f"Item {n}", path), 0) for n, row in enumerate(rows, 1))
    return (replace(frame, read_as=read_as) for frame in record_frames(records, path, hints))


def record_frames(
    records: Iterable[tuple[dict[str, Any], int]], path: Path, hints: Hints
) -> Iterator[Frame]:
    """Of JSON objects, each with its size."""
    own = object_frames(records, path, hints, {"format": "JSON"})
    return (replace(frame, layout=OBJECTS) for frame in own)


def spans(path: Path, encoding: str, size: int) -> list[Span]:
    is_lines = encoding.startswith("utf-8") and _has_an_object_a_line(path, encoding)
    return line_spans(path, size) if is_lines else []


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
    part = io.BytesIO(read_span(path, span)) if span else open_bytes(path)
    for number, line in enumerate(lines(part, encoding, path), 1):
        if not line.isspace():
            with _naming_faults(path, number):
                record = json.loads(line.rstrip())
            yield _object(record, f"Line {number}", path), len(line)


def _document(path: Path, encoding: str) -> Any:
    """Values that follow one another, as `jq` prints them, are a list."""
    with io.TextIOWrapper(open_bytes(path), encoding) as file:
        text = file.read(limits.DOCUMENT_BYTES + 1)
    limits.check(f"The size of {path}", len(text), limits.DOCUMENT_BYTES, "Use JSON Lines.")
    values, end, decoder = [], 0, json.JSONDecoder()
    with _naming_faults(path, 1):
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    return values[0] if len(values) == 1 else values


def _object(record: Any, where: str, path: Path) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InputError(f'{where} of {path} is not an object such as {{"age": 3}}. Mend it.')
    return record


@contextmanager
def _naming_faults(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {line + error.lineno - 1} of {path} is not valid JSON: {error.msg} at character "
            f"{error.colno}. Check that the file is whole."
        ) from None
    except RecursionError:
        raise InputError(f"Line {line} of {path} is nested too deeply. Flatten it.") from None
