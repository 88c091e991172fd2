"""The largest input that readers accept, and the size of the batches that they yield."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ..schemas.dataset import Feature
from ..schemas.errors import InputError

COLUMNS = 100_000
ROW_BYTES = 16 << 20
"""The size of one line, cell, record or document."""
NESTING = 32
IMAGE_PIXELS = 64_000_000
SEQUENCE_STEPS = 100_000
SENSORS = 2000
ENTITIES = 100_000
"""Of one monitor."""
WHOLE_BYTES = 4 << 30
"""The size of what is held in memory whole: a compressed array, or a long table's sequences."""
DOCUMENT_BYTES = 512 << 20
"""The unpacked size of a workbook or a JSON document. Their parsers need several times as much."""
SHEET_CELLS = 50_000_000
ZIP_FILES = 1_000_000
RESULT_BYTES = 16 << 30
"""The size of a query's result, which is kept on disk."""
RARE_KEYS = 100
"""With more rare keys than this in a file of records, none of them is a column."""

BATCH_ROWS = 65_536
BATCH_CELLS = 4_000_000
BATCH_BYTES = 16 << 20
BATCH_IMAGE_FILES = 128

Item = TypeVar("Item")


def check(what: str, count: int, limit: int, advice: str) -> None:
    """Raises an `InputError` that names `what` and gives the advice, if `count` is over `limit`."""
    if count > limit:
        raise InputError(f"{what} is over the limit of {limit:,}. {advice}")


def check_columns(source: object, count: int) -> None:
    """Refuses a table that is too wide."""
    check(f"The count of columns in {source}", count, COLUMNS, "Keep fewer columns.")


def max_steps(sequence: Feature) -> int:
    """The length of the longest sequence that the model takes."""
    return SEQUENCE_STEPS if sequence.any_length else sequence.shape[0]


def batch_rows(cells_per_row: int) -> int:
    """How many rows of this width go into one batch."""
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(1, cells_per_row)))


def is_rare(count: int, rows: int) -> bool:
    """Whether a key that is in `count` of the rows is too rare to be a column."""
    return 100 * count < rows or (count == 1 and rows >= 20)


def chunked(
    items: Iterable[Item], max_items: int, size_of: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Groups the items into lists of at most `max_items` and about `BATCH_BYTES`."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if len(chunk) >= max_items or size >= BATCH_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
