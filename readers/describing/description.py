"""What the data is. Whatever is wrong with it is found here, before TensorFlow loads."""

import codecs
from dataclasses import replace
from typing import Any

import numpy as np

from ...schemas.data_options import DataOptions, span_seconds
from ...schemas.dataset import SHARED, Dataset, Feature, Skipped
from ...schemas.errors import InputError
from ...schemas.reading import Reading
from .. import limits
from ..batching import series
from ..batching.alignment import aligned
from ..cells import images
from ..frame import Frame
from ..sources import inputs
from ..sources.sharding import frames
from ..splitting import splits
from ..splitting.choosing import with_filled_splits
from ..splitting.selection import selected, window_start
from .features import Table, table_features
from .shapes import measured
from .survey import Survey, normal_label, not_missing, survey


def describe(options: DataOptions) -> Dataset:
    return with_filled_splits(outline(options)[0], options)


def outline(options: DataOptions) -> tuple[Dataset, Survey]:
    """All of the description but a check that the rows can fill the splits."""
    _check(options)
    found = survey(options)
    first = found.first
    table = _whole_rows(found, options) if first.kind else table_features(found, options)
    by_hand = found.splits if "split_column" in found.roles else set()
    if options.split_column and splits.TRAIN not in by_hand:
        raise InputError(f"No row has `train` in {options.split_column!r}. Mark the training rows.")
    dataset = Dataset(
        features=table.features,
        skipped=table.skipped,
        label=found.roles.get("label"),
        missing=options.missing,
        reading=Reading(
            kind=options.kind,
            encoding=options.encoding or _code_page(first),
            columns=tuple(found.columns),
            header=first.named,
            sheet=options.sheet,
            records=options.records,
            start_row=options.start_row,
            spellings=table.spellings,
            packed=table.packed,
            array_shape=first.array_shape,
            not_missing=not_missing(found, table.features, options),
            last=options.last,
            last_by=table.last_by,
            skip_broken=options.skip_broken,
            id=found.roles.get("id"),
            group=found.roles.get("group"),
            split_column=found.roles.get("split_column"),
            sequence=found.roles.get("sequence"),
            order_by=found.roles.get("order_by"),
            window=options.window,
            stride=options.stride or 1,
            normal=normal_label(found, options),
            cuts=splits.usual_cuts({*by_hand, splits.TEST} if options.test else by_hand),
        ),
    )
    if options.last:
        dataset = _with_window(dataset, found, options)
    try:
        dataset = measured(dataset, options)
        if options.test:
            _check_test_files(dataset, options)
    except images.BrokenImageError:
        wholes = inputs.whole_inputs(options)
        every = (f for whole in wholes for f in inputs.aligned_frames(whole, options, dataset))
        images.check_all(every, dataset, {"skip_broken": True})
        raise
    return dataset, found


def _with_window(dataset: Dataset, found: Survey, options: DataOptions) -> Dataset:
    """Also notes the window among the facts that `inspect` shows."""
    whole = inputs.whole_inputs(options)[0]
    since = window_start(inputs.aligned_frames(whole, options, dataset), dataset)
    start = np.datetime64(round(since), "s")
    window = {"rows": f"{dataset.reading.last_by!r} after {start}"}
    found.first = replace(found.first, read_as=found.first.read_as | window)
    return dataset.updated(since=since)


def _check(options: DataOptions) -> None:
    if options.stride and not options.window:
        raise InputError("--stride is the step between windows. Give their length with --window.")
    if options.order_by and not (options.sequence or options.window):
        raise InputError("--order-by orders the steps of sequences. Add --sequence or --window.")
    if options.last:
        span_seconds(options.last)
    elif options.last_by:
        raise InputError("--last-by names the dates of a window. Give its length with --last.")
    limits.check("--window", options.window or 0, limits.SEQUENCE_STEPS, "Use a shorter one.")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise InputError(f"--encoding {options.encoding} is unknown. Try cp1250, say.") from None


def _code_page(first: Frame) -> str | None:
    """A short file to score may have too few letters to show its code page by itself."""
    encoding = first.read_as.get("encoding", "utf")
    return None if encoding.startswith("utf") else encoding


def _whole_rows(found: Survey, options: DataOptions) -> Table:
    first = found.first
    kind: Any = first.kind
    if options.last:
        raise InputError(
            f"Each row of {first.source} is one {kind}, with no date. Leave out --last."
        )
    why = f"it is a column of {first.read_as.get('table of labels')}; name that file to use it"
    asides = (name for name in first.declared.asides if name not in found.roles.values())
    skipped = tuple(Skipped(name=name, why=why) for name in asides)
    if options.sequence or options.window:
        raise InputError(
            f"Each row of {first.source} is already one {kind}. Leave out --sequence and --window."
        )
    if options.ratings is not None:
        raise InputError(f"Each row of {first.source} is one {kind}. Give ratings as a table.")
    if kind == "text":
        return Table((Feature(name=kind, kind=kind, tensor=kind),), skipped)
    shape = first.columns[kind].shape[1:]
    whole = Feature(name=kind, kind=kind, tensor=SHARED, shape=shape, from_files=not shape)
    return Table((whole,), skipped)


def _check_test_files(dataset: Dataset, options: DataOptions) -> None:
    hints = inputs.hints(options, dataset)
    test = aligned(frames(inputs.whole_inputs(options)[1], hints), dataset)
    if not sum(map(len, series.examples(selected(test, dataset, is_test=True), dataset))):
        raise InputError(f"{options.test} has no rows. Give --test a file with rows of data.")
