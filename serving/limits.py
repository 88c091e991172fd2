"""The most that the server accepts, and the size of the requests that a model is run on."""

from math import prod

from ..schemas.dataset import MAX_WORDS, Dataset

MAX_GRPC_REQUEST_BYTES = 512 << 20
MAX_REST_BODY_BYTES = 128 << 20
MAX_JSON_VALUES = 2**24
MAX_JSON_CONTAINERS = 2**22
"""Lists and objects. Two bytes of JSON make one, and it takes sixty in memory."""
MAX_RANK = 32
MAX_IMPLIED_VALUES = 2**24
"""A few bytes can ask for a tensor of any size, since values that are left out are filled in."""
MAX_RESPONSE_BYTES = 512 << 20
MAX_QUEUED_BYTES = 1 << 30
"""Bounds the requests that wait for one version, and also the REST bodies that are arriving."""
MAX_MATCHES = 2**20
"""In the answer to one search."""
MAX_QUEUED_SEARCHES = 1000

MAX_BATCH_ROWS = 4096
MAX_BATCH_VALUES = 2**21


def max_batch_rows(dataset: Dataset, max_rows: int = MAX_BATCH_ROWS) -> int:
    """The rows to run at a time, few enough that several such batches fit in memory together."""
    row_values = sum(prod(tensor.shape) for tensor in dataset.tensors.values())
    row_values += MAX_WORDS * sum(feature.is_text for feature in dataset.features)
    return max(1, min(max_rows, MAX_BATCH_VALUES // row_values))
