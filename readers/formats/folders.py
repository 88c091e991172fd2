"""Folders in which each file is one row: an image or a document. Subfolders are labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from .. import limits
from ..frame import Frame, Hints, Role
from ..sources.files import blaming, encoding_of, head
from ..splitting.splits import TRAIN, split_index

Collection = Literal["image", "text"]

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
DOCUMENT_SUFFIXES = (".txt", ".md", ".rst", ".text")
FILES_PER_FRAME = 512


def has_split_folders(paths: Sequence[Path], root: Path) -> bool:
    tops = {parts[0] for path in paths if len(parts := path.parts[len(root.parts) :]) > 1}
    return TRAIN in map(split_index, tops)


def frames(
    paths: Sequence[Path], root: Path, kind: Collection, has_splits: bool, hints: Hints
) -> Iterator[Frame]:
    rows, size = [], 0
    for path in paths:
        name = path.relative_to(root)
        cell = f"./{name.as_posix()}" if kind == "image" else _document(path, hints)
        folders = list(name.parts[:-1])
        is_in_split = has_splits and folders and split_index(folders[0]) is not None
        split = folders.pop(0) if is_in_split else "train"
        rows.append((cell, name.as_posix(), "/".join(folders), split))
        size += len(cell)
        if len(rows) >= FILES_PER_FRAME or size >= limits.BATCH_BYTES:
            yield _frame(rows, root, kind)
            rows, size = [], 0
    if rows:
        yield _frame(rows, root, kind)


def _frame(rows: list[tuple[str, str, str, str]], root: Path, kind: Collection) -> Frame:
    roles: dict[Role, str] = {"id": "file", "label": "label", "split_column": "split"}
    return Frame(
        dict(zip([kind, *roles.values()], np.array(rows, object).T, strict=True)),
        source=str(root),
        folder=root,
        named=False,
        kind=kind,
        roles=roles,
        read_as={"format": f"{kind} files"},
    )


def _document(path: Path, hints: Hints) -> str:
    with blaming(path):
        data = head(path, limits.ROW_BYTES + 1)
        limits.check(f"The size of {path}", len(data), limits.ROW_BYTES, "Cut it into parts.")
        return data.decode(encoding_of(path, hints.encoding))
