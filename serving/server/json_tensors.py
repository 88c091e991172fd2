"""Tensors to and from the JSON of TF Serving's REST API."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from grpc import StatusCode

from ..errors import ServingError, invalid
from ..tensors import Tensors

_JSON_TYPES = {"f": {int, float}, "i": {int}, "u": {int}, "b": {bool}, "O": {str, dict}}


def parse_body(body: bytes) -> dict[str, Any]:
    # orjson is several times faster, but refuses these two bare words.
    loads = json.loads if b"NaN" in body or b"Infinity" in body else orjson.loads
    try:
        request = loads(body)
    except (ValueError, RecursionError) as error:
        raise invalid(f"JSON Parse error: {error}") from error
    if not isinstance(request, dict):
        raise invalid("The body must be a JSON object.")
    if ("instances" in request) == ("inputs" in request):
        raise invalid("The body must have exactly one of 'instances' and 'inputs'.")
    if not isinstance(request.get("signature_name", ""), str):
        raise invalid("'signature_name' key must be a string value.")
    return request


def read_inputs(request: dict[str, Any], dtypes: Mapping[str, np.dtype | None]) -> Tensors:
    if "instances" in request:
        columns = _columns_of_rows(request["instances"], list(dtypes))
    elif _is_named(request["inputs"]):
        columns = request["inputs"]
    elif len(dtypes) == 1:
        columns = dict.fromkeys(dtypes, request["inputs"])
    else:
        raise invalid(f"'inputs' must be an object with the keys {', '.join(dtypes)}.")
    if missing := dtypes.keys() - columns.keys():
        raise invalid(f"Missing named input: {', '.join(sorted(missing))} in 'inputs' object.")
    return {name: _array(name, columns[name], dtype) for name, dtype in dtypes.items()}


def write_outputs(outputs: Tensors, *, as_rows: bool) -> bytes:
    columns = {name: _json_value(name, array) for name, array in outputs.items()}
    if as_rows:
        first_axes = {array.shape[:1] for array in outputs.values()}
        if len(first_axes) != 1 or () in first_axes:
            raise invalid("For the row format all output tensors need the same first dimension.")
    if len(columns) == 1:
        (answer,) = columns.values()
    elif as_rows:
        rows = zip(*columns.values(), strict=True)
        answer = [dict(zip(columns, row, strict=True)) for row in rows]
    else:
        answer = columns
    key = "predictions" if as_rows else "outputs"
    return orjson.dumps({key: answer}, option=orjson.OPT_SERIALIZE_NUMPY)


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() != {"b64"}


def _columns_of_rows(rows: Any, names: list[str]) -> dict[str, Any]:
    if not isinstance(rows, list) or not rows:
        raise invalid("'instances' must be a list that is not empty.")
    if len(names) == 1 and not _is_named(rows[0]):
        return {names[0]: rows}
    expected = set(names)
    for number, row in enumerate(rows):
        if not isinstance(row, dict):
            raise invalid(f"Instance {number} must be an object with the keys {', '.join(names)}.")
        if row.keys() != expected:
            raise invalid(
                f"Failed to process element: {number} of 'instances' list. Its keys differ from "
                f"the inputs in: {', '.join(sorted(row.keys() ^ expected))}."
            )
    return {name: [row[name] for row in rows] for name in names}


def _array(name: str, value: Any, dtype: np.dtype | None) -> np.ndarray:
    if dtype is None or dtype == np.float16:
        raise ServingError(
            StatusCode.UNIMPLEMENTED, f"The type of {name} is not supported in JSON."
        )
    cells = np.array(value, object)
    values = cells.ravel().tolist()
    if wrong := set(map(type, values)) - _JSON_TYPES[dtype.kind]:
        if list in wrong:
            raise invalid(f"The lists in {name} must all have the same shape.")
        found = next(value for value in values if type(value) in wrong)
        shown = "an object" if isinstance(found, dict) else json.dumps(found)
        expected = "string" if dtype.kind == "O" else dtype.name
        raise invalid(f"Input {name} has a value that is not of expected type {expected}: {shown}")
    try:
        if dtype.kind == "O":
            return np.array([_bytes(value) for value in values], object).reshape(cells.shape)
        if dtype.kind in "iu" and values:
            limits = np.iinfo(dtype)
            if min(values) < limits.min or max(values) > limits.max:
                raise ValueError(f"values must be from {limits.min} to {limits.max}")
        with np.errstate(over="ignore"):
            return cells.astype(dtype)
    except (ValueError, OverflowError) as error:
        raise invalid(f"Cannot read input {name}: {error}") from error


def _bytes(value: str | dict[str, Any]) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if _is_named(value) or not isinstance(value["b64"], str):
        raise ValueError('an object in place of a string must be {"b64": "..."}')
    return base64.b64decode(value["b64"], validate=True)


def _json_value(name: str, array: np.ndarray) -> Any:
    if array.dtype.name in ("float16", "bfloat16"):
        raise invalid(f"The type of output {name} is not supported in JSON.")
    if array.dtype.kind == "O":
        write = _base64 if name.endswith("_bytes") else lambda text: text.decode(errors="replace")
        return np.array(list(map(write, array.flat)), object).reshape(array.shape).tolist()
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        cells = array.astype(object)  # orjson would write these three as null.
        cells[np.isnan(array)] = orjson.Fragment("NaN")
        cells[array == np.inf] = orjson.Fragment("Infinity")
        cells[array == -np.inf] = orjson.Fragment("-Infinity")
        return cells.tolist()
    return array[()]


def _base64(value: bytes) -> dict[str, str]:
    return {"b64": base64.b64encode(value).decode()}
