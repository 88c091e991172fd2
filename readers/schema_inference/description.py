"""Describes the data as a `Dataset`, and finds what is wrong with it before TensorFlow loads."""

import codecs
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset
from ...schemas.errors import InputError
from ...schemas.spans import span_seconds
from .. import limits
from ..batching import assembly, series
from ..batching.inputs import aligned_frames, whole_inputs, window_start
from ..cells import images
from ..frame import ROLES, Frame
from ..series.long_table import read_long_table
from ..series.sampling_rate import with_step
from ..splitting import splits
from ..training_data import choose_splits
from .features import infer_features
from .table_statistics import TableStatistics, compute_statistics, normal_label, not_missing
from .type_inference import time_column

RECORDED_OPTIONS = (
    *("kind", "sheet", "records", "start_row"),
    *("last", "skip_broken", "window", "timed"),
)
"""The options that `Reading` keeps as they were given."""


def describe(options: DataOptions) -> Dataset:
    """Infers the data's features, how to read its files and how to split its rows.

    Raises:
        InputError: The data or an option is wrong, or there are too few rows to train on.
    """
    return choose_splits(infer_schema(options)[0], options)


def infer_schema(options: DataOptions) -> tuple[Dataset, dict[str, str]]:
    """`describe` without the choice of splits. Also returns how the first file was read."""
    _check_options(options)
    table = compute_statistics(options)
    if options.timed and not options.order_by and (name := time_column(table, options)):
        table.roles["order_by"] = name
    dataset = _with_reading(infer_features(table, options), table, options)
    read_as = dict(table.first.read_as)
    if options.last:
        since = window_start(_frames(options, dataset), dataset)
        dataset = dataset.updated(since=since)
        read_as["rows"] = f"{dataset.reading.last_by!r} after {np.datetime64(round(since), 's')}"
    if options.window or options.timed:
        dataset, found = with_step(
            _frames(options, dataset), dataset, options, _names(dataset, table)
        )
        read_as |= found
    try:
        dataset = _with_shapes(dataset, options)
        if options.test and not _test_rows(dataset, options):
            raise InputError(f"{options.test} has no rows. Give --test a file with rows of data.")
    except images.BrokenImageError:
        every = (aligned_frames(whole, options, dataset) for whole in whole_inputs(options))
        images.check_all(chain.from_iterable(every), dataset, {"skip_broken": True})
        raise
    return dataset, read_as


def _frames(options: DataOptions, dataset: Dataset) -> Iterator[Frame]:
    return aligned_frames(whole_inputs(options)[0], options, dataset)


def _names(dataset: Dataset, table: TableStatistics) -> list[str]:
    """The columns that might name the series: words, or a whole number for each row of a time."""
    times = table.by_column.get(dataset.reading.order_by or "")
    each, taken = 1 / times.distinct_share if times and times.distinct else 1, table.non_inputs()
    return [
        name
        for name, own in table.by_column.items()
        if name not in taken and own.distinct > 1
        if len(own.words) or (own.whole and each <= own.distinct < 2 * each)
    ]


def _with_reading(dataset: Dataset, table: TableStatistics, options: DataOptions) -> Dataset:
    """Records how the training files were read, so that files to score are read alike."""
    by_hand = table.splits if "split_column" in table.roles else set()
    if options.split_column and splits.TRAIN not in by_hand:
        raise InputError(f"No row has `train` in {options.split_column!r}. Mark the training rows.")
    # A short file to score may have too few letters to show its code page by itself.
    encoding = table.first.read_as.get("encoding", "utf")
    given = {"label": table.roles.get("label"), "missing": options.missing}
    return dataset.model_copy(update=given).updated(
        dataset.features,
        **{name: getattr(options, name) for name in RECORDED_OPTIONS},
        **{role: table.roles.get(role) for role in ROLES if role != "label"},
        encoding=options.encoding or (None if encoding.startswith("utf") else encoding),
        columns=tuple(table.columns),
        header=table.first.named,
        array_shape=table.first.array_shape,
        not_missing=not_missing(table, dataset.features, options),
        stride=options.stride or 1,
        normal=normal_label(table, options),
        cuts=splits.default_cuts({*by_hand, splits.TEST} if options.test else by_hand),
    )


def _test_rows(dataset: Dataset, options: DataOptions) -> int:
    frames = aligned_frames(whole_inputs(options)[1], options, dataset, lenient=False)
    if dataset.reading.window:
        return sum(map(len, frames))
    return sum(map(len, series.examples(frames, dataset)))


def _check_options(options: DataOptions) -> None:
    if options.stride and not (options.window or options.timed):
        raise InputError("--stride is the step between windows. Give their length with --window.")
    if options.order_by and not options.is_long_table:
        raise InputError("--order-by orders the steps of sequences. Add --sequence or --window.")
    if options.timed and (options.group or options.normal):
        raise InputError(
            "A monitor learns from each series' earlier rows, anomalies and all, and is tested on "
            "its latest. Leave out --group and --normal, and name the entities with --sequence."
        )
    if options.last:
        span_seconds(options.last, "--last")
    elif options.last_by:
        raise InputError("--last-by names the dates of a window. Give its length with --last.")
    limits.check("--window", options.window or 0, limits.SEQUENCE_STEPS, "Use a shorter one.")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise InputError(f"--encoding {options.encoding} is unknown. Try cp1250, say.") from None


def _with_shapes(dataset: Dataset, options: DataOptions) -> Dataset:
    """Measures the shapes of image files and of sequences, and the value of a white pixel."""
    features, white = [], None
    for feature in dataset.features:
        shape = feature.shape
        if feature.from_files:
            shape = images.common_shape(_frames(options, dataset), feature.name)
        elif feature.is_image:
            pixels = (assembly.array_cells(f, feature, dataset) for f in _frames(options, dataset))
            white = max(map(assembly.white_level, pixels))
        elif feature.is_sequence and not (dataset.reading.window or dataset.reading.packed):
            every = (aligned_frames(s, options, dataset) for s in whole_inputs(options))
            shape = (max(_longest(frames, dataset) for frames in every), shape[1])
            what = f"The longest sequence in {options.data}, of {shape[0]:,} steps,"
            limits.check(what, shape[0], limits.SEQUENCE_STEPS, "Cut it with --window.")
        features.append(feature.model_copy(update={"shape": shape}) if shape else feature)
    dataset = dataset.updated(features=tuple(features), white=white)
    if features[0].is_array and not (features[0].from_files or dataset.reading.window):
        for _ in series.examples(_frames(options, dataset), dataset, training=True):
            pass  # Reading checks the pixels and the shapes.
    return dataset


def _longest(frames: Iterator[Frame], dataset: Dataset) -> int:
    feature = dataset.features[0]
    if feature.channels:
        return int(np.diff(read_long_table(frames, dataset, with_values=False).bounds).max())
    lengths = (assembly.sequence_lengths(frame.columns[feature.name], frame) for frame in frames)
    return max((int(length.max()) for length in lengths), default=1)
