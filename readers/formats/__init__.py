"""One module for each file format. Each turns a file into frames, and knows nothing of features.

A format's module has `frames(path, encoding, hints, span)`. If parts of a file can be read apart,
it also has `spans(path, encoding, hints, count)`. `detection.detect` chooses the module.
"""

from collections.abc import Iterator
from pathlib import Path

from ..frame import Frame, ReadHints
from ..sources.files import is_seekable, size_of
from .detection import detect
from .ranges import Span

SHARD_BYTES = 32 << 20
"""The size of a shard that a large file is cut into."""


def frames(path: Path, hints: ReadHints, span: Span | None = None) -> Iterator[Frame]:
    """Reads the whole file, or one of its `spans`."""
    reader, encoding = detect(path, hints)
    return reader.frames(path, encoding, hints, span)


def spans(path: Path, hints: ReadHints) -> list[Span]:
    """The parts that can be read apart. Empty if the file is small or must be read in order."""
    # The count is even, so that the usual counts of workers get equal shares.
    count = 2 * round(size_of(path) / SHARD_BYTES / 2)
    if not count or not is_seekable(path):
        return []
    reader, encoding = detect(path, hints)
    return reader.spans(path, encoding, hints, count) if hasattr(reader, "spans") else []
