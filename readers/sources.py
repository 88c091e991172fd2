"""From DATA, which is a file, a folder or a glob, to pieces of work and their frames."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from . import formats, limits
from .files import blaming, suffix
from .formats import arrays, dialects, folders
from .frame import Frame, Hints

FILES_PER_PIECE = 2048


@dataclass(frozen=True)
class Piece:
    """Files, or a part of one, that a worker can read alone."""

    paths: tuple[Path, ...]
    root: Path
    collection: folders.Collection | None = None
    """Set where each file is one row."""
    span: tuple[int, int] | None = None
    """The part of the only file, in its format's own units."""
    test: bool = False


def input_files(data: str) -> list[Path]:
    """Every file that DATA names, in natural order."""
    data = os.path.expanduser(data)
    named = [data] if os.path.exists(data) else glob.glob(data, recursive=True)
    files = {file for name in named for file in _files_under(Path(os.path.abspath(name)))}
    if not files:
        cause = "holds no files" if named else "does not exist"
        raise InputError(f"{data} {cause}. Give a file, a folder or a glob in quotes.")
    return sorted(files, key=_natural_order)


def whole(data: str, hints: Hints, test: bool = False) -> Piece:
    """The files of DATA that hold rows: not a README or the like beside them."""
    files = input_files(data)
    folder = Path(os.path.abspath(os.path.expanduser(data)))
    root = folder if folder.is_dir() else Path(os.path.commonpath([file.parent for file in files]))
    images = [file for file in files if suffix(file) in folders.IMAGE_SUFFIXES]
    documents = [file for file in files if suffix(file) in folders.DOCUMENT_SUFFIXES]
    tables = [file for file in files if formats.is_data_file(file)]
    if images and (len(images) >= len(tables) or hints.kind == "image"):
        return Piece(tuple(images), root, "image", test=test)
    if len(documents) > max(1, len(tables)) and _are_documents(documents, hints):
        return Piece(tuple(documents), root, "text", test=test)
    tables = tables or [file for file in files if suffix(file) != ".md"] or files
    return Piece(tuple(arrays.without_label_files(tables)), root, test=test)


def divided(piece: Piece, hints: Hints, dataset: Dataset) -> list[Piece]:
    if dataset.features[0].channels:
        return [piece]  # A sequence's steps may lie in any part of any file.
    if piece.collection:
        starts = range(0, len(piece.paths), FILES_PER_PIECE)
        return [replace(piece, paths=piece.paths[at : at + FILES_PER_PIECE]) for at in starts]
    pieces = []
    for path in piece.paths:
        with blaming(path):
            spans = formats.spans(path, hints)
        pieces += [replace(piece, paths=(path,), span=span) for span in spans or [None]]
    return pieces


def frames(piece: Piece, hints: Hints) -> Iterator[Frame]:
    """Of bounded size, none of them empty, in the files' order."""
    if piece.collection:
        yield from _bounded(folders.frames(piece.paths, piece.root, piece.collection, hints))
        return
    for path in piece.paths:
        with blaming(path):
            for frame in _bounded(formats.frames(path, hints, piece.span)):
                yield replace(frame, source=_shortest(path), folder=path.parent)


def _bounded(frames: Iterable[Frame]) -> Iterator[Frame]:
    start = 0
    for frame in frames:
        if not frame.columns:
            continue
        limits.check_columns("the data", len(frame.columns))
        size = limits.batch_rows(int(np.prod(frame.array_shape or len(frame.columns))))
        frame = replace(frame, start=start)
        for first in range(0, len(frame), size):
            yield frame if len(frame) <= size else frame.rows(first, first + size)
        start += len(frame)


def _files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif not path.is_dir():
        raise InputError(f"{path} is not a regular file or folder. Save the data to a file.")
    seen = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        is_loop = os.path.realpath(folder) in seen
        seen.add(os.path.realpath(folder))
        subfolders[:] = [] if is_loop else [name for name in subfolders if not _is_hidden(name)]
        if not is_loop:
            yield from (Path(folder, name) for name in names if not _is_hidden(name))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX", "_SUCCESS", "_metadata", "_common_metadata"))


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(path)


def _are_documents(files: list[Path], hints: Hints) -> bool:
    if hints.kind in ("text", "table"):
        return hints.kind == "text"
    with blaming(files[0]):
        return not all(dialects.is_table(file, hints) for file in files[:3])


def _shortest(path: Path) -> str:
    return min(str(path), os.path.relpath(path), key=len)
