"""Tensors to and from the JSON of TF Serving's REST API."""

import base64
import json
import struct
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import orjson
from grpc import StatusCode
from pydantic_core import from_json

from .. import limits
from ..errors import ServingError, invalid_argument, too_large
from ..tensors import Tensors

_JSON_TYPES = {"f": {int, float}, "i": {int}, "u": {int}, "b": {bool}, "O": {str, dict}}


def parse_body(
    body: bytes | bytearray, one_of: tuple[str, ...] = ("instances", "inputs")
) -> dict[str, Any]:
    """The JSON object of a request, within the limits on its size. It has `one_of` these keys."""
    if len(body) > 2 * limits.MAX_JSON_CONTAINERS:
        if body.count(b"[") + body.count(b"{") > limits.MAX_JSON_CONTAINERS:
            raise too_large(limits.MAX_JSON_CONTAINERS, "lists and objects")
        if body.count(b",") > limits.MAX_JSON_VALUES:
            raise too_large(limits.MAX_JSON_VALUES, "values")
    try:
        request = from_json(body)  # As fast as orjson, which refuses NaN and Infinity.
    except ValueError as error:
        raise invalid_argument(f"JSON Parse error: {error}") from error
    if not isinstance(request, dict):
        raise invalid_argument("The body must be a JSON object.")
    if sum(key in request for key in one_of) != 1:
        keys = " and ".join(map(repr, one_of))
        raise invalid_argument(f"The body must have exactly one of {keys}.")
    if not isinstance(request.get("signature_name", ""), str):
        raise invalid_argument("'signature_name' key must be a string value.")
    return request


def read_inputs(request: dict[str, Any], dtypes: Mapping[str, np.dtype | None]) -> Tensors:
    """The inputs in a request of the row or the columnar format, with the given dtypes."""
    if "instances" in request:
        columns = _columns_of_rows(request["instances"], list(dtypes))
    elif _is_named(request["inputs"]):
        columns = request["inputs"]
    elif len(dtypes) == 1:
        columns = dict.fromkeys(dtypes, request["inputs"])
    else:
        raise invalid_argument(f"'inputs' must be an object with the keys {', '.join(dtypes)}.")
    if missing := dtypes.keys() - columns.keys():
        raise invalid_argument(
            f"Missing named input: {', '.join(sorted(missing))} in 'inputs' object."
        )
    return {name: _array(name, columns[name], dtype) for name, dtype in dtypes.items()}


def write_outputs(outputs: Tensors, *, as_rows: bool) -> bytes:
    """The body of a response, in the row or the columnar format."""
    columns = {name: _json_value(name, array) for name, array in outputs.items()}
    if as_rows:
        first_axes = {array.shape[:1] for array in outputs.values()}
        if len(first_axes) != 1 or () in first_axes:
            raise invalid_argument(
                "For the row format all output tensors need the same first dimension."
            )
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
        raise invalid_argument("'instances' must be a list that is not empty.")
    if len(names) == 1 and not _is_named(rows[0]):
        return {names[0]: rows}
    expected = set(names)
    for number, row in enumerate(rows):
        if not isinstance(row, dict):
            raise invalid_argument(
                f"Instance {number} must be an object with the keys {', '.join(names)}."
            )
        if row.keys() != expected:
            raise invalid_argument(
                f"Failed to process element: {number} of 'instances' list. Its keys differ from "
                f"the inputs in: {', '.join(sorted(row.keys() ^ expected))}."
            )
    return {name: [row[name] for row in rows] for name in names}


def _array(name: str, value: Any, dtype: np.dtype | None) -> np.ndarray:
    if dtype is None or dtype == np.float16:
        raise ServingError(
            StatusCode.UNIMPLEMENTED, f"The type of {name} is not supported in JSON."
        )
    shape, values = _flattened(name, value)
    if wrong := set(map(type, values)) - _JSON_TYPES[dtype.kind]:
        if list in wrong:
            raise _uneven(name)
        found = next(value for value in values if type(value) in wrong)
        shown = "an object" if isinstance(found, dict) else json.dumps(found)
        expected = "string" if dtype.kind == "O" else dtype.name
        raise invalid_argument(
            f"Input {name} has a value that is not of expected type {expected}: {shown}"
        )
    try:
        if dtype.kind == "O":
            return np.array(list(map(_bytes, values)), object).reshape(shape)
        return _numbers(values, dtype).reshape(shape)
    except ValueError as error:
        raise invalid_argument(f"Cannot read input {name}: {error}") from error


def _flattened(name: str, value: Any) -> tuple[list[int], list[Any]]:
    """The shape of nested lists, and their values. NumPy takes several times as long."""
    shape, values = [], [value]
    while values and type(values[0]) is list:
        if len(shape) == limits.MAX_RANK:
            raise invalid_argument(f"The lists in {name} are nested over {limits.MAX_RANK} deep.")
        shape.append(len(values[0]))
        if set(map(type, values)) != {list} or set(map(len, values)) != {shape[-1]}:
            raise _uneven(name)
        values = values[0] if len(values) == 1 else list(chain.from_iterable(values))
    return shape, values


def _uneven(name: str) -> ServingError:
    return invalid_argument(f"The lists in {name} must all have the same shape.")


def _numbers(values: list[Any], dtype: np.dtype) -> np.ndarray:
    """`struct` converts and checks the range in one pass."""
    code = "d" if dtype.kind == "f" else dtype.char
    try:
        packed = struct.Struct(f"{len(values)}{code}").pack(*values)
    except struct.error:
        bounds = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
        raise ValueError(f"values must be from {bounds.min} to {bounds.max}") from None
    with np.errstate(over="ignore"):
        return np.frombuffer(packed, code).astype(dtype)


def _bytes(value: str | dict[str, Any]) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if _is_named(value) or not isinstance(value["b64"], str):
        raise ValueError('an object in place of a string must be {"b64": "..."}')
    return base64.b64decode(value["b64"], validate=True)


def _json_value(name: str, array: np.ndarray) -> Any:
    if array.dtype.name in ("float16", "bfloat16"):
        raise invalid_argument(f"The type of output {name} is not supported in JSON.")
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
