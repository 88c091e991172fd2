"""Spreadsheets. The table is on the sheet with the most cells."""

import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from .. import limits
from ..files import check_unpacked_size
from ..frame import Frame, Hints
from .grid import SAMPLE_ROWS, find_grid


def frames(path: Path, hints: Hints) -> Iterator[Frame]:
    if zipfile.is_zipfile(path):
        check_unpacked_size(path, limits.DOCUMENT_BYTES)
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = map(book.get_sheet_by_name, book.sheet_names)
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise ValueError(error) from None
    rows = ([_text(cell) for cell in row] for row in (sheet.iter_rows() if sheet.height else ()))
    sample = list(islice(rows, SAMPLE_ROWS))
    grid = find_grid(sample, hints, path)
    data = islice(enumerate(chain(sample, rows), 1), grid.skipped, None)
    yield from grid.frames(data, path, {"format": "workbook", "sheet": sheet.name})


def _text(cell: object) -> str:
    """A column of a sheet may mix types, so it is read as the text of a CSV file is."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
