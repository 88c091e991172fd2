"""What the data is. Whatever is wrong with it is found here, before TensorFlow loads."""

import codecs
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..schemas.data_options import DataOptions
from ..schemas.dataset import SHARED, SPLITS, Dataset, Feature
from ..schemas.errors import InputError
from ..schemas.reading import Reading
from . import assembly, images, limits, series, splits, training
from .alignment import aligned
from .features import Table, table_features
from .frame import Frame
from .sources import frames
from .survey import Survey, normal_label, survey

FEWEST_ROWS = 5
PLENTY = 2000
"""With this many different rows, a hash is sure to fill every split."""


class TooFewRowsError(InputError):
    """The data can be read, but not trained on."""


def describe(options: DataOptions) -> Dataset:
    return with_filled_splits(outline(options)[0], options)


def outline(options: DataOptions) -> tuple[Dataset, Survey]:
    """All of the description but a check that the rows can fill the splits."""
    _check(options)
    found = survey(options)
    first = found.first
    table = _whole_rows(first, options) if first.kind else table_features(found, options)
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
            encoding=options.encoding,
            columns=tuple(found.columns),
            header=first.named,
            spellings=table.spellings,
            packed=table.packed,
            array_shape=first.array_shape,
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
    dataset = _measured(dataset, options)
    if options.test:
        _check_test_files(dataset, options)
    return dataset, found


def with_filled_splits(dataset: Dataset, options: DataOptions) -> Dataset:
    reading = dataset.reading
    batches = training.unsplit(training.whole_inputs(options)[0], options, dataset)
    needed = [SPLITS[index] for index in np.flatnonzero(np.diff([0, *reading.cuts, 1]))]
    if reading.window and not reading.group:
        filled = {SPLITS[i] for batch in batches for i in np.unique(np.asarray(batch.splits))}
        if not filled.issuperset(needed):
            raise TooFewRowsError(
                f"{options.data} is too short to give windows of {reading.window:,} rows to "
                f"{', '.join(needed)}, with a gap between them. Use a shorter --window."
            )
        return dataset
    places = np.empty(0)
    for batch in batches:
        counted = (
            np.full(len(batch), True) if batch.splits is None else batch.splits == splits.TRAIN
        )
        counted &= batch.labels == reading.normal if reading.normal else True
        places = np.union1d(places, splits.places(batch, dataset)[counted])
        if len(places) >= PLENTY:
            return dataset
    fewest, things = (len(needed), "groups") if reading.group else (FEWEST_ROWS, "different rows")
    if len(places) < fewest:
        raise TooFewRowsError(
            f"{options.data} has too few {things} to train on: {len(places)}, where filling "
            f"{', '.join(needed)} takes {fewest}. Give more data."
        )
    return _updated(dataset, cuts=splits.filling_cuts(places, reading.cuts))


def _check(options: DataOptions) -> None:
    if options.stride and not options.window:
        raise InputError("--stride is the step between windows. Give their length with --window.")
    if options.order_by and not (options.sequence or options.window):
        raise InputError("--order-by orders the steps of sequences. Add --sequence or --window.")
    limits.check("--window", options.window or 0, limits.SEQUENCE_STEPS, "Use a shorter one.")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise InputError(f"--encoding {options.encoding} is unknown. Try cp1250, say.") from None


def _whole_rows(first: Frame, options: DataOptions) -> Table:
    kind: Any = first.kind
    if options.sequence or options.window:
        raise InputError(
            f"Each row of {first.source} is already one {kind}. Leave out --sequence and --window."
        )
    if kind == "text":
        return Table((Feature(name=kind, kind=kind, tensor=kind),))
    shape = first.columns[kind].shape[1:]
    return Table((Feature(name=kind, kind=kind, tensor=SHARED, shape=shape, from_files=not shape),))


def _measured(dataset: Dataset, options: DataOptions) -> Dataset:
    """With the shapes of image files and sequences, and the value of a white pixel."""

    def inputs() -> Iterator[Iterator[Frame]]:
        for piece in training.whole_inputs(options):
            yield training.aligned_frames(piece, options, dataset)

    features, white = [], None
    for feature in dataset.features:
        shape = feature.shape
        if feature.from_files:
            shape = images.common_shape(next(inputs()), feature.name)
        elif feature.kind == "image":
            pixels = (assembly.whole_rows(frame, feature, dataset) for frame in next(inputs()))
            white = max(map(assembly.white_of, pixels))
        elif feature.kind == "sequence" and not (dataset.reading.window or dataset.reading.packed):
            shape = (max(_longest(frames, dataset) for frames in inputs()), shape[1])
            what = f"The longest sequence, of {shape[0]:,} steps,"
            limits.check(what, shape[0], limits.SEQUENCE_STEPS, "Cut it with --window.")
        features.append(
            feature if shape == feature.shape else feature.model_copy(update={"shape": shape})
        )
    measured = _updated(dataset, features=tuple(features), white=white)
    if any(
        feature.kind in ("image", "sequence") and not feature.from_files for feature in features
    ):
        for _ in series.examples(next(inputs()), measured, training=True):
            pass  # Reading checks the pixels and the shapes.
    return measured


def _longest(frames: Iterator[Frame], dataset: Dataset) -> int:
    feature = dataset.features[0]
    if feature.channels:
        return int(np.diff(series.gather(frames, dataset).bounds).max())
    lengths = (assembly.lengths_of(frame.columns[feature.name], frame) for frame in frames)
    return max((int(length.max()) for length in lengths), default=1)


def _check_test_files(dataset: Dataset, options: DataOptions) -> None:
    hints = training.hints(options, dataset)
    test = aligned(frames(training.whole_inputs(options)[1], hints), dataset)
    if not sum(map(len, series.examples(test, dataset))):
        raise InputError(f"{options.test} has no rows. Give --test a file with rows of data.")


def _updated(dataset: Dataset, features: tuple[Feature, ...] = (), **reading: Any) -> Dataset:
    """A fresh one, since a copy would keep the cached tensors."""
    return Dataset(
        features=features or dataset.features,
        skipped=dataset.skipped,
        label=dataset.label,
        missing=dataset.missing,
        reading=dataset.reading.model_copy(update=reading),
    )
