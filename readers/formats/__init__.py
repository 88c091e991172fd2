"""One module for each format. Each turns a file into frames, and knows nothing of features."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..files import head, suffix
from ..frame import Frame, Hints
from . import arrays, delimited, json_records, parquet, tfrecord, workbook
from .trimming import trimmed

Span = tuple[int, int]

PIECE_BYTES = 32 << 20

_DATA_NAME = re.compile(
    r"(\.(csv|tsv|tab|psv|data|dat|jsonl|ndjson|parquet|pq|xls[xm]?|ods|np[yz]|idx\d?)|[-.]ubyte"
    r"|\.tfrecords?(-\d+-of-\d+)?)(\.gz)?$",
    re.IGNORECASE,
)


def is_data_file(path: Path) -> bool:
    return _DATA_NAME.search(path.name) is not None


def frames(path: Path, hints: Hints, span: Span | None) -> Iterator[Frame]:
    match _format_of(path):
        case "parquet":
            return parquet.frames(path, span)
        case "array":
            return arrays.frames(path, hints, span)
        case "workbook":
            return trimmed(workbook.frames(path, hints), hints.keep_gaps)
        case "tfrecord":
            return tfrecord.frames(path)
        case "json":
            return json_records.frames(path, hints)
        case _:
            ends_file = span is None or span[1] == path.stat().st_size
            return trimmed(delimited.frames(path, hints, span), hints.keep_gaps, ends_file)


def spans(path: Path, hints: Hints) -> list[Span]:
    """Parts that can be read apart. None if the file is small, or must be read from its start."""
    count = round(path.stat().st_size / PIECE_BYTES)
    match _format_of(path) if count > 1 else None:
        case "parquet":
            return _even_spans(parquet.row_groups(path), count)
        case "array" if rows := arrays.mapped_rows(path):
            return _even_spans(rows, count)
        case "delimited":
            return delimited.spans(path, hints, PIECE_BYTES)
        case _:
            return []


def _even_spans(total: int, count: int) -> list[Span]:
    size = max(1, -(-total // count))
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def _format_of(path: Path) -> str:
    start = head(path, 12)
    if start.startswith(b"PAR1"):
        return "parquet"
    if tfrecord.is_header(start):
        return "tfrecord"
    if suffix(path) in (".npy", ".npz") or arrays.is_header(start):
        return "array"
    if suffix(path) in (".xlsx", ".xlsm", ".xls", ".ods"):
        return "workbook"
    if suffix(path) in (".jsonl", ".ndjson", ".json") or start.startswith(b'{"'):
        return "json"
    return "delimited"
