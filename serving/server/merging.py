"""Running several requests as one, and giving each its own rows back."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from grpc import StatusCode

from ..errors import ServingError
from ..saved_model import Signature
from ..tensors import Tensors, joined


class Request(NamedTuple):
    inputs: Tensors
    rows: int


def run_together(
    signature: Signature, requests: list[Request], strict: bool
) -> Sequence[Tensors | Exception]:
    """If the batch fails each request runs alone, so that a bad one fails only itself."""
    if len(requests) > 1:
        with contextlib.suppress(Exception):
            return _run_merged(signature, requests)
    return [_run_alone(signature, request, strict) for request in requests]


def shared_rows(tensors: Tensors) -> int | None:
    first_axes = {array.shape[0] if array.ndim else None for array in tensors.values()}
    return first_axes.pop() if len(first_axes) == 1 else None


def _run_merged(signature: Signature, requests: list[Request]) -> list[Tensors]:
    outputs = signature.run(joined([request.inputs for request in requests]))
    _check_rows(outputs, sum(request.rows for request in requests))
    answers, start = [], 0
    for request in requests:
        end = start + request.rows
        answers.append({name: output[start:end] for name, output in outputs.items()})
        start = end
    return answers


def _run_alone(signature: Signature, request: Request, strict: bool) -> Tensors | Exception:
    try:
        outputs = signature.run(request.inputs)
        if strict:
            _check_rows(outputs, request.rows)
    except Exception as error:
        return error
    return outputs


def _check_rows(outputs: Tensors, rows: int) -> None:
    if shared_rows(outputs) != rows:
        raise ServingError(
            StatusCode.FAILED_PRECONDITION,
            "Batched output tensor's 0th dimension does not equal the sum of the 0th dimension "
            "sizes of the input tensors",
        )
