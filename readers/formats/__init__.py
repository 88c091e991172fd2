"""One module for each format. Each turns a file into frames, and knows nothing of features."""

import math
from collections.abc import Iterator
from pathlib import Path

from ..frame import Frame, Hints
from ..sources.files import is_seekable, size_of
from . import arff, parquet
from .arrays import labelled, libsvm
from .blocks import Span, even_spans
from .detection import detect
from .records import json_records, tfrecord
from .tables import delimited, logs, workbook

PIECE_BYTES = 32 << 20


def frames(path: Path, hints: Hints, span: Span | None, peek: bool = False) -> Iterator[Frame]:
    """Of the whole file, or of one of its `spans`."""
    found, encoding = detect(path, hints)
    match found:
        case "parquet":
            return parquet.frames(path, span)
        case "feather":
            return parquet.feather_frames(path)
        case "array" | "npz" | "mat":
            return labelled.frames(path, found, hints, span)
        case "workbook":
            return workbook.frames(path, hints)
        case "tfrecord":
            return tfrecord.frames(path, span)
        case "json":
            return json_records.frames(path, encoding, hints, span)
        case "arff":
            return arff.frames(path, encoding)
        case "libsvm":
            return libsvm.frames(path)
        case "log":
            return logs.frames(path, encoding, hints)
        case _:
            return delimited.frames(path, encoding, hints, span, peek)


def spans(path: Path, hints: Hints) -> list[Span]:
    """Parts that can be read apart. None if the file is small, or must be read from its start."""
    total = size_of(path)
    # An even count, which the usual counts of workers divide or nearly do.
    count = 2 * round(total / PIECE_BYTES / 2)
    if not count or not is_seekable(path):
        return []
    size = math.ceil(total / count)
    found, encoding = detect(path, hints)
    match found:
        case "parquet" if groups := parquet.row_groups(path):
            return even_spans(0, groups, math.ceil(groups / count))
        case "array" if rows := labelled.reachable_rows(path):
            return even_spans(0, rows, math.ceil(rows / count))
        case "tfrecord":
            return tfrecord.spans(path, size)
        case "json":
            return json_records.spans(path, encoding, size)
        case "delimited":
            return delimited.spans(path, encoding, hints, size)
        case _:
            return []
