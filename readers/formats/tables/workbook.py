"""Spreadsheets. Unless a sheet is named, the table is on the one with the most cells."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook

from ....schemas.errors import InputError
from ... import limits
from ...column_names import match, suggest
from ...frame import Frame, ReadHints
from ...sources.files import check_unpacked_size, head, open_seekable
from ..ranges import Span
from .layout import cell_text, table_frames

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]{0,150}>')


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads one sheet as the rows of a CSV file are read."""
    if head(path, 2) == b"PK":
        check_unpacked_size(path, limits.DOCUMENT_BYTES)
        _check_extents(path)
    try:
        with open_seekable(path) as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = map(book.get_sheet_by_name, _wanted(book.sheet_names, hints, path))
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise ValueError(error) from None

    def rows() -> Iterator[list[str]]:
        return ([*map(cell_text, row)] for row in (sheet.iter_rows() if sheet.height else ()))

    return table_frames(rows, hints, path, {"format": "workbook", "sheet": sheet.name})


def _wanted(names: list[str], hints: ReadHints, path: Path) -> list[str]:
    """The sheet that was asked for, or else all of them."""
    if hints.sheet is None:
        return names
    if found := match([hints.sheet], names):
        return [found[hints.sheet]]
    if hints.sheet.isdecimal() and 0 < int(hints.sheet) <= len(names):
        return [names[int(hints.sheet) - 1]]
    if hints.strict or len(names) > 1:
        raise InputError(f"{path} has no sheet {hints.sheet!r}. {suggest(hints.sheet, names)}")
    return names


def _check_extents(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can take all the memory."""
    with open_seekable(path) as file, zipfile.ZipFile(file) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+").fullmatch, archive.namelist()):
            column, row = _far_corner(archive.open(name))
            digits = enumerate(reversed(column))
            limits.check(
                f"The count of cells up to {column}{row} in {path}",
                row * sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in digits),
                limits.SHEET_CELLS,
                "Delete the rows and columns beyond the table, or save it as CSV.",
            )


def _far_corner(sheet: IO[bytes]) -> tuple[str, int]:
    """The last column and row that hold something. A sheet's own record of them may be wrong."""
    columns, row, block = {b"A"}, 0, b""
    while more := sheet.read(1 << 20):
        block = block[-200:] + more
        if cells := _FILLED_CELL.findall(block):
            letters, numbers = zip(*cells, strict=True)
            columns.update(letters)
            row = max(row, *map(int, set(numbers)))
    return max(columns, key=lambda letters: (len(letters), letters)).decode(), row
