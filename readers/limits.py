"""The most that readers accept, and the size of the batches that they yield."""

from ..schemas.dataset import Feature
from ..schemas.errors import InputError

COLUMNS = 100_000
ROW_BYTES = 16 << 20
"""Of one line, cell, record or document."""
NESTING = 32
IMAGE_PIXELS = 64_000_000
SEQUENCE_STEPS = 100_000
WHOLE_BYTES = 4 << 30
"""Of what is held in memory whole: a compressed array, or a long table's sequences."""
DOCUMENT_BYTES = 512 << 20
"""Of a workbook or a JSON array once unpacked. Their parsers need several times as much."""
SHEET_CELLS = 50_000_000
ZIP_FILES = 1_000_000
RESULT_BYTES = 16 << 30
"""Of a query's result, which is kept on disk."""
RARE_KEYS = 100
"""With more rare keys than this in a file of records, none of them is a column."""

BATCH_ROWS = 65_536
BATCH_CELLS = 4_000_000
BATCH_BYTES = 16 << 20
BATCH_IMAGE_FILES = 128


def check(what: str, count: int, limit: int, advice: str) -> None:
    if count > limit:
        raise InputError(f"{what} is over the limit of {limit:,}. {advice}")


def check_columns(source: object, count: int) -> None:
    check(f"The count of columns in {source}", count, COLUMNS, "Keep fewer columns.")


def most_steps(sequence: Feature) -> int:
    return SEQUENCE_STEPS if sequence.any_length else sequence.shape[0]


def batch_rows(cells_per_row: int) -> int:
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(1, cells_per_row)))


def is_rare(count: int, rows: int) -> bool:
    """A key that is in under one row in a hundred, or in just one of many."""
    return 100 * count < rows or (count == 1 and rows >= 20)
