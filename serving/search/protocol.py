"""A search as a Predict request, so that TF Serving's own stubs can send one.

The request names a signature that the server answers itself. Its inputs are the queries' raw
features, and a scalar for each option. No feature's name has a dot, so the two cannot collide.
"""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from ...schemas.errors import InputError
from ...schemas.serving_options import SearchOptions
from ...schemas.signatures import bytes_twin
from ..tensors import Tensors
from .searcher import Answers

SEARCH = "search"
DESCRIBE_INDEX = "describe_index"
"""Takes any inputs. It gives the `index`'s summary and its model's `manifest`, as JSON."""
SIGNATURES = (SEARCH, bytes_twin(SEARCH), DESCRIBE_INDEX)

OPTIONS = tuple(field.name for field in fields(SearchOptions))
_SWITCHES = [field.name for field in fields(SearchOptions) if field.type is bool]
_PREFIX = "search."
_SEARCHABLE = "searchable"


def write_request(tensors: Tensors, options: SearchOptions) -> Tensors:
    """The inputs of a search."""
    given = {name: value for name, value in asdict(options).items() if value is not None}
    return tensors | {_PREFIX + name: np.array(value) for name, value in given.items()}


def read_request(inputs: Tensors) -> tuple[Tensors, SearchOptions]:
    """The queries' tensors and the options. Raises `InputError` if an option is wrong."""
    names = {_PREFIX + name: name for name in OPTIONS}
    given = {
        names[name]: array.item() if array.size == 1 else array
        for name, array in inputs.items()
        if name in names
    }
    return {name: inputs[name] for name in inputs if name not in names}, checked_options(given)


def checked_options(given: dict[str, Any]) -> SearchOptions:
    """Options from a caller, whose values may be of any type."""
    for name, value in given.items():
        if type(value) is not (bool if name in _SWITCHES else int):
            expected = "true or false" if name in _SWITCHES else "one integer"
            raise InputError(f"The option {name} must be {expected}.")
    return SearchOptions(**given)


def write_response(answers: Answers) -> Tensors:
    """The outputs of a search: each column of the matches, and a flag for each query."""
    return answers.columns | {_SEARCHABLE: answers.searchable}


def read_response(outputs: Tensors) -> Answers:
    """The inverse of `write_response`."""
    columns = {name: array for name, array in outputs.items() if name != _SEARCHABLE}
    return Answers(columns, outputs[_SEARCHABLE])
