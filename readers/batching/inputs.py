"""The files that a run's options name, and the rows of them that the run takes."""

import weakref
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset
from ...schemas.errors import InputError
from ...schemas.spans import span_seconds
from .. import sharding
from ..cells import images, values
from ..frame import Frame, ReadHints
from ..sharding import Shard
from ..sources import databases
from .alignment import aligned, hints_for

MAX_DATE = 7.3e9
"""A date after the year 2200 only stands for "never"."""

_query_files: dict[tuple[int, str], str] = {}


def aligned_frames(
    shard: Shard, options: DataOptions, dataset: Dataset, lenient: bool = True
) -> Iterator[Frame]:
    """The rows of a shard that the run takes, under the training data's column names."""
    frames = aligned(sharding.frames(shard, training_hints(options, dataset)), dataset, lenient)
    return _selected(frames, dataset, shard.test)


def whole_inputs(options: DataOptions) -> list[Shard]:
    """One undivided shard for DATA, and a second for `--test` if that is given."""
    known = initial_hints(options)
    given = [(options.data, False), *([(options.test, True)] if options.test else [])]
    return [sharding.whole(_file_of(data, options), known, test) for data, test in given]


def _file_of(data: str, options: DataOptions) -> str:
    """A query runs once for one set of options, however often its rows are read."""
    if (key := (id(options), data)) not in _query_files:
        _query_files[key] = databases.as_file(data, options)
        weakref.finalize(options, _query_files.pop, key)
    return _query_files[key]


def initial_hints(options: DataOptions) -> ReadHints:
    """What the options say before any file is read."""
    roles = (options.label, options.id, options.sequence, options.order_by, options.group)
    named = (*roles, options.last_by, *options.numbers, *options.categories, *options.text)
    return ReadHints(
        options.kind,
        options.encoding,
        options.header,
        names=tuple(filter(None, named)),
        missing=options.missing,
        start_row=options.start_row,
        sheet=options.sheet,
        records=options.records,
        strict=True,
    )


def training_hints(options: DataOptions, dataset: Dataset) -> ReadHints:
    """What is known once the data has been described."""
    known = hints_for(dataset)
    return replace(known, kind=options.kind, header=options.header, keep_gaps=False, strict=True)


def data_files(data: str, options: DataOptions) -> tuple[Path, ...]:
    """The files of DATA that hold rows, without notes or earlier outputs that lie beside them."""
    return sharding.whole(data, initial_hints(options)).paths


def _selected(frames: Iterable[Frame], dataset: Dataset, is_test: bool) -> Iterator[Frame]:
    """Leaves out the rows before `--last`, unless they are test files', and broken images."""
    reading = dataset.reading
    image_columns = [f.name for f in dataset.features if f.from_files and reading.skip_broken]
    for frame in frames:
        if reading.last_by and reading.since is not None and not is_test:
            frame = frame.where(_row_dates(frame, reading.last_by, dataset) > reading.since)
        for name in image_columns:
            broken = list(images.broken_images(frame, name))
            frame = frame.where(~np.isin(np.arange(len(frame)), broken))
        if len(frame):
            yield frame


def window_start(frames: Iterable[Frame], dataset: Dataset) -> float:
    """Where `--last` begins, in seconds since 1970.

    It counts back from the newest row, so that the same data always gives the same rows.
    """
    name, last = dataset.reading.last_by or "", dataset.reading.last or ""
    newest = max(np.nanmax(_row_dates(frame, name, dataset), initial=-np.inf) for frame in frames)
    if not np.isfinite(newest):
        raise InputError(f"--last counts by {name!r}, which holds no date. Use --last-by.")
    return float(newest) - span_seconds(last, "--last")


def _row_dates(frame: Frame, name: str, dataset: Dataset) -> np.ndarray:
    if name not in frame.columns:
        return np.full(len(frame), np.nan)
    dates = values.numbers(frame, name, dataset)
    return np.where(dates < MAX_DATE, dates, np.nan)
