"""Where the rows lie in a JSON document: at its top, under a key, or column by column."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....schemas.errors import DoubtError, InputError
from ... import limits
from ...frame import Hints
from ...names import listing, match, suggest

_HEADINGS = ("columns", "fields", "column_names", "header", "headers", "feature_names")


def rows_of(document: Any, hints: Hints, path: Path) -> tuple[str, list[Any]]:
    """The keys that lead to the rows, with points between, and the rows as objects or lists."""
    found = dict(_tables(document, (), hints))
    if hints.records in found:
        return hints.records or "", found[hints.records]
    if hints.records and hints.insist:
        raise InputError(
            f"--records is {hints.records!r}, but {path} has no rows there. "
            f"{suggest(hints.records, found)}"
        )
    if not found:
        return "", document if isinstance(document, list) else [document]
    if hints.expect_header and len(found) > 1:
        found = {key: rows for key, rows in found.items() if _has_names(rows, hints)} or found
    most = max(map(len, found.values()))
    rivals = [
        key for key, rows in found.items() if len(rows) > max(1, most / 10) or len(rows) == most
    ]
    if len(rivals) > 1:
        raise DoubtError(
            f"{path} has rows under each of {listing(rivals)}. Choose with --records.",
            {"records": max(rivals, key=lambda key: len(found[key]))},
        )
    return rivals[0], found[rivals[0]]


def _tables(value: Any, keys: tuple[str, ...], hints: Hints) -> Iterator[tuple[str, list[Any]]]:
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
    """Such as `[{"page": 1}, [rows]]`."""
    return len(value) == 2 and isinstance(value[0], dict) and _is_list_of(value[1], dict)


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, kind) for x in value)


def _is_matrix(value: list[Any]) -> bool:
    is_even = _is_list_of(value, list) and len({len(row) for row in value}) == 1
    return is_even and not any(isinstance(cell, dict | list) for cell in value[0])


def _by_column(value: dict[str, Any], is_top: bool) -> list[Any]:
    """From lists of one length, such as `{"age": [3, 4], "size": [1, 2]}`."""
    columns = list(value.values())
    if len(columns) < 2 - is_top or not _is_list_of(columns, list) or set(_HEADINGS) & {*value}:
        return []
    holds_tables = all(isinstance(column[0], dict | list) for column in columns if column)
    if holds_tables or len({len(column) for column in columns}) > 1:
        return []
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _by_key(value: dict[str, Any], hints: Hints) -> list[Any]:
    """From objects that share their keys. The outer keys name either the rows or the columns."""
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


def _has_names(rows: list[Any], hints: Hints) -> bool:
    tops = {name.partition(".")[0] for name in hints.names}
    return isinstance(rows[0], dict) and len(match(tops, rows[0])) > len(tops) / 2
