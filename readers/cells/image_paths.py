"""The files that a column's cells name."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...schemas.dataset import MISSING_TOKENS
from ..frame import Frame
from ..sources import archives
from ..sources.files import is_file

Source = Path | bytes | None


def sources(frame: Frame, name: str) -> list[Source]:
    """Each cell's file or its contents, or None if the cell is missing."""
    column = frame.columns[name]
    cells = column.tolist() if isinstance(column, np.ndarray) else column.to_pylist()
    locator = Locator()
    return [locator.source(cell, frame.origin(index).path) for index, cell in enumerate(cells)]


class Locator:
    """A relative path starts from its table's folder, the current one, or one beside the table."""

    def __init__(self) -> None:
        self._subfolders: dict[Path, list[Path]] = {}

    def source(self, cell: object, table: Path) -> Source:
        if isinstance(cell, str | os.PathLike) and str(cell).strip().lower() not in MISSING_TOKENS:
            return self.locate(str(cell), table)
        return cell if isinstance(cell, bytes) and cell else None

    def locate(self, cell: str, table: Path) -> Path:
        path = Path(cell.strip().replace("\\", "/"))
        beside = table.parent / path.as_posix()
        if is_file(beside):
            return beside
        if is_file(path):
            return path
        if table.parent not in self._subfolders:
            self._subfolders[table.parent] = _subfolders(table.parent)
        folders = [f for f in self._subfolders[table.parent] if is_file(f / path.as_posix())]
        # `1.png` of `train.csv` is the one in `train`, though `test` has one too.
        folders = [folder for folder in folders if table.stem in folder.name] or folders
        return folders[0] / path.as_posix() if len(folders) == 1 else beside


def _subfolders(folder: Path) -> list[Path]:
    if (zipped := archives.folders_in(folder)) is not None:
        return zipped
    with suppress(OSError):
        return [path for path in folder.iterdir() if not path.suffix and path.is_dir()]
    return []
