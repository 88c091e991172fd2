"""The most that the server accepts, and the size of the requests that a model is run on."""

from math import prod

from ..schemas.dataset import MOST_WORDS, Dataset

GRPC_REQUEST_BYTES = 512 << 20
REST_BODY_BYTES = 128 << 20
JSON_VALUES = 2**24
JSON_CONTAINERS = 2**22
"""Lists and objects. Two bytes of JSON make one, and it takes sixty in memory."""
AXES = 32
IMPLIED_VALUES = 2**24
"""A few bytes can ask for a tensor of any size, since values that are left out are filled in."""
ANSWER_BYTES = 512 << 20
WAITING_BYTES = 1 << 30
"""Of the requests that wait for one version, and again of the REST bodies that are arriving."""

RUN_ROWS = 4096
RUN_VALUES = 2**21


def rows_at_once(dataset: Dataset, most: int = RUN_ROWS) -> int:
    """Few enough that the model's layers fit in memory, for several requests at once."""
    row_values = sum(prod(tensor.shape) for tensor in dataset.tensors.values())
    row_values += MOST_WORDS * len(dataset.of_kind("text"))
    return max(1, min(most, RUN_VALUES // row_values))
