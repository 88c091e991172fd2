"""A digest of everything that a run reads, as the key of its cache."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..schemas.addresses import in_store
from ..schemas.data_options import DataOptions
from ..schemas.errors import InputError
from ..storage.locations import filesystem_of
from . import sharding
from .batching import inputs
from .cells import arrow, images
from .cells.images import IMAGE_SUFFIXES
from .formats import array_files
from .formats.tables.header_detection import looks_numeric
from .frame import Frame, ReadHints
from .sharding import Shard
from .sources import archives
from .sources.files import is_file, open_stored, read_errors, sha256

_IMAGE_NAME = rf"(?i)({'|'.join(suffix[1:] for suffix in IMAGE_SUFFIXES)})\s*$"


def digest(options: DataOptions) -> str:
    """A hex digest of the files' contents, and of their names inside DATA, which may be labels."""
    total = hashlib.sha256()
    for shard in inputs.whole_inputs(options):
        total.update(b"test" if shard.test else b"data")
        for path in shard.paths:
            name = path.relative_to(shard.root).as_posix()
            total.update(os.fsencode(name) + b"\0" + _file_digest(path))
            if labels := array_files.label_file(path):
                total.update(_file_digest(labels))
        if shard.labels:
            total.update(ascii(shard.labels.columns).encode())
        if not shard.collection:
            for path in _named_images(shard, inputs.initial_hints(options)):
                total.update(_file_digest(path) if is_file(path) else b"absent")
    return total.hexdigest()


def check_unchanged(options: DataOptions, before: str) -> None:
    """Raises an `InputError` if the data's `digest` is no longer `before`."""
    try:
        if digest(options) == before:
            return
        detail = ""
    except InputError as error:
        detail = f"\n{error}"
    named = " or ".join(filter(None, [options.data, options.test]))
    raise InputError(
        f"{named} changed while it was being read, so nothing was trained. "
        f"Run again once it is at rest, or on a copy.{detail}"
    ) from None


def _file_digest(path: Path) -> bytes:
    """A store already knows a checksum, which saves the download."""
    with read_errors(path):
        if in_store(path) and not archives.member(path):
            return str(filesystem_of(path).checksum(str(path))).encode()
        return sha256(open_stored(path))


def _named_images(shard: Shard, hints: ReadHints) -> Iterator[Path]:
    """The image files that a table names. Reading stops once no column can hold such names."""
    undecided, columns = None, set()
    for frame in sharding.frames(shard, hints):
        if frame.array_shape is not None:
            return
        undecided = set(frame.columns) if undecided is None else undecided
        for name in undecided & frame.columns.keys():
            if (holds_images := _holds_image_names(frame, name)) is not None:
                undecided.remove(name)
                columns |= {name} if holds_images else set()
        if not (columns or undecided):
            return
        for name in sorted(columns & frame.columns.keys()):
            sources = (source for _, source in images.image_sources(frame, name))
            yield from (source for source in sources if not isinstance(source, bytes))


def _holds_image_names(frame: Frame, name: str) -> bool | None:
    """Whether the column names image files, or None if it has been empty so far."""
    cells = arrow.to_arrow(frame.columns[name])
    if not arrow.is_text(cells) or looks_numeric(cells[0].as_py() or ""):
        return False
    if arrow.matches(cells, _IMAGE_NAME).any():
        return True
    return None if arrow.is_missing(arrow.trimmed(cells), ()).all() else False
