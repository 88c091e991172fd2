"""A digest of everything that a run reads, as the key of its cache."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...schemas.data_options import DataOptions
from ...schemas.errors import InputError
from ...schemas.places import in_store
from ...storage.locations import store_of
from ..cells import image_paths, texts
from ..formats.arrays import labelled
from ..formats.folders import IMAGE_SUFFIXES
from ..formats.tables.header import is_numeric
from ..frame import Frame, Hints
from . import archives, inputs, sharding
from .files import blaming, is_file, open_stored
from .sharding import Shard

_IMAGE_NAME = rf"(?i)({'|'.join(suffix[1:] for suffix in IMAGE_SUFFIXES)})\s*$"


def digest(options: DataOptions) -> str:
    """Of the files' contents, and of their names inside DATA, which may be labels."""
    total = hashlib.sha256()
    for piece in inputs.whole_inputs(options):
        total.update(b"test" if piece.test else b"data")
        for path in piece.paths:
            name = path.relative_to(piece.root).as_posix()
            total.update(os.fsencode(name) + b"\0" + _of_file(path))
            if labels := labelled.label_file(path):
                total.update(_of_file(labels))
        if piece.labels:
            total.update(ascii(piece.labels.columns).encode())
        if not piece.collection:
            for path in _named_images(piece, inputs.first_hints(options)):
                total.update(_of_file(path) if is_file(path) else b"absent")
    return total.hexdigest()


def check_unchanged(options: DataOptions, before: str) -> None:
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


def _of_file(path: Path) -> bytes:
    """A store already knows a checksum, which saves the download."""
    with blaming(path):
        if in_store(path) and not archives.member(path):
            return str(store_of(path).checksum(str(path))).encode()
        contents = hashlib.sha256()
        with open_stored(path) as file:
            while block := file.read(1 << 20):
                contents.update(block)
        return contents.digest()


def _named_images(piece: Shard, hints: Hints) -> Iterator[Path]:
    """Reads on only while a column holds images' names, or has been empty so far."""
    undecided, columns = None, set()
    for frame in sharding.frames(replace(piece, peek=True), hints):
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
            cells = image_paths.sources(frame, name)
            yield from (cell for cell in cells if not isinstance(cell, bytes | None))


def _holds_image_names(frame: Frame, name: str) -> bool | None:
    cells = texts.to_arrow(frame.columns[name])
    if not texts.is_text(cells) or is_numeric(cells[0].as_py() or ""):
        return False
    if texts.matches(cells, _IMAGE_NAME).any():
        return True
    return None if texts.is_among(texts.trimmed(cells), ()).all() else False
