"""Tables such as `labels.csv`, which lie beside images or documents and have a row for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...schemas.errors import InputError
from .. import formats
from ..cells import values
from ..frame import Declared, Frame, Hints
from ..names import distinct, fold, name_words
from ..sources.files import blaming
from ..splitting.splits import TRAIN, split_index

MOST_TABLES = 10
LABEL_WORDS = ("label", "labels", "class", "target", "category", "y")

Columns = dict[str, list[str]]


@dataclass(frozen=True)
class Labels:
    source: str
    columns: Columns
    """A cell for each file, which is empty where no row names the file."""
    label: str | None
    """The column that holds the labels, where that is plain."""

    def rows(self, start: int, stop: int) -> "Labels":
        return replace(self, columns={name: c[start:stop] for name, c in self.columns.items()})

    def added_to(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Its labels take the place of the subfolders' names, and so do its splits."""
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
                declared=Declared(asides=tuple(n for n in names.values() if n != "split")),
                read_as={**frame.read_as, "table of labels": self.source},
            )


def labels_of(files: Sequence[Path], tables: Sequence[Path], hints: Hints) -> Labels | None:
    """What the tables say of the files, if any has a column that names them."""
    # A competition's sample of a submission has made-up labels.
    tables = [table for table in tables if "submission" not in table.name.lower()]
    if not 0 < len(tables) <= MOST_TABLES:
        return None
    by_name: dict[str, list[int]] = defaultdict(list)
    for index, file in enumerate(files):
        for name in _names_of(file):
            by_name[name].append(index)
    columns: Columns = {}
    used = []
    for table in tables:
        cells = _read(table, hints)
        if (key := _key_column(cells, by_name)) is None:
            continue
        used.append(table.name)
        named = [_only(by_name.get(_tidy(cell), []), files, table) for cell in cells.pop(key)]
        for name, column in cells.items():
            filled = columns.setdefault(name, [""] * len(files))
            for index, cell in zip(named, column, strict=True):
                if index is not None:
                    filled[index] = filled[index] or cell
    return Labels(", ".join(used), columns, _label_column(columns)) if columns else None


def _names_of(file: Path) -> Iterator[str]:
    """With up to two of its folders, and with or without its suffix."""
    for depth in (1, 2, 3):
        name = "/".join(file.parts[-depth:])
        yield from (name, name.removesuffix(file.suffix))


def _tidy(cell: str) -> str:
    return "/".join(cell.replace("\\", "/").removeprefix("./").split("/")[-3:])


def _read(table: Path, hints: Hints) -> Columns:
    """Nothing if it is no table, for then it is only a file that lies beside the data."""
    parts: Columns = defaultdict(list)
    with suppress(InputError), blaming(table):
        for frame in formats.frames(table, Hints(encoding=hints.encoding), None):
            if frame.array_shape is not None:
                return {}
            rows = max(map(len, parts.values()), default=0)
            for name, cells in frame.columns.items():
                parts[name] += [""] * (rows - len(parts[name])) + values.strings(cells).tolist()
        rows = max(map(len, parts.values()), default=0)
        return {name: cells + [""] * (rows - len(cells)) for name, cells in parts.items()}
    return {}


def _key_column(cells: Columns, by_name: dict[str, list[int]]) -> str | None:
    """A name beats a bare number, which may only count the rows."""
    known = {name: by_name.keys() & map(_tidy, column) for name, column in cells.items()}
    key = max(known, key=lambda n: (len(known[n]), sum(map(len, known[n]))), default=None)
    if key is None:
        return None
    files = len({index for indices in by_name.values() for index in indices})
    return key if len(known[key]) > min(files, len(cells[key])) / 2 else None


def _only(indices: list[int], files: Sequence[Path], table: Path) -> int | None:
    """`1.png` may lie in both `train` and `test`. The table's own place or name then decides."""
    if len(indices) > 1:
        indices = [index for index in indices if files[index].is_relative_to(table.parent)]
    if len(indices) > 1:
        splits = (split_index(word) for word in name_words(table.stem))
        split = next((split for split in splits if split is not None), TRAIN)
        folders = {index: files[index].parts[len(table.parent.parts) : -1] for index in indices}
        indices = [index for index in indices if split in map(split_index, folders[index])]
    return indices[0] if len(indices) == 1 else None


def _label_column(columns: Columns) -> str | None:
    names = [name for name in columns if name != "split"]
    exact = (name for word in LABEL_WORDS for name in names if fold(name) == word)
    near = (name for word in LABEL_WORDS[:-1] for name in names if word in name_words(name))
    return next(exact, None) or next(near, None) or (names[0] if len(names) == 1 else None)
