"""From DATA, which is a file, a folder or a glob, to pieces of work and their frames."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...schemas.dataset import Dataset
from ...schemas.errors import InputError
from ...storage.locations import location, shortest
from .. import formats, limits
from ..formats import detection, folders, label_tables, partitions, small_files
from ..formats.arrays import labelled
from ..formats.blocks import even_spans
from ..formats.tables import sniffing
from ..frame import Frame, Hints, Origin
from . import listing
from .files import blaming, size_of, suffix
from .joining import joined

FILES_PER_SHARD = 2048
SMALL_FILE_BYTES = 256 << 10
"""Files under this size share a piece, since each piece costs a shard for each split."""
FEW_FILES = 16
"""Up to this many each have their own piece all the same."""

_PART = re.compile(r"part-\d|\d{4,}_\d+|.*\.parquet$")
_NOTE = re.compile(
    r"_|readme|licen[cs]e|.*(manifest(\.json)?|-manifest\.csv|\.(md|names|metadata))$", re.I
)


@dataclass(frozen=True)
class Shard:
    """Files, or a part of one, that a worker can read alone."""

    paths: tuple[Path, ...]
    root: Path
    collection: folders.Collection | None = None
    """Set where each file is one row."""
    span: tuple[int, int] | None = None
    """The part of the only file, in its format's own units."""
    test: bool = False
    has_splits: bool = False
    """The collection's top folders are `train`, `test` and the like."""
    peek: bool = False
    """The first rows will probably do, so little is read at a time."""
    labels: label_tables.Labels | None = None
    """What a table beside a collection says of each of its files."""


def whole(data: str, hints: Hints, test: bool = False) -> Shard:
    """The files of DATA that hold rows: not a README or the like beside them."""
    named = listing.input_files(data)
    files = _unpacked(named)
    is_folder = files is named and location(data).is_dir()
    root = location(data) if is_folder else _common_folder(files)
    images = [file for file in files if suffix(file) in folders.IMAGE_SUFFIXES]
    documents = [file for file in files if suffix(file) in folders.DOCUMENT_SUFFIXES]
    tables = [file for file in files if detection.has_common_name(file)]
    if images and (len(images) >= len(tables) or hints.kind == "image"):
        return _collection(images, tables, root, "image", hints, test)
    tables = tables or [file for file in files if detection.has_rare_name(file)]
    if len(documents) > max(1, len(tables)) and _are_documents(documents, hints):
        return _collection(documents, tables, root, "text", hints, test)
    if is_folder:
        listing.check_no_old_versions(root)
    tables = _without_notes(tables or files, root, has_data_names=bool(tables))
    return Shard(tuple(labelled.without_label_files(tables)), root, test=test)


def divided(piece: Shard, hints: Hints, dataset: Dataset) -> list[Shard]:
    """In order, and each worth a worker's while."""
    if dataset.features[0].channels:
        return [piece]  # A sequence's steps may lie in any part of any file.
    if piece.collection:
        return [_part(piece, *span) for span in even_spans(0, len(piece.paths), FILES_PER_SHARD)]
    pieces, start, held = [], 0, 0
    for index, path in enumerate(piece.paths):
        with blaming(path):
            size = size_of(path)
            spans = formats.spans(path, hints)
        is_large = size >= SMALL_FILE_BYTES or bool(spans) or len(piece.paths) <= FEW_FILES
        if start < index and (is_large or held >= formats.PIECE_BYTES):
            pieces.append(_part(piece, start, index))
            start, held = index, 0
        held += size
        if is_large:
            pieces += [replace(piece, paths=(path,), span=span) for span in spans or [None]]
            start, held = index + 1, 0
    return [*pieces, _part(piece, start, len(piece.paths))] if start < len(piece.paths) else pieces


