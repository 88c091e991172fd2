"""The files that a run's options name, and their frames."""

import weakref
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset
from ...schemas.queries import is_query
from ..batching.alignment import aligned, hints_for
from ..frame import Frame, Hints
from ..splitting.selection import selected
from . import databases, sharding
from .sharding import Shard

_results: dict[tuple[int, str], str] = {}


def aligned_frames(piece: Shard, options: DataOptions, dataset: Dataset) -> Iterator[Frame]:
    """The rows that the run takes, under the training data's names."""
    frames = aligned(sharding.frames(piece, hints(options, dataset)), dataset, lenient=True)
    return selected(frames, dataset, piece.test)


def whole_inputs(options: DataOptions) -> list[Shard]:
    """The data, and then the test data if there is any."""
    known = first_hints(options)
    given = [(options.data, False), *([(options.test, True)] if options.test else [])]
    return [sharding.whole(_file_of(data, options), known, is_test) for data, is_test in given]


def _file_of(data: str, options: DataOptions) -> str:
    """A query runs once for one set of options, however often its rows are read."""
    if not is_query(data):
        return data
    key = id(options), data
    if key not in _results:
        _results[key] = databases.as_file(data, options)
        weakref.finalize(options, _results.pop, key)
    return _results[key]


def first_hints(options: DataOptions) -> Hints:
    """What is known before any file is read."""
    roles = (options.label, options.id, options.sequence, options.order_by, options.group)
    named = (*roles, options.last_by, *options.numbers, *options.categories, *options.text)
    return Hints(
        options.kind,
        options.encoding,
        options.header,
        names=tuple(filter(None, named)),
        missing=options.missing,
        start_row=options.start_row,
        sheet=options.sheet,
        records=options.records,
        insist=True,
    )


def hints(options: DataOptions, dataset: Dataset) -> Hints:
    """What is known once the data has been described."""
    known = hints_for(dataset)
    return replace(known, kind=options.kind, header=options.header, keep_gaps=False, insist=True)


def data_files(data: str, options: DataOptions) -> tuple[Path, ...]:
    """The files of DATA that hold rows, without notes or earlier outputs that lie beside them."""
    return sharding.whole(data, first_hints(options)).paths
