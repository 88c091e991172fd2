"""The JSON of REST's `:search`."""

from itertools import pairwise
from threading import Event

import numpy as np
import orjson

from ...schemas.signatures import bytes_twin
from ..errors import invalid_argument
from ..search.local_searcher import LocalSearcher
from ..search.protocol import OPTIONS, SEARCH, checked_options
from ..search.searcher import Answers
from .json_tensors import parse_body, read_inputs
from .searches import check_matches, query_signature, search

QUERIES = ("instances", "inputs", "text")


def answer(body: bytearray, searcher: LocalSearcher, abandoned: Event) -> bytes:
    """Takes a body as for `:predict`, or one with `text`, with the options beside the queries."""
    request = parse_body(body, QUERIES)
    if unknown := request.keys() - {*QUERIES, *OPTIONS, "signature_name"}:
        raise invalid_argument(
            f"Unknown key {min(unknown)!r}. The options are {', '.join(OPTIONS)}."
        )
    given = {name: request[name] for name in OPTIONS if request.get(name) is not None}
    if "text" in request:
        if not isinstance(request["text"], str):
            raise invalid_argument("'text' must be a string.")
        answers = searcher.text_answers(request["text"], checked_options(given))
        check_matches(len(answers.columns["query"]))
    else:
        signature = query_signature(searcher, request.get("signature_name") == bytes_twin(SEARCH))
        tensors = read_inputs(request, signature.input_dtypes)
        answers = search(searcher, tensors, checked_options(given), abandoned)
    return _written(answers)


def _written(answers: Answers) -> bytes:
    """A list of matches for each query, or null for one that had nothing to search by."""
    matches = answers.records()
    bounds = np.searchsorted(answers.columns["query"], np.arange(len(answers.searchable) + 1))
    each = [
        matches[start:end] if searchable else None
        for (start, end), searchable in zip(pairwise(bounds), answers.searchable, strict=True)
    ]
    return orjson.dumps({"matches": each})
