"""Divides DATA, which is a file, a folder or a glob, into shards, and reads their frames."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from ..schemas.errors import InputError
from ..storage.locations import display_path, location
from . import formats, limits
from .cells.images import IMAGE_SUFFIXES
from .formats import array_files, detection, folders, small_files
from .formats.ranges import even_spans
from .formats.small_files import join_small_frames
from .frame import Frame, Origin, ReadHints
from .sources import listing
from .sources.files import read_errors, size_of, suffix

FILES_PER_SHARD = 2048
SMALL_FILE_BYTES = 256 << 10
"""Files under this size share a shard, since each shard costs an output file for each split."""
FEW_FILES = 16
"""Up to this many each have their own shard all the same."""

Item = TypeVar("Item")

_PART = re.compile(r"part-\d|\d{4,}_\d+|.*\.parquet$")
_NOTE = re.compile(
    r"_|readme|licen[cs]e|.*(manifest(\.json)?|-manifest\.csv|\.(md|names|metadata))$", re.I
)


HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Shard:
    """Files, or a part of one, that a worker can read alone."""

    paths: tuple[Path, ...]
    root: Path
    collection: folders.FileKind | None = None
    """What each file holds, where each file is one row."""
    span: tuple[int, int] | None = None
    """The part of the only file, in its format's own units."""
    test: bool = False
    has_splits: bool = False
    """The collection's top folders are `train`, `test` and the like."""
    labels: folders.LabelTable | None = None
    """What a table beside a collection says of each of its files."""


def whole(data: str, hints: ReadHints, test: bool = False) -> Shard:
    """One shard of all the files of DATA that hold rows, without a README or the like."""
    named = listing.input_files(data)
    files = _unpacked(named)
    is_folder = files is named and location(data).is_dir()
    root = location(data) if is_folder else _common_folder(files)
    images = [file for file in files if suffix(file) in IMAGE_SUFFIXES]
    documents = [file for file in files if suffix(file) in folders.DOCUMENT_SUFFIXES]
    tables = [file for file in files if detection.has_common_name(file)]

    def collection(files: list[Path], kind: folders.FileKind) -> Shard:
        has_splits = folders.has_split_folders(files, root)
        labels = folders.find_labels(files, tables, hints)
        return Shard(tuple(files), root, kind, test=test, has_splits=has_splits, labels=labels)

    if images and (len(images) >= len(tables) or hints.kind == "image"):
        return collection(images, "image")
    tables = tables or [file for file in files if detection.has_rare_name(file)]
    if len(documents) > max(1, len(tables)) and _are_documents(documents, hints):
        return collection(documents, "text")
    if is_folder:
        listing.check_no_old_versions(root)
    tables = _without_notes(tables or files, root, has_data_names=bool(tables))
    return Shard(tuple(array_files.without_label_files(tables)), root, test=test)


def divided(shard: Shard, hints: ReadHints) -> list[Shard]:
    """Divides a shard into smaller ones, in order. Large files are cut and small ones grouped."""
    if shard.collection:
        return [_slice(shard, *span) for span in even_spans(0, len(shard.paths), FILES_PER_SHARD)]
    shards, start, held = [], 0, 0
    for index, path in enumerate(shard.paths):
        with read_errors(path):
            size = size_of(path)
            spans = formats.spans(path, hints)
        is_large = size >= SMALL_FILE_BYTES or bool(spans) or len(shard.paths) <= FEW_FILES
        if start < index and (is_large or held >= formats.SHARD_BYTES):
            shards.append(_slice(shard, start, index))
            start, held = index, 0
        held += size
        if is_large:
            shards += [replace(shard, paths=(path,), span=span) for span in spans or [None]]
            start, held = index + 1, 0
    return [*shards, _slice(shard, start, len(shard.paths))] if start < len(shard.paths) else shards


def frames(shard: Shard, hints: ReadHints) -> Iterator[Frame]:
    """Yields the shard's frames in the files' order. Each is bounded in size, and none is empty."""
    if not shard.collection:
        own = join_small_frames(_file_frames(shard, hints))
        return (_with_partitions(frame, shard.root, hints) for frame in own)
    rows = folders.frames(shard.paths, shard.root, shard.collection, shard.has_splits, hints)
    return _bounded(shard.labels.added_to(rows) if shard.labels else rows)


def _file_frames(shard: Shard, hints: ReadHints) -> Iterator[Frame]:
    done = 0
    while done < len(shard.paths):
        paths = shard.paths[done : done + small_files.MAX_FILES]
        count, together = small_files.read_together(paths, hints)
        done += max(1, count)
        if together is not None:
            yield from _bounded([replace(together, source=display_path(paths[0]))])
            continue
        for path in paths[: max(1, count)]:
            with read_errors(path):
                for frame in _bounded(formats.frames(path, hints, shard.span)):
                    hints = replace(hints, layout=frame.layout)
                    source = (
                        "the query's result" if "query" in frame.read_as else display_path(path)
                    )
                    yield replace(frame, source=source, origins=(Origin(0, path, frame.start),))


def _unpacked(files: list[Path]) -> list[Path]:
    """Replaces zips by their members, unless data lies beside them, as it does once unpacked."""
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
    """Leaves out a README and the like. Among Spark's parts, even one that ends in `.csv`."""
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


def _slice(shard: Shard, start: int, stop: int) -> Shard:
    labels = shard.labels.rows(start, stop) if shard.labels else None
    return replace(shard, paths=shard.paths[start:stop], labels=labels)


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


def _are_documents(files: list[Path], hints: ReadHints) -> bool:
    if hints.kind in ("text", "table"):
        return hints.kind == "text"
    with read_errors(files[0]):
        return not all(detection.holds_rows(file, hints) for file in files[:3])


def _with_partitions(frame: Frame, root: Path, hints: ReadHints) -> Frame:
    """Adds the columns that lie in the names of folders, as in `year=2024/part-0.parquet`.

    The folders below `root` count, and so do those above it that the training data had.
    """
    if frame.array_shape is not None:
        return frame
    by_file = [_partitions(origin.path, root, hints) for origin in frame.origins]
    names = dict.fromkeys(name for own in by_file for name in own if name not in frame.columns)
    if not names:
        return frame
    files = np.searchsorted([own.row for own in frame.origins], np.arange(len(frame)), "right") - 1
    added = {
        name: pa.array([own.get(name) for own in by_file], pa.string()).take(files)
        for name in names
    }
    return replace(frame, columns=frame.columns | added)


def _partitions(path: Path, root: Path, hints: ReadHints) -> dict[str, str | None]:
    found = {}
    for depth, folder in enumerate(path.parts[:-1]):
        if "=" in folder[1:]:
            name, value = map(unquote, folder.split("=", 1))
            if depth >= len(root.parts) or name in hints.names:
                found[name] = None if value == HIVE_NULL else value
    return found


def prefetch(items: Iterator[Item]) -> Iterator[Item]:
    """Makes the next item on another thread while one is in use. Errors keep their order."""
    item = next(items, None)
    with ThreadPoolExecutor(1) as reader:
        while item is not None:
            pending = reader.submit(next, items, None)
            yield item
            item = pending.result()
