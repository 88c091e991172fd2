"""Folders in which each file is one row: an image or a document.

The labels are the names of subfolders, or come from a table such as `labels.csv` beside the files.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ...schemas.errors import InputError
from .. import formats, limits
from ..cells import values
from ..column_names import distinct, fold, name_words
from ..frame import FileMetadata, Frame, ReadHints, Role
from ..sources.files import detect_encoding, head, read_errors
from ..splitting.splits import TRAIN, split_index

FileKind = Literal["image", "text"]

DOCUMENT_SUFFIXES = (".txt", ".md", ".rst", ".text")
FILES_PER_FRAME = 512


MAX_TABLES = 10
LABEL_WORDS = ("label", "labels", "class", "target", "category", "y")

StringColumns = dict[str, list[str]]


def has_split_folders(paths: Sequence[Path], root: Path) -> bool:
    """Whether the top folders name splits, with `train` among them."""
    tops = {parts[0] for path in paths if len(parts := path.parts[len(root.parts) :]) > 1}
    return TRAIN in map(split_index, tops)


def frames(
    paths: Sequence[Path], root: Path, kind: FileKind, has_splits: bool, hints: ReadHints
) -> Iterator[Frame]:
    """Yields a row for each file: its path or its text, its name, its label and its split."""

    def row(path: Path) -> tuple[str, str, str, str]:
        name = path.relative_to(root)
        cell = f"./{name.as_posix()}" if kind == "image" else _document(path, hints)
        folders = list(name.parts[:-1])
        is_in_split = has_splits and folders and split_index(folders[0]) is not None
        split = folders.pop(0) if is_in_split else "train"
        return cell, name.as_posix(), "/".join(folders), split

    roles: dict[Role, str] = {"id": "file", "label": "label", "split_column": "split"}
    read_as = {"format": f"{kind} files"}
    for rows in limits.chunked(map(row, paths), FILES_PER_FRAME, lambda row: len(row[0])):
        columns = dict(zip([kind, *roles.values()], np.array(rows, object).T, strict=True))
        yield Frame(
            columns, str(root), folder=root, named=False, kind=kind, roles=roles, read_as=read_as
        )


def _document(path: Path, hints: ReadHints) -> str:
    with read_errors(path):
        data = head(path, limits.ROW_BYTES + 1)
        limits.check(f"The size of {path}", len(data), limits.ROW_BYTES, "Cut it into parts.")
        return data.decode(detect_encoding(path, hints.encoding))


@dataclass(frozen=True)
class LabelTable:
    """What the tables beside a folder's files say about each of them."""

    source: str
    columns: StringColumns
    """A cell for each file, which is empty where no row names the file."""
    label: str | None
    """The column that holds the labels, if that is clear."""

    def rows(self, start: int, stop: int) -> "LabelTable":
        """The part that describes the files from `start` up to `stop`."""
        return replace(self, columns={name: c[start:stop] for name, c in self.columns.items()})

    def added_to(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Adds its columns to the frames. Its labels and splits replace those of the subfolders."""
        start = 0
        for frame in frames:
            part = self.rows(start, start + len(frame)).columns
            taken = [name for name in frame.columns if name not in ("label", "split")]
            names = dict(zip(part, distinct(list(part), taken), strict=True))
            columns = frame.columns | {names[n]: np.array(c, object) for n, c in part.items()}
            is_split = [split_index(cell) is not None for cell in columns["split"]]
            columns["split"] = np.where(is_split, columns["split"], frame.columns["split"])
            roles = frame.roles | ({"label": names[self.label]} if self.label else {})
            if roles["label"] != "label" and "label" not in part:
                del columns["label"]
            start += len(frame)
            yield replace(
                frame,
                columns=columns,
                roles=roles,
                metadata=FileMetadata(
                    side_columns=tuple(n for n in names.values() if n != "split")
                ),
                read_as={**frame.read_as, "table of labels": self.source},
            )


def find_labels(
    files: Sequence[Path], tables: Sequence[Path], hints: ReadHints
) -> LabelTable | None:
    """Joins to the files each table that has a column of their names."""
    # A competition's sample of a submission has made-up labels.
    tables = [table for table in tables if "submission" not in table.name.lower()]
    if not 0 < len(tables) <= MAX_TABLES:
        return None
    by_name: dict[str, list[int]] = defaultdict(list)
    for index, file in enumerate(files):
        for name in _names_of(file):
            by_name[name].append(index)
    columns: StringColumns = {}
    used = []
    for table in tables:
        cells = _read(table, hints)
        if not cells or (key := _key_column(cells, by_name)) is None:
            continue
        used.append(table.name)
        candidates = (by_name.get(_short_path(cell), []) for cell in cells.pop(key))
        named = [_disambiguate(indices, files, table) for indices in candidates]
        for name, column in cells.items():
            filled = columns.setdefault(name, [""] * len(files))
            for index, cell in zip(named, column, strict=True):
                if index is not None:
                    filled[index] = filled[index] or cell
    return LabelTable(", ".join(used), columns, _label_column(columns)) if columns else None


def _names_of(file: Path) -> Iterator[str]:
    """What a table may call a file: with up to two folders, with or without its suffix."""
    for depth in (1, 2, 3):
        name = "/".join(file.parts[-depth:])
        yield from (name, name.removesuffix(file.suffix))


def _short_path(cell: str) -> str:
    return "/".join(cell.replace("\\", "/").removeprefix("./").split("/")[-3:])


def _read(table: Path, hints: ReadHints) -> StringColumns:
    """The table's columns. A file that is not a table gives none, and is no error."""
    parts: StringColumns = defaultdict(list)
    with suppress(InputError), read_errors(table):
        for frame in formats.frames(table, ReadHints(encoding=hints.encoding)):
            if frame.array_shape is not None:
                return {}
            rows = max(map(len, parts.values()), default=0)
            for name, cells in frame.columns.items():
                parts[name] += [""] * (rows - len(parts[name])) + values.strings(cells).tolist()
        rows = max(map(len, parts.values()), default=0)
        return {name: cells + [""] * (rows - len(cells)) for name, cells in parts.items()}
    return {}


def _key_column(cells: StringColumns, by_name: dict[str, list[int]]) -> str | None:
    """The column that names the most files. A name beats a bare number, which may count rows."""
    known = {name: by_name.keys() & map(_short_path, column) for name, column in cells.items()}
    key = max(known, key=lambda n: (len(known[n]), sum(map(len, known[n]))))
    files = len({index for indices in by_name.values() for index in indices})
    return key if len(known[key]) > min(files, len(cells[key])) / 2 else None


def _disambiguate(indices: list[int], files: Sequence[Path], table: Path) -> int | None:
    """`1.png` may lie in both `train` and `test`. The table's own place or name then decides."""
    if len(indices) > 1:
        indices = [index for index in indices if files[index].is_relative_to(table.parent)]
    if len(indices) > 1:
        splits = (split_index(word) for word in name_words(table.stem))
        split = next((split for split in splits if split is not None), TRAIN)
        folders = {index: files[index].parts[len(table.parent.parts) : -1] for index in indices}
        indices = [index for index in indices if split in map(split_index, folders[index])]
    return indices[0] if len(indices) == 1 else None


def _label_column(columns: StringColumns) -> str | None:
    names = [name for name in columns if name != "split"]
    exact = (name for word in LABEL_WORDS for name in names if fold(name) == word)
    near = (name for word in LABEL_WORDS[:-1] for name in names if word in name_words(name))
    return next(exact, None) or next(near, None) or (names[0] if len(names) == 1 else None)