def frames(piece: Shard, hints: Hints) -> Iterator[Frame]:
    """Of bounded size, none of them empty, in the files' order."""
    if not piece.collection:
        own = joined(_of_each_file(piece, hints))
        return (partitions.added_to(frame, piece.root, hints) for frame in own)
    rows = folders.frames(piece.paths, piece.root, piece.collection, piece.has_splits, hints)
    return _bounded(piece.labels.added_to(rows) if piece.labels else rows)


def _of_each_file(piece: Shard, hints: Hints) -> Iterator[Frame]:
    done = 0
    while done < len(piece.paths):
        paths = piece.paths[done : done + small_files.MOST_FILES]
        count, together = small_files.read_together(paths, hints)
        done += max(1, count)
        if together is not None:
            yield from _bounded([replace(together, source=shortest(paths[0]))])
            continue
        for path in paths[: max(1, count)]:
            with blaming(path):
                for frame in _bounded(formats.frames(path, hints, piece.span, piece.peek)):
                    hints = replace(hints, layout=frame.layout)
                    source = "the query's result" if "query" in frame.read_as else shortest(path)
                    yield replace(frame, source=source, origins=(Origin(0, path, frame.start),))


def _unpacked(files: list[Path]) -> list[Path]:
    """Zips give way to their members, unless data lies beside them, as it does once unpacked."""
    if len(files) == 1:
        zips = [file for file in files if detection.is_zip_of_files(file)]
    else:
        zips = [file for file in files if suffix(file) == ".zip"]
    others = [file for file in files if suffix(file) != ".zip"] if len(files) > 1 else []
    if not zips or not all(_NOTE.match(file.name) for file in others):
        return files
    if members := [member for archive in zips for member in listing.files_in(archive)]:
        return members
    raise InputError(f"{zips[0]} holds no files. Give a zip of tables, arrays or images.")


def _without_notes(files: list[Path], root: Path, has_data_names: bool) -> list[Path]:
    """Among the parts that Spark and its kin write, a name like a note's is one even in a CSV."""
    if has_data_names and not any(_PART.match(file.name) for file in files):
        return files
    kept = [
        file
        for file in files
        if not any(_NOTE.match(part) and "=" not in part for part in file.parts[len(root.parts) :])
        and not (_PART.match(file.name) and size_of(file) == 0)
    ]
    return kept or files


def _common_folder(files: list[Path]) -> Path:
    folders = {file.parent for file in files}
    return next(top for top in files[0].parents if all(f.is_relative_to(top) for f in folders))


def _collection(
    files: list[Path],
    tables: list[Path],
    root: Path,
    kind: folders.Collection,
    hints: Hints,
    test: bool,
) -> Shard:
    has_splits = folders.has_split_folders(files, root)
    labels = label_tables.labels_of(files, tables, hints)
    return Shard(tuple(files), root, kind, test=test, has_splits=has_splits, labels=labels)


def _part(piece: Shard, start: int, stop: int) -> Shard:
    labels = piece.labels.rows(start, stop) if piece.labels else None
    return replace(piece, paths=piece.paths[start:stop], labels=labels)


def _bounded(frames: Iterable[Frame]) -> Iterator[Frame]:
    start = 0
    for frame in frames:
        if not (frame.columns and len(frame)):
            continue
        limits.check_columns("the data", len(frame.columns))
        size = limits.batch_rows(int(np.prod(frame.array_shape or len(frame.columns))))
        frame = replace(frame, start=start)
        for first, stop in even_spans(0, len(frame), size):
            yield frame if len(frame) <= size else frame.rows(first, stop)
        start += len(frame)


def _are_documents(files: list[Path], hints: Hints) -> bool:
    if hints.kind in ("text", "table"):
        return hints.kind == "text"
    with blaming(files[0]):
        return not all(_holds_rows(file, hints) for file in files[:3])


def _holds_rows(path: Path, hints: Hints) -> bool:
    return detection.has_records(path, hints) or sniffing.is_table(path, hints)
