"""Spreadsheets. The table is on the sheet with the most cells."""

import re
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
        _check_extents(path)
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


def _check_extents(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can take all the memory."""
    with zipfile.ZipFile(path) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+").fullmatch, archive.namelist()):
            start = archive.open(name).read(4096).decode(errors="ignore")
            if corner := re.search(r'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', start):
                digits = enumerate(reversed(corner[1]))
                columns = sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in digits)
                limits.check(
                    f"The count of cells up to {corner[1]}{corner[2]} in {path}",
                    columns * int(corner[2]),
                    limits.SHEET_CELLS,
                    "Delete the rows and columns beyond the table, or save it as CSV.",
                )


def _text(cell: object) -> str:
    """A column of a sheet may mix types, so it is read as the text of a CSV file is."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
